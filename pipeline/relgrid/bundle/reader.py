"""Open a bundle. Only numpy and pyarrow are needed until a method names another library."""

import operator
import os
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from relgrid.arrays import Array
from relgrid.bundle.example import Example
from relgrid.bundle.pinning import Location, pin
from relgrid.bundle.store import SplitFiles, Store
from relgrid.runtime.remote import TRANSFERS
lazy from relgrid.bundle.collator import Collator
lazy from relgrid.bundle.streaming import Stream


def open(
    path: Location,
    *,
    cache: str | os.PathLike[str] | None = None,
    storage_options: Mapping[str, Any] | None = None,
) -> Bundle:
    """Return the bundle as it is now. A later rebuild does not change what this one reads.

    `path` is a folder, a zip file, or an fsspec address with its `storage_options`. The files of
    the last two are fetched when first used, and kept in the cache.
    """
    return Bundle(Store(pin(path, cache, storage_options)))


class Split(SplitFiles, Sequence[Example]):
    def __repr__(self) -> str:
        return f"Split({self.name!r}, {len(self):,} pairs)"

    def __getitem__(self, index: Any) -> Any:
        """Return an example, or a list for a slice. Each file that is read stays in memory."""
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        row = operator.index(index)
        if not -len(self) <= row < len(self):
            raise IndexError(f"{self.name} has {len(self)} pairs, and the index is {row}")
        row %= len(self)
        number = bisect_right(self.starts, row) - 1
        return Example(self.store, self.store.part(self.files[number]), row - self.starts[number])

    def __iter__(self) -> Iterator[Example]:
        for file in self.files:
            part = self.read_part(file)
            yield from (Example(self.store, part, row) for row in range(len(part)))

    def group_starts(self) -> Array:
        """Return the first row of each question. A pair that is no choice counts as its own."""
        if not self.store.manifest["counts"].get("questions"):
            return np.arange(len(self))
        import pyarrow.compute as pc

        group = pa.concat_tables(self.store.read(file, ["group"]) for file in self.files)["group"]
        differs = pc.not_equal(group[1:], group[:-1]).fill_null(True)
        return np.flatnonzero(np.concatenate([[True], differs.to_numpy()]))

    def questions(self) -> list[list[Example]]:
        """Return each question as the list of its choices, for a multiple-choice model."""
        bounds = [*self.group_starts().tolist(), len(self)]
        return [self[start:end] for start, end in pairwise(bounds)]

    def stream(
        self,
        shuffle: bool = False,
        seed: int = 0,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> Stream:
        """Return a torch IterableDataset for ranks and workers. It holds one file at a time."""
        from relgrid.bundle import accelerate_hook

        accelerate_hook.install()
        return Stream(self, shuffle, seed, rank, world_size)

    def to_arrow(self) -> pa.Table:
        with ThreadPoolExecutor(TRANSFERS) as pool:
            return pa.concat_tables(pool.map(self.store.read, self.files))

    def to_pandas(self) -> Any:
        return self.to_arrow().to_pandas()

    def to_huggingface(self) -> Any:
        """Return a `datasets.Dataset`."""
        from datasets import Dataset

        fingerprint = (
            self.store.manifest["version"]
            + self.store.manifest["files"][self.files[0]]["sha256"][:32]
        )
        return Dataset(self.to_arrow(), fingerprint=fingerprint)


class Bundle(Mapping[str, Split]):
    def __init__(self, store: Store) -> None:
        self.store, self.manifest = store, store.manifest
        self.is_regression = self.manifest.get("label_type") == "real"
        self.labels: list[str] = [] if self.is_regression else self.manifest["labels"]
        self.relations: list[str] = [relation["name"] for relation in self.manifest["relations"]]
        encoder = self.manifest["encoder"]
        self.dimension: int | None = encoder["dimension"] if encoder else None
        self.has_questions = bool(self.manifest["counts"].get("questions"))
        self._splits = {name: Split(store, name) for name in self.manifest["splits"]}

    def __repr__(self) -> str:
        return f"Bundle({', '.join(f'{name}: {len(split):,}' for name, split in self.items())})"

    def __getitem__(self, name: str) -> Split:
        if name not in self._splits:
            raise KeyError(f"there is no split {name!r}; the bundle has {', '.join(self._splits)}")
        return self._splits[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._splits)

    def __len__(self) -> int:
        return len(self._splits)

    @property
    def triples(self) -> pa.Table:
        return self.store.triples

    @property
    def facts(self) -> pa.Table:
        return self.store.facts

    @property
    def vectors(self) -> Array:
        """Return [sentences, D], read-only, in the order of `vector_ids`."""
        return self.store.vectors

    @property
    def vector_ids(self) -> Array:
        """Return the ids of the vectors, in ascending order."""
        return self.store.vector_ids

    def collator(self, tokenizer: Any = None, **options: Any) -> Collator:
        """Return a `collate_fn` for a DataLoader.

        `Collator` lists the options and a batch's tensors.
        """
        return Collator(self.store, tokenizer, **options)
