"""Vectors by model revision and text, in immutable segments that any build can add to."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np
import xxhash

from relgrid.arrays import Array, is_in_sorted
from relgrid.runtime.cache import Cache, is_intact, read_notes
from relgrid.runtime.digests import digest
from relgrid.runtime.hub import Pretrained

VERSION = 2


class VectorCache:
    """Ids are always passed and stored in ascending order. A build calls `check` first."""

    def __init__(self, cache: Cache, model: Pretrained, precision: str, vector_type: str) -> None:
        self.cache, self.vector_type = cache, vector_type
        self.kind = full = f"vectors/{digest(VERSION, model.revision, precision)}"
        if vector_type != "float32":
            self.kind = f"vectors/{digest(full, vector_type)}"
        self._readable = {self.kind, full}

    def segments(self) -> list[Path]:
        """Return those of this type, and those in float32, which can be rounded to it."""
        folders = (self.cache.root / kind for kind in self._readable)
        return sorted(path for folder in folders for path in folder.glob("[0-9a-f]" * 32))

    def check(self, ids: Array) -> None:
        """Discard damaged segments. Only those that hold some of `ids` are read in full."""
        for segment in self.segments():
            if not is_intact(segment, unread=["vectors.npy"]) or (
                len(_shared(ids, segment)[0]) and not is_intact(segment)
            ):
                self.cache.discard_if_damaged(f"vectors/{segment.parent.name}", segment.name)

    def has(self, ids: Array) -> Array:
        found = np.zeros(len(ids), bool)
        for segment in self.segments():
            found[_shared(ids, segment)[0]] = True
        return found

    def add(self, ids: Array, encode: Callable[[], Array]) -> None:
        def make(folder: Path) -> dict[str, int]:
            np.save(folder / "vectors.npy", vectors := encode())
            np.save(folder / "ids.npy", ids)
            return {"dimension": vectors.shape[1]}

        self.cache.entry(self.kind, xxhash.xxh3_128_hexdigest(ids.tobytes()), make)

    def dimension(self) -> int | None:
        return next((read_notes(segment)["dimension"] for segment in self.segments()), None)

    def get(self, ids: Array) -> Array:
        vectors = np.empty((len(ids), self.dimension() or 0), self.vector_type)
        filled = np.zeros(len(ids), bool)
        for segment in self.segments():
            places, rows = _shared(ids, segment)
            if len(rows):
                vectors[places] = np.load(segment / "vectors.npy", mmap_mode="r")[rows]
                filled[places] = True
                self.cache.used.add(segment)
        if not filled.all():
            raise FileNotFoundError(f"{self.kind} lost {(~filled).sum()} vectors during the build")
        return vectors


@lru_cache(maxsize=1 << 16)
def _id_range(segment: Path) -> tuple[int, int]:
    """Return the segment's first and last id. It is named by its ids, so they never change."""
    stored = np.load(segment / "ids.npy", mmap_mode="r")
    return (int(stored[0]), int(stored[-1])) if len(stored) else (0, 0)


def _shared(ids: Array, segment: Path) -> tuple[Array, Array]:
    """Return (places in `ids`, rows in the segment) of the ids in both."""
    lowest, highest = _id_range(segment)
    if not len(ids) or ids[-1] < lowest or ids[0] > highest:
        return ids[:0], ids[:0]
    stored = np.load(segment / "ids.npy", mmap_mode="r")
    first, last = stored.searchsorted(ids[0]), stored.searchsorted(ids[-1], "right")
    places = ids.searchsorted(stored[first:last])
    found = is_in_sorted(ids, stored[first:last], places).nonzero()[0]
    return places[found], found + first
