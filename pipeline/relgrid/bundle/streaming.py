"""A split as a stream, shared out among DDP ranks and DataLoader workers."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch.utils.data import IterableDataset, get_worker_info

from relgrid.bundle.example import Example

if TYPE_CHECKING:
    from relgrid.bundle.reader import Split


class Stream(IterableDataset[Example]):
    """Every pair goes to exactly one worker of one rank. Ranks differ by at most one pair."""

    def __init__(
        self, split: "Split", shuffle: bool, seed: int, rank: int | None, world_size: int | None
    ) -> None:
        grouped = torch.distributed.is_available() and torch.distributed.is_initialized()
        self.rank = rank if rank is not None else torch.distributed.get_rank() if grouped else 0
        self.world_size = world_size or (torch.distributed.get_world_size() if grouped else 1)
        if not 0 <= self.rank < self.world_size:
            raise ValueError(f"rank is {self.rank}, and world_size is {self.world_size}")
        self.split, self.shuffle, self.seed = split, shuffle, seed
        # Shared, so that persistent workers see each new epoch.
        self._epoch = torch.zeros((), dtype=torch.long).share_memory_()

    def set_epoch(self, epoch: int) -> None:
        """Call it before each epoch, as with DistributedSampler, for a new shuffle."""
        self._epoch.fill_(epoch)

    def __len__(self) -> int:
        return len(_share(range(len(self.split)), self.rank, self.world_size))

    def __iter__(self) -> Iterator[Example]:
        mine = _share(range(len(self.split)), self.rank, self.world_size)
        if worker := get_worker_info():
            mine = _share(mine, worker.id, worker.num_workers)
        random = np.random.default_rng([self.seed, int(self._epoch)])
        order = random.permutation if self.shuffle else np.arange
        sizes, position = np.diff(self.split.starts), 0
        for number in order(len(sizes)):
            rows = order(sizes[number])[
                max(0, mine.start - position) : max(0, mine.stop - position)
            ]
            position += sizes[number]
            if len(rows):
                part = self.split.read_part(self.split.files[number])
                yield from (Example(self.split.store, part, row) for row in rows.tolist())


def _share(rows: range, number: int, count: int) -> range:
    return rows[len(rows) * number // count : len(rows) * (number + 1) // count]
