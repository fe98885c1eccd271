"""Merge the shards' triples and sentences, so that each stands once, in order of its id."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.bundle.writer import part_path, write_table
from relgrid.cache import Cache, digest

TABLES = {"triples": ("triple_id", 262_144), "sentences": ("vector_id", 16_384)}
"""Each with its id and the rows of a part. A part of sentences is one encoding job."""


def merge_shards(shards: Sequence[Path], cache: Cache) -> Path:
    def make(folder: Path) -> dict[str, int]:
        return {name: _merge(shards, name, folder / name) for name in TABLES}

    return cache.entry("merged", digest([shard.name for shard in shards], TABLES), make)


def _merge(shards: Sequence[Path], name: str, folder: Path) -> int:
    key, size = TABLES[name]
    paths = [shard / f"{name}.parquet" for shard in shards]
    ids = [pq.ParquetFile(path).read([key])[key].to_numpy() for path in paths]
    is_first = np.zeros(sum(map(len, ids)), bool)
    is_first[np.unique(np.concatenate(ids), return_index=True)[1]] = True
    masks = np.split(is_first, np.cumsum(list(map(len, ids)))[:-1])
    table = pa.concat_tables(
        pq.ParquetFile(path).read().filter(mask) for path, mask in zip(paths, masks, strict=True)
    ).combine_chunks()
    order = table[key].to_numpy().argsort()
    for number, start in enumerate(range(0, max(1, len(order)), size)):
        write_table(table.take(order[start : start + size]), part_path(folder, number))
    return len(order)
