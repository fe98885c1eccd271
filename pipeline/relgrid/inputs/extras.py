"""The input's other columns, as one struct type that fits every shard."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

_MISFITS = (pa.ArrowException, OverflowError, UnicodeError)
_MAX_DEPTH = 16
"""Parquet's readers refuse a schema that is much deeper."""


def extra_columns(rows: Sequence[Mapping[str, Any]]) -> dict[str, pa.Array]:
    """Return each column in its own type where Parquet has one for it, else as text."""
    columns = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        values = [row.get(name) for row in rows]
        try:
            column = pa.array(values)
            fits = "struct<>" not in str(column.type) and _depth(column.type) <= _MAX_DEPTH
            columns[name] = column if fits else _as_text(values)
        except _MISFITS:
            columns[name] = _as_text(values)
    return columns


def extra_size(row: Mapping[str, Any]) -> int:
    """Return about how many characters one row's extra columns hold."""
    return sum(len(value if isinstance(value, str) else str(value)) for value in row.values())


def _depth(kind: pa.DataType) -> int:
    return max((1 + _depth(kind.field(n).type) for n in range(kind.num_fields)), default=0)


def note_types(types: dict[str, pa.DataType], fields: Iterable[pa.Field]) -> None:
    """Widen `types`, so that they also hold these columns."""
    for field in fields:
        types[field.name] = _widen(types.get(field.name, pa.null()), field.type)


def _widen(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    try:
        schemas = [pa.schema({"x": first}), pa.schema({"x": second})]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except _MISFITS:
        return pa.string()


def conform(extra: pa.StructArray | None, rows: int, kind: pa.StructType) -> pa.StructArray:
    def column(field: pa.Field) -> pa.Array:
        if extra is None or field.name not in extra.type.names:
            return pa.nulls(rows, field.type)
        values = extra.field(field.name)
        if values.type == field.type:
            return values
        return (
            _as_text(values.to_pylist())
            if field.type == pa.string()
            else values.cast(field.type, safe=False)
        )

    return pa.StructArray.from_arrays(list(map(column, kind)), fields=list(kind))


def _as_text(values: Sequence[Any]) -> pa.Array:
    def text(value: Any) -> str:
        written = (
            value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
        )
        return written.encode(errors="backslashreplace").decode()

    return pa.array([None if value is None else text(value) for value in values], pa.string())
