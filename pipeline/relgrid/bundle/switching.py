"""Changing all of a folder's paths in one step, with links that last only as long as the change.

1. Each path trades places with a link through DIR/.current, which leads to the old version's
   folder. The paths show the same files as before.
2. DIR/.current moves to the new version's folder. This is the one step.
3. Each link trades places with what it leads to, and DIR/.current goes.

A crash leaves one whole version at the paths, and the next build goes on from there.
"""

import ctypes
import errno
import os
import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from relgrid.bundle.manifest import CURRENT, VERSIONS

_WORKING_FOLDER, _EXCHANGE = -100, 2
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EPERM)


def switch(out: Path, names: Collection[str], old_name: str | None, new: Path) -> Path:
    """Put the entries of `new` in place of `names`. Return the folder that now has those."""
    old = _retire(out, names, old_name)
    link_entries(out, new)
    sync(old, new.parent, out)
    _point(out, new)
    return old


def link_entries(out: Path, version: Path) -> None:
    """Give each of the version's entries a link, unless its visible path exists."""
    for entry in version.iterdir():
        if not os.path.lexists(out / entry.name):
            (out / entry.name).symlink_to(f"{CURRENT}/{entry.name}")


def settle(out: Path) -> None:
    """Make the bundle a plain folder, if it has links."""
    if not has_links(out):
        return
    version = out / (out / CURRENT).readlink()
    for entry in list(version.iterdir()):
        visible = out / entry.name
        if is_our_link(visible) and not entry.is_symlink():
            _trade(visible, entry)
    sync(out)
    for link in filter(is_our_link, [*out.iterdir(), *version.iterdir()]):
        link.unlink()
    (out / CURRENT).unlink()
    with suppress(OSError):
        version.rmdir()


def has_links(out: Path) -> bool:
    return (out / CURRENT).is_symlink() and (out / CURRENT).is_dir()


def is_our_link(path: Path) -> bool:
    return path.is_symlink() and str(path.readlink()) == f"{CURRENT}/{path.name}"


def sync(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _retire(out: Path, names: Collection[str], name: str | None) -> Path:
    current = out / CURRENT
    if has_links(out):
        old = out / current.readlink()
    else:
        old = out / VERSIONS / name if name else _spare_folder(out)
        old.mkdir(exist_ok=True)
        _point(out, old)
    for visible in (out / name for name in names if not is_our_link(out / name)):
        link = old / visible.name
        if is_our_link(link):
            link.unlink()
        elif os.path.lexists(link):  # A copy that followed the links has it twice.
            link = _spare_folder(out) / visible.name
        link.symlink_to(f"{CURRENT}/{visible.name}")
        _trade(link, visible)
    return old


def _point(out: Path, version: Path) -> None:
    fresh, current = out / VERSIONS / CURRENT, out / CURRENT
    fresh.unlink(missing_ok=True)
    fresh.symlink_to(f"{VERSIONS}/{version.name}")
    if not current.is_symlink() and current.is_dir():
        current.rename(_spare_folder(out) / CURRENT)
    fresh.replace(current)
    sync(out)


def _spare_folder(out: Path) -> Path:
    return Path(tempfile.mkdtemp(prefix=".old-", dir=out / VERSIONS))


def _trade(link: Path, entry: Path) -> None:
    """Move `entry` to the link's place and the link to its own, in one step where that can be."""
    if not _exchange(link, entry):
        link.unlink()
        entry.rename(link)
        entry.symlink_to(f"{CURRENT}/{entry.name}")


def _exchange(first: Path, second: Path) -> bool:
    """Return whether the system swapped the two paths. Python has no call for it."""
    library, one, other = ctypes.CDLL(None, use_errno=True), bytes(first), bytes(second)
    if hasattr(library, "renameat2"):
        failed = library.renameat2(_WORKING_FOLDER, one, _WORKING_FOLDER, other, _EXCHANGE)
    elif hasattr(library, "renamex_np"):  # macOS
        failed = library.renamex_np(one, other, _EXCHANGE)
    else:
        return False
    if failed and (code := ctypes.get_errno()) not in _UNSUPPORTED:
        raise OSError(code, os.strerror(code), str(first))
    return not failed
