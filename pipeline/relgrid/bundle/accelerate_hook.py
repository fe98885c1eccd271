"""Let accelerate, and so Hugging Face's Trainer, take a stream without losing links or pairs.

accelerate treats an IterableDataset in two ways, and both are wrong for a stream. By default it
cuts every tensor of a batch to the batch size, and the link tensors have no batch axis. Otherwise
it shares out among the ranks what the stream has shared out already. It has no hook by which a data
set can object, so its `prepare_data_loader` is wrapped. Other loaders pass through unchanged.
"""

from functools import cache, wraps
from importlib.util import find_spec
from typing import Any

from torch.utils.data import DataLoader, Dataset

from relgrid.bundle.example import Example
from relgrid.bundle.streaming import Epoch, Stream

_LOADER_OPTIONS = (
    "batch_size", "num_workers", "collate_fn", "pin_memory", "drop_last", "timeout",
    "worker_init_fn", "multiprocessing_context", "generator", "prefetch_factor",
    "persistent_workers",
)  # fmt: skip


class _InOrder(Dataset[Example]):
    """A stream by position, for a sampler that goes through it from first to last."""

    def __init__(self, stream: Stream, positions: range) -> None:
        self.stream, self.positions, self.set_epoch = stream, positions, stream.set_epoch
        self.order = Epoch(stream)

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, index: int) -> Example:
        if self.order.number != self.stream.epoch:
            self.order = Epoch(self.stream)
        return self.order[self.positions[index]]


@cache
def install() -> None:
    if not find_spec("accelerate"):
        return
    from accelerate import Accelerator

    prepare = Accelerator.prepare_data_loader

    @wraps(prepare)
    def prepare_data_loader(self: Any, data_loader: Any, *arguments: Any, **options: Any) -> Any:
        if isinstance(stream := getattr(data_loader, "dataset", None), Stream):
            if self.dispatch_batches:
                raise ValueError("dispatch_batches=True would cut the link tensors. Leave it out.")
            positions = range(len(stream.split)) if self.num_processes > 1 else stream.positions()
            same = {name: getattr(data_loader, name) for name in _LOADER_OPTIONS}
            data_loader = DataLoader(_InOrder(stream, positions), **same)
        return prepare(self, data_loader, *arguments, **options)

    Accelerator.prepare_data_loader = prepare_data_loader
