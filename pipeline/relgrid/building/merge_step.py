"""Merge the shards' triples and sentences, so that each stands once, in order of its id."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.arrays import is_in_sorted
from relgrid.bundle.writer import part_path, write_table
from relgrid.runtime.cache import Cache
from relgrid.runtime.digests import digest

TABLES = {"triples": ("triple_id", 262_144), "sentences": ("vector_id", 16_384)}
"""Each with its id and the rows of a part. A part of sentences is one encoding job."""


def merge_shards(shards: Sequence[Path], cache: Cache) -> Path:
    def make(folder: Path) -> dict[str, int]:
        return {name: _merge(shards, name, folder / name) for name in TABLES}

    return cache.entry("merged", digest([shard.name for shard in shards], TABLES), make)


def _merge(shards: Sequence[Path], name: str, folder: Path) -> int:
    key, size = TABLES[name]
    seen, parts = np.empty(0, np.int64), []
    for path in filter(Path.exists, (shard / f"{name}.parquet" for shard in shards)):
        part = pq.ParquetFile(path).read()
        ids, first = np.unique(part[key].to_numpy(), return_index=True)
        new = ~is_in_sorted(seen, ids)
        seen = np.insert(seen, seen.searchsorted(ids[new]), ids[new])
        parts.append(part.take(first[new]))
    table = pa.concat_tables(parts).combine_chunks()
    order = table[key].to_numpy().argsort()
    for number, start in enumerate(range(0, max(1, len(order)), size)):
        write_table(table.take(order[start : start + size]), part_path(folder, number))
    return len(order)
