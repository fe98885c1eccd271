"""A split as a stream, shared out among DDP ranks and DataLoader workers."""

import inspect
from collections.abc import Iterator

import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from relgrid.arrays import Array, offsets_of
from relgrid.bundle.example import Example
from relgrid.bundle.store import Part, SplitFiles


class Stream(IterableDataset[Example]):
    """Every pair goes to exactly one worker of one rank. Ranks differ by at most one pair."""

    def __init__(
        self, split: SplitFiles, shuffle: bool, seed: int, rank: int | None, world_size: int | None
    ) -> None:
        self.split, self.shuffle, self.seed = split, shuffle, seed
        self._rank, self._world_size = rank, world_size
        if world_size and not 0 <= (rank or 0) < world_size:
            raise ValueError(f"rank is {rank}, and world_size is {world_size}")
        # Shared, so that persistent workers see each new value.
        self._epoch = torch.zeros((), dtype=torch.long).share_memory_()
        self._batch_size = torch.ones((), dtype=torch.long).share_memory_()
        self._evens_batches = torch.zeros((), dtype=torch.bool).share_memory_()

    def __getstate__(self) -> dict[str, object]:
        """Return the state to pickle, with the rank settled.

        A spawned worker has no process group to ask for its rank.
        """
        rank, world_size = self.place()
        known = {"_rank": rank, "_world_size": world_size} if world_size > 1 else {}
        return self.__dict__ | known

    @property
    def epoch(self) -> int:
        return int(self._epoch)

    def set_epoch(self, epoch: int) -> None:
        """Call it before each epoch, as with DistributedSampler, for a new shuffle."""
        self._epoch.fill_(epoch)

    def place(self) -> tuple[int, int]:
        """Return (rank, world size). Lightning starts its process group after a stream is made."""
        grouped = torch.distributed.is_available() and torch.distributed.is_initialized()
        rank = torch.distributed.get_rank() if self._rank is None and grouped else self._rank or 0
        world_size = self._world_size or (torch.distributed.get_world_size() if grouped else 1)
        if not 0 <= rank < world_size:
            raise ValueError(f"rank is {rank}, and world_size is {world_size}")
        return rank, world_size

    def __len__(self) -> int:
        self._note_caller()
        return len(self.positions())

    def __iter__(self) -> Iterator[Example]:
        positions = self.positions()
        if worker := get_worker_info():
            size = int(self._batch_size)
            batches = _share(range(0, len(positions), size), worker.id, worker.num_workers)
            positions = positions[batches.start : batches.stop]
        return map(Epoch(self).__getitem__, positions)

    def positions(self) -> range:
        """Return this rank's positions in an epoch's order of the pairs."""
        rank, world_size = self.place()
        mine, size = _share(range(len(self.split)), rank, world_size), int(self._batch_size)
        is_short = len(mine) * world_size < len(self.split) and len(mine) % size == 0
        # Lightning hangs if one rank has a batch fewer, so there that rank repeats a pair.
        return range(mine.start, mine.stop + 1) if is_short and self._evens_batches else mine

    def _note_caller(self) -> None:
        """Learn the batch size of a DataLoader that asks for the length.

        Lightning stops after len(loader) batches. That is all of them only if no worker but the
        last ends on a short batch, and torch tells a data set its batch size in no other way.
        """
        frame = inspect.currentframe()
        for _ in range(4):
            if not (frame := frame and frame.f_back):
                return
            loader = frame.f_locals.get("self")
            if isinstance(loader, DataLoader) and loader.dataset is self:
                self._batch_size.fill_(loader.batch_size or 1)
            if frame.f_globals.get("__name__", "").startswith(("lightning", "pytorch_lightning")):
                self._evens_batches.fill_(True)


class Epoch:
    """The pairs in the order of a stream's present epoch. Read in order, it holds one file."""

    def __init__(self, stream: Stream) -> None:
        self.split, self.shuffle, self.number = stream.split, stream.shuffle, stream.epoch
        self.seed = [stream.seed, self.number]
        sizes = np.diff(self.split.starts)
        self.files = self._order(len(sizes), self.seed)
        self.starts = offsets_of(sizes[self.files])
        self._held: tuple[int, Part, list[int]] | None = None

    def __getitem__(self, position: int) -> Example:
        position %= len(self.split)
        if not (self._held and 0 <= position - self._held[0] < len(self._held[2])):
            self._held = None  # So that two files are never in memory at once.
            place = int(self.starts.searchsorted(position, "right")) - 1
            part = self.split.read_part(self.split.files[self.files[place]])
            rows = self._order(len(part), [*self.seed, place + 1]).tolist()
            self._held = int(self.starts[place]), part, rows
        start, part, rows = self._held
        return Example(self.split.store, part, rows[position - start])

    def _order(self, count: int, seed: list[int]) -> Array:
        return np.random.default_rng(seed).permutation(count) if self.shuffle else np.arange(count)


def _share(rows: range, number: int, count: int) -> range:
    return rows[len(rows) * number // count : len(rows) * (number + 1) // count]
