"""The device and the number type that a model computes with."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor

from relgrid.errors import RelgridError
from relgrid.runtime import devices
from relgrid.settings.machine import MachineSettings

MAKE_ROOM = "Free it, or choose another --device or a smaller model."


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    half: torch.dtype | None

    @classmethod
    def choose(cls, settings: MachineSettings) -> Hardware:
        device = devices.choose_device(settings.device)
        if settings.precision == "float32" or device.type == "mps":
            return cls(device, None)
        if device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8:
            return cls(device, torch.bfloat16)
        return cls(device, devices.half_type(device))

    def __str__(self) -> str:
        kind = str(self.half or torch.float32).removeprefix("torch.")
        return f"{devices.describe(self.device)}, {kind}"

    def place(self, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
        return {name: values.to(self.device) for name, values in batch.items()}

    @contextmanager
    def autocast(self) -> Iterator[None]:
        precision = torch.autocast(self.device.type, self.half, enabled=self.half is not None)
        with precision, devices.ready_made_attention():
            yield


@contextmanager
def memory_advice(remedy: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if not devices.is_out_of_memory(error):
            raise
        raise RelgridError(f"The device is out of memory. {remedy}") from None
