"""Triples without a header, as benchmarks of link prediction are published."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path

from relgrid.errors import row_error
from relgrid.inputs.formats.layout import Layout, Record
from relgrid.inputs.formats.text import read_lines

_ROLES = ("head", "relation", "tail", "weight")
_SAMPLE = 200


def headerless_separator(head: str, layout: Layout) -> str | None:
    """Return the separator of a file that starts with a triple, or None if it has a header.

    The relation must stand in the middle, where it repeats more than the tail does.
    """
    lines = [line for line in head.splitlines()[:_SAMPLE] if line.strip()]
    for separator in "\t,;| ":
        rows = list(_split(lines, separator, strict=False))
        if not rows or not _is_triple(rows[0]):
            continue
        if any(not layout.missing(row) for row in rows):
            return None
        relations, tails = ([row[n] for row in rows if len(row) > 2] for n in (1, 2))
        if layout.match(rows[0]) and relations.count(relations[0]) == 1:
            return None
        is_misplaced = len(set(relations)) > max(len(rows) / 2, 5 * len(set(tails)))
        is_prose = separator == " " and not all(map(_is_triple, rows[:-1]))
        return None if is_misplaced or is_prose else separator
    return None


def headerless_records(path: Path, separator: str) -> Iterator[Record]:
    row = 0
    try:
        for row, cells in enumerate(_split(read_lines(path), separator, strict=True), 1):
            if len(cells) in (3, 4):
                yield Record(row, dict(zip(_ROLES, cells, strict=False)), {})
            elif cells:
                problem = f"it has {len(cells)} fields. Write a head, a relation and a tail."
                raise row_error(path, row, problem)
    except csv.Error as error:
        raise row_error(path, row + 1, f"{error}. Check its quotation marks.") from None


def _split(lines: Iterable[str], separator: str, strict: bool) -> Iterator[list[str]]:
    """Yield each row's cells, without empty ones at its end. Between tabs, quotes may be stray."""
    rows: Iterable[list[str]] = csv.reader(lines, delimiter=separator, strict=strict)
    if separator == "\t":
        rows = (list(map(_unquoted, line.rstrip("\r\n").split("\t"))) for line in lines)
    for cells in rows:
        while cells and not cells[-1].strip():
            cells.pop()
        yield cells


def _unquoted(cell: str) -> str:
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if is_quoted else cell


def _is_triple(cells: list[str]) -> bool:
    return len(cells) == 3 or (len(cells) == 4 and cells[3].replace(".", "", 1).isdigit())
