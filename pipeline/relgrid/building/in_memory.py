"""DataFrames, Hugging Face data sets and networkx graphs, saved as files for the usual readers."""

import json
import os
from collections.abc import Callable, Mapping
from typing import Any
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.bundle.manifest import file_digest
from relgrid.cache import Cache, digest
from relgrid.errors import RelgridError
from relgrid.records.layout import cell_text
from relgrid.sources.source import EDGES
from relgrid.sources.triples import edge_tables, graph_records


def as_inputs(inputs: Any, cache: Cache) -> list[str]:
    """A mapping, such as a DatasetDict, names its splits. A lone frame is the split "data"."""
    if isinstance(inputs, Mapping):
        return [
            f"{split}={_data_path(item, cache)}"
            for split, items in inputs.items()
            for item in _listed(items)
        ]
    # A Hugging Face data set knows its split.
    return [
        f"{str(split).partition('[')[0]}={_data_path(item, cache)}"
        if hasattr(item, "features") and (split := item.split)
        else _data_path(item, cache)
        for item in _listed(inputs)
    ]


def as_triples(triples: Any, cache: Cache) -> list[str]:
    def path(item: Any) -> str:
        if not hasattr(item, "is_directed"):
            return _data_path(item, cache, "triples")
        origin = "the networkx graph"
        edges = pa.concat_tables(
            [EDGES.empty_table(), *edge_tables(graph_records(item, origin), origin)]
        )
        return _spool(cache, "networkx", lambda file: pq.write_table(edges, file))

    return list(map(path, _listed(triples)))


def has_frames(inputs: Any) -> bool:
    groups = inputs.values() if isinstance(inputs, Mapping) else [inputs]
    return any(
        not isinstance(item, str | os.PathLike) for group in groups for item in _listed(group)
    )


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _data_path(item: Any, cache: Cache, name: str = "data") -> str:
    if isinstance(item, str | os.PathLike):
        return os.fspath(item)
    if hasattr(item, "features") and hasattr(item, "to_parquet"):
        return _spool(cache, name, item.to_parquet)
    if hasattr(item, "iloc"):
        table = pa.table(
            [_column(values) for _, values in item.items()], names=list(map(str, item.columns))
        )
    elif hasattr(item, "__arrow_c_stream__"):
        table = pa.table(item)
    else:
        raise RelgridError(
            f"A {type(item).__name__} is no input. "
            "Pass a path, a DataFrame or a Hugging Face data set."
        )
    return _spool(cache, name, lambda file: pq.write_table(table, file))


def _column(values: Any) -> pa.Array:
    """Tables become JSON, which keeps each one's own keys and their order."""
    if values.dtype != object or not any(isinstance(value, Mapping) for value in values):
        try:
            return pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            pass
    cells = values.astype(object).where(values.notna(), None)
    return pa.array(
        [json.dumps(v, default=str) if isinstance(v, Mapping) else cell_text(v) for v in cells],
        pa.string(),
    )


def _spool(cache: Cache, name: str, write: Callable[[str], Any]) -> str:
    file = cache.scratch("frames", uuid4().hex).with_suffix(".part")
    try:
        write(str(file))
        entry = cache.entry(
            "frames",
            digest(name, file_digest(file)),
            lambda folder: file.rename(folder / f"{name}.parquet").name,
        )
    finally:
        file.unlink(missing_ok=True)
    return str(entry / f"{name}.parquet")
