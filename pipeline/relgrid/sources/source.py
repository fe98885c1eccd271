"""What every source hands to the compiler."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

EDGES = pa.schema(
    {"head": pa.string(), "relation": pa.string(), "tail": pa.string(), "weight": pa.float32()}
)
EDGES_FILE = "edges.parquet"


@dataclass(frozen=True)
class Source:
    name: str
    version: str | None
    digest: str
    """SHA-256 of the bytes that the tables were made from."""
    licence: str | None
    credit: str | None
    tables: Path
    """A folder with EDGES_FILE, or with WordNet's tables."""

    def describe(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "tables"}


def write_edges(folder: Path, tables: Iterable[pa.Table]) -> int:
    """Stream edges into a source's folder, and count them."""
    count = 0
    with pq.ParquetWriter(folder / EDGES_FILE, EDGES, use_dictionary=["relation"]) as writer:
        for table in tables:
            if table.num_rows:
                writer.write_table(table)
                count += table.num_rows
    return count
