"""The cores and the memory that this process may use, within its affinity and its container."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

OWN_GROUPS = Path("/proc/self/cgroup")
GROUPS = Path("/sys/fs/cgroup")
_QUOTA_FILES = (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
_MEMORY_FILES = {"memory.max": "anon", "memory.limit_in_bytes": "total_rss"}
"""For cgroup v2 and v1: the limit's file, and the line of memory.stat that cannot be reclaimed."""


def usable_cores() -> int:
    """Return the number of cores that this process's affinity and CPU quota allow."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    for group in _control_groups("cpu"):
        for names in _QUOTA_FILES:
            with suppress(OSError, ValueError):  # No quota is "max" in v2, and -1 in v1.
                words = (word for name in names for word in (group / name).read_text().split())
                quota, period = map(int, words)
                cores = min(cores, math.ceil(quota / period)) if quota > 0 else cores
    return cores


def usable_memory() -> int:
    """Return the bytes that are still free, on the machine and within any container's limit."""
    import psutil

    free: int = psutil.virtual_memory().available
    for group in _control_groups("memory"):
        for name, line in _MEMORY_FILES.items():
            with suppress(OSError, ValueError):
                free = min(free, int((group / name).read_text()) - _memory_in_use(group, line))
    return max(0, free)


def _memory_in_use(group: Path, line: str) -> int:
    with suppress(OSError):
        if found := re.search(rf"(?m)^{line} (\d+)", (group / "memory.stat").read_text()):
            return int(found[1])
    return 0


def _control_groups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's cgroup and of those above it, whose limits all hold."""
    with suppress(OSError):
        for line in OWN_GROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                root, own = GROUPS / (controllers and controller), Path(path.lstrip("/"))
                yield from (root / folder for folder in (own, *own.parents))
