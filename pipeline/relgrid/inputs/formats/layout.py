"""Which of a file's columns plays which role."""

import logging
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from relgrid.errors import RelgridError, row_error

HEADER_WITHIN = 50
SAMPLE_ROWS = 200
"""How many rows show what the columns of a file without a header hold."""
Row = tuple[int, list[str]]
"""A row's number, and its cells."""
_UNIT = re.compile(r"\s*(-|\(\S{1,12}\))?\s*")
_TOTAL = re.compile(r"\s*(grand )?(totals?|sum):?\s*", re.I)
_AMOUNT = re.compile(r"[\s\d.,+-]+")
log = logging.getLogger("relgrid")


class Record(NamedTuple):
    row: int
    """The line of a text file or sheet, else the record's number, from 1."""
    roles: dict[str, Any]
    others: dict[str, Any]
    columns: Mapping[str, str] = {}
    """The name of the column that plays each role."""

    @property
    def is_guessed(self) -> bool:
        """Whether the file has no header, so that its columns are "column 1" and so on."""
        return any(re.fullmatch(r"column \d+", name) for name in self.columns.values())


RawRow = tuple[int, Any]
"""A row's number, and its line, cells or record."""
Parser = Callable[[Iterable[RawRow]], Iterator[Record]]


class RawRows(NamedTuple):
    """A file's rows, with as little done to them as can be. Any process can parse a run of them."""

    rows: Iterator[RawRow]
    parse: Parser
    size: Callable[[Any], int]
    """Returns about how many characters a line, cells or record has."""

    @classmethod
    def of_records(cls, records: Iterable[Record]) -> RawRows:
        return cls(((record.row, record) for record in records), _copies, _record_size)


def _copies(rows: Iterable[tuple[int, Record]]) -> Iterator[Record]:
    """Yield copies, as a reader changes its records and a run may be read twice."""
    return (Record(r.row, r.roles.copy(), r.others.copy(), r.columns) for _, r in rows)


def _record_size(record: Record) -> int:
    return cells_size(record.roles.values()) + cells_size(record.others.values())


def cells_size(cells: Iterable[Any]) -> int:
    """Return about how many characters the cells hold."""
    return sum(map(len, map(str, cells)))


class MissingColumn(RelgridError):
    """The file holds some other kind of data, or names its columns in another way."""


def name_key(name: str) -> str:
    """Return what a column's spellings share: `Sentence_A` and `sentence a` are one name."""
    return _short_key(name) if len(name) <= 100 else _short_key.__wrapped__(name)


@lru_cache(maxsize=4096)
def _short_key(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(maxsize=4096)
def is_among(column: str, names: tuple[str, ...]) -> bool:
    return name_key(column) in map(name_key, names)


def cell_text(value: Any) -> str | None:
    """Return a scalar as it would be typed: 12.0 is "12". None for a missing value."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else str(int(value) if value.is_integer() else value)
    return str(value)


@dataclass(frozen=True)
class Layout:
    names: Mapping[str, Sequence[str]]
    """For each role, the column names that can play it, the best first."""
    required: Sequence[str]
    remedy: str
    quotes: str = "auto"
    sheet: str | None = None

    def match(self, header: Sequence[str]) -> dict[str, int]:
        """Return the position of each role that the header has a column for."""
        keys = [name_key(name) for name in header]
        places: dict[str, int] = {}
        for role, names in self.names.items():
            found = (keys.index(key) for key in map(name_key, names) if key in keys)
            place = next((p for p in found if p not in places.values()), None)
            if place is not None:
                places[role] = place
        return places

    def missing(self, header: Sequence[str]) -> list[str]:
        places = self.match(header)
        return [role for role in self.required if role not in places]

    def find_header(self, rows: Iterable[Sequence[str]]) -> tuple[int, Sequence[str]]:
        """Return the first of the top rows that is a header, else the one most like a header."""
        top = enumerate(islice(rows, HEADER_WITHIN))
        return min(top, key=lambda item: self.distance(item[1]), default=(0, []))

    def distance(self, header: Sequence[str]) -> tuple[int, ...]:
        return len(self.missing(header)), sum(bool(name.strip()) for name in header) < 2

    def needs_content(self, header: Sequence[str]) -> bool:
        """Return whether `bind_by_content` decides, and not this row, the most like a header."""
        return False

    def bind_by_content(self, path: Path, rows: Sequence[Row]) -> tuple[int, Header]:
        """Return the number of the last row above the data, and the roles, from the top rows."""
        raise NotImplementedError

    def bind(self, path: Path, row: int, header: Sequence[str]) -> Header:
        if missing := self.missing(header):
            found = ", ".join(repr(name[:40]) for name in header[:20]) or "none"
            wanted = " or ".join(map(repr, self.names[missing[0]][:3]))
            problem = f"no column {wanted}. The columns are: {found}. {self.remedy}"
            raise MissingColumn(*row_error(path, row, problem).args)
        roles = self.match(header)
        keys = [name_key(name) for name in header]
        for place in roles.values():
            if keys.count(keys[place]) > 1:
                raise row_error(path, row, f"two columns are named {header[place]!r}. Rename one.")
        others: dict[str, int] = {}
        for place, name in enumerate(map(str.strip, header)):
            if name and place not in roles.values():
                others[f"{name}_{place + 1}" if name in others else name] = place
        unnamed = [place for place, name in enumerate(header) if not name.strip()]
        columns = {role: header[place].strip() for role, place in roles.items()}
        return Header(path, keys, roles, columns, others, unnamed)


@dataclass(frozen=True)
class Header:
    path: Path
    keys: list[str]
    """The `name_key` of each column."""
    roles: dict[str, int]
    columns: dict[str, str]
    others: dict[str, int]
    unnamed: list[int]
    is_guessed: bool = False
    """Whether the file has no header."""

    def record(self, row: int, cells: Sequence[Any]) -> Record:
        others = {name: cells[place] for name, place in self.others.items()}
        for place in (*self.unnamed, *range(len(self.keys), len(cells))):
            if cells[place] not in ("", None):
                others[f"column_{place + 1}"] = cells[place]
        roles = {role: cells[place] for role, place in self.roles.items()}
        return Record(row, roles, others, self.columns)

    def raw_rows(self, rows: Iterable[Row], may_add_notes: bool = False) -> RawRows:
        """Return typed rows, which may be blank or leave off trailing cells, with their parser."""
        parse = partial(self._records, may_add_notes=may_add_notes)
        return RawRows(self._without_margins(rows), parse, lambda cells: sum(map(len, cells)))

    def _records(self, rows: Iterable[Row], may_add_notes: bool) -> Iterator[Record]:
        needed, width = max(self.roles.values()) + 1, len(self.keys)
        for row, cells in rows:
            if self._is_repeated(row, cells):
                continue
            if len(cells) != width:
                has_more = any(map(str.strip, cells[width:]))
                if len(cells) < needed or (has_more and not may_add_notes):
                    model = "first row" if self.is_guessed else "header"
                    problem = (
                        f"it has {len(cells)} fields and the {model} has {width}. Add any "
                        "missing field, and put quotes around text that holds the separator."
                    )
                    raise row_error(self.path, row, problem)
                cells = cells if has_more else cells[:width] + [""] * (width - len(cells))
            yield self.record(row, cells)

    def _without_margins(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Yield the rows that are not blank, but for units at the top and a total at the end."""
        filled = (row for row in rows if any(map(str.strip, row[1])))
        last = next(filled, None)
        if last and all(map(_UNIT.fullmatch, last[1])):
            last = next(filled, None)
        if last is None:
            return
        has_data = False
        for row in filled:
            yield last
            last, has_data = row, True
        first, *rest = filter(str.strip, last[1])
        if has_data and rest and _TOTAL.fullmatch(first) and all(map(_AMOUNT.fullmatch, rest)):
            log.warning("Passing over row %d of %s: it is a total.", last[0], self.path.name)
        else:
            yield last

    def _is_repeated(self, row: int, cells: list[str]) -> bool:
        """Return whether the row is this header again, as where two files were joined."""
        if self.is_guessed:
            return False
        if len(cells[0]) > 100 or len(cells[-1]) > 100 or name_key(cells[0]) not in self.keys:
            return False
        keys = list(map(name_key, cells))
        if not all(self.keys[place] in keys for place in self.roles.values()):
            return False
        if keys[: len(self.keys)] != self.keys:
            problem = "it is a second header, with other columns. Save its rows in another file."
            raise row_error(self.path, row, problem)
        return True
