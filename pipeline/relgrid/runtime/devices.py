"""Where to compute, and in which types."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from relgrid.errors import RelgridError


def choose_device(name: str) -> torch.device:
    """Return the named device, or for "auto" the best.

    A device that was asked for and is absent is an error, never a quiet move to the CPU.
    """
    counts = {
        # The driver can list a GPU that CUDA cannot start.
        "cuda": torch.cuda.device_count() if torch.cuda.is_available() else 0,
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    if name.lower() == "auto":
        return torch.device(next(kind for kind, count in counts.items() if count))
    kind, _, index = name.lower().partition(":")
    if not (index or "0").isdigit() or int(index or 0) >= counts.get(kind, 0):
        found = ", ".join(k if n == 1 else f"{k}:0 to {k}:{n - 1}" for k, n in counts.items() if n)
        raise RelgridError(
            f"There is no device {name!r} here. Pass --device auto, or one of: {found}."
        )
    return torch.device(name.lower())


def choose_devices(names: str) -> list[torch.device]:
    """Return the devices of a comma-separated list. CUDA without a number is every GPU."""
    chosen = [choose_device(name.strip()) for name in names.split(",")]
    if chosen == [torch.device("cuda")]:
        return [torch.device("cuda", index) for index in range(torch.cuda.device_count())]
    return chosen


def half_type(device: torch.device) -> torch.dtype | None:
    """Return the 16-bit type that the hardware multiplies natively."""
    if device.type != "cpu":
        return torch.float16
    abilities = torch.cpu.get_capabilities()
    return (
        torch.bfloat16
        if any(abilities.get(n) for n in ("avx512_bf16", "amx_bf16", "bf16"))
        else None
    )


@contextmanager
def ready_made_attention() -> Iterator[None]:
    """Leave out cuDNN's attention, which is compiled anew for each shape."""
    backends = SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH
    with sdpa_kernel(list(backends)):
        yield


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{device} ({torch.cuda.get_device_name(device)})"
    return f"cpu ({torch.get_num_threads()} threads)" if device.type == "cpu" else str(device)


def is_out_of_memory(error: BaseException) -> bool:
    text = str(error).lower()
    return (
        isinstance(error, MemoryError | torch.OutOfMemoryError)
        or "out of memory" in text
        or "can't allocate memory" in text
    )
