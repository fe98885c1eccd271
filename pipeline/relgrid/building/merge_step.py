"""Merge the shards' triples and sentences, so that each stands once, in order of its id."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.arrays import Array, is_in_sorted
from relgrid.bundle.writer import part_path, write_table
from relgrid.runtime.cache import Cache
from relgrid.runtime.digests import digest
from relgrid.runtime.workers import Workers

TABLES = {"triples": ("triple_id", 262_144), "sentences": ("vector_id", 16_384)}
"""Each with its id and the rows of a part. A part of sentences is one encoding job."""


def merge_shards(shards: Sequence[Path], cache: Cache, workers: Workers) -> Path:
    def make(folder: Path) -> dict[str, int]:
        return {name: _merge(shards, name, folder / name, workers) for name in TABLES}

    return cache.entry("merged", digest([shard.name for shard in shards], TABLES), make)


def _merge(shards: Sequence[Path], name: str, folder: Path, workers: Workers) -> int:
    """Return the number of rows. Threads read and write, as Arrow does both without the GIL."""
    key, size = TABLES[name]

    def read(path: Path) -> tuple[pa.Table, Array, Array]:
        part = pq.ParquetFile(path).read(use_threads=False)
        ids, first = np.unique(part[key].to_numpy(), return_index=True)
        return part, ids, first

    seen, parts = np.empty(0, np.int64), []
    paths = filter(Path.exists, (shard / f"{name}.parquet" for shard in shards))
    for part, ids, first in workers.stream(paths, read):
        new = ~is_in_sorted(seen, ids)
        seen = np.insert(seen, seen.searchsorted(ids[new]), ids[new])
        parts.append(part.take(first[new]))
    table = pa.concat_tables(parts).combine_chunks()
    order = table[key].to_numpy().argsort()

    def write(start: int) -> None:
        write_table(table.take(order[start : start + size]), part_path(folder, start // size))

    workers.in_threads(range(0, max(1, len(order)), size), write)
    return len(order)
