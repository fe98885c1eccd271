"""Parquet, including the label names that Hugging Face keeps in its metadata."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Any

from relgrid.errors import RelgridError
from relgrid.inputs.formats.layout import Header, Layout, RawRow, RawRows, Record, cells_size

MAX_BATCH_ROWS, BATCH_BYTES = 128, 1 << 23


def read_parquet(path: Path, layout: Layout) -> RawRows:
    rows = enumerate(_cells(path))
    return RawRows(rows, partial(_records, layout.bind(path, 1, next(rows)[1])), cells_size)


def _records(header: Header, rows: Iterable[RawRow]) -> Iterator[Record]:
    return starmap(header.record, rows)


def _cells(path: Path) -> Iterator[Any]:
    """Yield the columns' names, and then each row's cells."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            yield (names := file.schema_arrow.names)
            classes = _class_names(file.schema_arrow.metadata or {})
            for batch in file.iter_batches(_batch_rows(file.metadata)):
                columns = [column.to_pylist(maps_as_pydicts="lossy") for column in batch.columns]
                for place, name in enumerate(names):
                    if name in classes:
                        columns[place] = list(map(classes[name].get, columns[place]))
                yield from zip(*columns, strict=True)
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
