"""DataFrames, Hugging Face data sets and networkx graphs, saved as files for the usual readers."""

import json
import os
from collections.abc import Callable, Mapping
from typing import Any
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.errors import RelgridError
from relgrid.inputs.formats.layout import cell_text
from relgrid.runtime.cache import Cache
from relgrid.runtime.digests import digest, file_digest


def as_inputs(inputs: Any, cache: Cache) -> list[str]:
    """Return the inputs as paths, saving those in memory first.

    A mapping, such as a DatasetDict, names its splits. A lone frame is the split "data".
    """
    if isinstance(inputs, Mapping):
        return [
            f"{split}={data_path(item, cache)}"
            for split, items in inputs.items()
            for item in as_list(items)
        ]
    # A Hugging Face data set knows its split.
    return [
        f"{str(split).partition('[')[0]}={data_path(item, cache)}"
        if hasattr(item, "features") and (split := item.split)
        else data_path(item, cache)
        for item in as_list(inputs)
    ]


def has_frames(inputs: Any) -> bool:
    groups = inputs.values() if isinstance(inputs, Mapping) else [inputs]
    return any(
        not isinstance(item, str | os.PathLike) for group in groups for item in as_list(group)
    )


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def data_path(item: Any, cache: Cache, name: str = "data") -> str:
    if isinstance(item, str | os.PathLike):
        return os.fspath(item)
    if hasattr(item, "features") and hasattr(item, "to_parquet"):
        return spool(cache, name, item.to_parquet)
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
    return spool(cache, name, lambda file: pq.write_table(table, file))


def _column(values: Any) -> pa.Array:
    """Return a frame's column for Arrow. Tables become JSON, which keeps their keys' order."""
    if values.dtype != object or not any(isinstance(value, Mapping) for value in values):
        try:
            return pa.array(values, from_pandas=True)
        except pa.ArrowException, OverflowError:
            pass
    cells = values.astype(object).where(values.notna(), None)
    return pa.array(
        [json.dumps(v, default=str) if isinstance(v, Mapping) else cell_text(v) for v in cells],
        pa.string(),
    )


def spool(cache: Cache, name: str, write: Callable[[str], Any]) -> str:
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
