"""Parquet, including the label names that Hugging Face keeps in its metadata."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from relgrid.errors import RelgridError
from relgrid.inputs.formats.layout import Layout, Record

MAX_BATCH_ROWS, BATCH_BYTES = 128, 1 << 23


def read_parquet(path: Path, layout: Layout) -> Iterator[Record]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            names = file.schema_arrow.names
            header = layout.bind(path, 1, names)
            classes = _class_names(file.schema_arrow.metadata or {})
            row = 0
            for batch in file.iter_batches(_batch_rows(file.metadata)):
                columns = [column.to_pylist(maps_as_pydicts="lossy") for column in batch.columns]
                for place, name in enumerate(names):
                    if name in classes:
                        columns[place] = list(map(classes[name].get, columns[place]))
                for cells in zip(*columns, strict=True):
                    row += 1
                    yield header.record(row, cells)
    except pa.ArrowException as error:
        raise RelgridError(f"{path} is not a whole Parquet file: {error}") from None


def has_class_names(path: Path) -> bool:
    """Return whether it is a Parquet file that names its own classes."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return path.is_file() and bool(_class_names(pq.read_schema(path).metadata or {}))
    except pa.ArrowException:
        return False


def _batch_rows(metadata: Any) -> int:
    """Return how many rows to read at once. A stored size hides text that a dictionary repeats."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    row_bytes = max((g.total_byte_size // max(1, g.num_rows) for g in groups), default=0)
    return max(1, min(MAX_BATCH_ROWS, BATCH_BYTES // (row_bytes + 1)))


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, dict[int, str]]:
    notes = json.loads(metadata.get(b"huggingface", "{}"))
    return {
        column: dict(enumerate(feature["names"]))
        for column, feature in notes.get("info", {}).get("features", {}).items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }
