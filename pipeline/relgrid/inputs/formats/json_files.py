"""JSON Lines, and JSON that is an array of objects."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import ijson

from relgrid.errors import RelgridError, row_error
from relgrid.inputs.formats.json_limits import LimitedStream, PastLimit, parse_json
from relgrid.inputs.formats.layout import Header, Layout, RawRows, Record
from relgrid.inputs.formats.text import open_text, read_lines

_SHAPE = "Write one JSON object on each line, or one array of objects."


def read_json_lines(path: Path, layout: Layout) -> RawRows:
    if _is_array(path):
        return read_json(path, layout)
    lines = (row for row in enumerate(read_lines(path), 1) if not row[1].isspace())
    return RawRows(lines, partial(_line_records, path, layout), len)


def read_json(path: Path, layout: Layout) -> RawRows:
    return RawRows.of_records(object_records(path, layout, _values(path)))


def _is_array(path: Path) -> bool:
    with open_text(path) as file:
        return file.read(4096).lstrip().startswith("[")


def _line_records(path: Path, layout: Layout, lines: Iterable[tuple[int, str]]) -> Iterator[Record]:
    return object_records(path, layout, _line_values(path, lines))


def _line_values(path: Path, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, Any]]:
    for row, line in lines:
        try:
            yield row, parse_json(line)
        except PastLimit as error:
            raise row_error(path, row, error) from None
        except ValueError as error:
            reason = getattr(error, "msg", error)
            raise row_error(path, row, f"not valid JSON ({reason}). {_SHAPE}") from None


def _values(path: Path) -> Iterator[tuple[int, Any]]:
    row = 0
    with open_text(path) as file:
        stream, prefix = LimitedStream(file), "item" if _is_array(path) else ""
        values = ijson.items(stream, prefix, use_float=True, multiple_values=True, buf_size=1 << 20)
        try:
            for row, value in enumerate(values, 1):
                stream.start_value()
                yield row, value
        except PastLimit as error:
            raise RelgridError(f"{path}, from row {row + 1} on: {error}") from None
        except ijson.JSONError as error:
            reason = str(error).splitlines()[0]
            raise row_error(path, row + 1, f"not valid JSON ({reason}). {_SHAPE}") from None


def _unnested(value: dict[str, Any], layout: Layout) -> dict[str, Any]:
    """Return the object with its inner columns lifted, as from `{"question": {"stem": ...}}`."""
    for name, inner in value.items():
        if not isinstance(inner, dict) or layout.missing(names := list(inner)):
            continue
        if layout.distance(names) < layout.distance(list(value)):
            return {key: field for key, field in value.items() if key != name} | inner
    return value


def object_records(
    path: Path, layout: Layout, values: Iterable[tuple[int, Any]]
) -> Iterator[Record]:
    headers: dict[tuple[str, ...], Header] = {}
    for row, value in values:
        if not isinstance(value, dict):
            raise row_error(path, row, f"it is a {type(value).__name__}, not an object. {_SHAPE}")
        names = tuple(value)
        if names not in headers:
            names = tuple(value := _unnested(value, layout))
        if names not in headers:
            lists = [item for item in value.values() if isinstance(item, list)]
            if len(lists) == 1 and row == 1 and not layout.match(names).keys() & layout.required:
                yield from object_records(path, layout, enumerate(lists[0], 1))  # {"data": [...]}
                continue
            headers[names] = layout.bind(path, row, names)
        yield headers[names].record(row, tuple(value.values()))
