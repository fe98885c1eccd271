"""A run of one file's rows as columns. Any process can do this, the costly part of reading."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from relgrid.arrays import Array
from relgrid.bundle.schema import CORRECT, OPTIONAL_COLUMNS, TEXT_COLUMNS
from relgrid.errors import RelgridError, row_error
from relgrid.inputs import extras
from relgrid.inputs.classes import LabelCensus
from relgrid.inputs.files import PairFile
from relgrid.inputs.formats.layout import Parser, RawRow, RawRows
from relgrid.inputs.languages import ScriptCheck
from relgrid.inputs.pairs import Pair, read_pairs
from relgrid.inputs.reading import Reading
from relgrid.inputs.tables.files import TableFiles

COLUMNS = TEXT_COLUMNS | OPTIONAL_COLUMNS
RUN_ROWS = 4_096
RUN_CHARACTERS = 4_000_000
PART_CHARACTERS = 8_000_000
"""A short row may name a large table, or repeat a long passage for each of its choices."""


class NumberingUnknown(Exception):
    """An answer is a number, and only the whole data set can tell how to read it."""


@dataclass(frozen=True)
class Run:
    """Some of a file's raw rows, in their order."""

    rows: list[RawRow]
    parse: Parser
    size: float
    """As a share of a full run, by its rows or its characters."""
    is_last: bool


@dataclass(frozen=True)
class Part:
    columns: dict[str, pa.Array]
    """A row for each pair. `id` and `group` wait for the split's other ids."""
    extra: dict[str, pa.Array]
    names: list[str | None]
    """Each record's own id. The next two also have an item for each record."""
    choices: list[tuple[str, ...]]
    """The keys of a question's choices. Empty for a lone pair."""
    characters: Array
    labels: LabelCensus
    right_choices: Counter[str]
    scripts: ScriptCheck
    tables: set[str]
    empty_texts: int
    is_cut: bool
    """Whether the run may have more records."""


@dataclass(frozen=True)
class PartJob:
    file: PairFile
    run: Run
    reading: Reading
    is_single: bool
    """Whether the data set's first row is one text."""
    build: str
    """Names this reading of the data, within which a table's file is parsed once."""
    ways: Collection[str] | None = None
    """How the file's numbered answers may be read, once that is known."""
    skip: int = 0
    """The records that earlier parts of this run hold."""

    def __call__(self) -> Part:
        path, scripts = self.file.path, ScriptCheck(self.file.path, self.reading.languages)
        tables = TableFiles(path, self.reading, self.build)
        records, sizes, total = [], [], 0
        parsed = islice(self.run.parse(self.run.rows), self.skip, None)
        for found in read_pairs(self.file, parsed, self.reading, self._ways, tables):
            if (first := found[0]).is_single != self.is_single:
                raise _mixed_kinds(path, first)
            scripts.add("" if first.is_single else first.premise, first.hypothesis, first.language)
            records.append(found)
            sizes.append(size := sum(map(_size, found)))
            if (total := total + size) > PART_CHARACTERS:
                break
        pairs, labels = list(chain.from_iterable(records)), LabelCensus()
        for pair in pairs:
            if pair.label:
                labels.add(pair.label, path, pair.row)
        values = dict(zip(Pair._fields, zip(*pairs, strict=True), strict=False))
        columns = {name: pa.array(values.get(name, ()), kind) for name, kind in COLUMNS.items()}
        labels.votes.update(columns["annotator_labels"].values.unique().to_pylist())
        choices = (pair for found in records if len(found) > 1 for pair in found)
        return Part(
            columns,
            extras.extra_columns(values.get("extra", ())),
            [found[0].id for found in records],
            [
                tuple(p.extra["choice"] for p in found) if len(found) > 1 else ()
                for found in records
            ],
            np.array(sizes, np.int64),
            labels,
            Counter(pair.extra["choice"] for pair in choices if pair.label == CORRECT),
            scripts,
            tables.names,
            sum(not (pair.premise.strip() and pair.hypothesis.strip()) for pair in pairs),
            total > PART_CHARACTERS,
        )

    def _ways(self) -> Collection[str]:
        if self.ways is None:
            raise NumberingUnknown
        return self.ways


def runs_of(raw: RawRows) -> Iterator[Run]:
    """Yield the rows in runs. The last may be empty, and a fault follows the rows before it."""
    rows: list[RawRow] = []
    size = 0

    def run(is_last: bool) -> Run:
        return Run(rows, raw.parse, max(len(rows) / RUN_ROWS, size / RUN_CHARACTERS), is_last)

    try:
        for row in raw.rows:
            rows.append(row)
            if (size := size + raw.size(row[1])) > RUN_CHARACTERS or len(rows) == RUN_ROWS:
                yield run(is_last=False)
                rows, size = [], 0
    except RelgridError:
        yield run(is_last=False)
        raise
    yield run(is_last=True)


def _size(pair: Pair) -> int:
    size = len(pair.premise) + len(pair.hypothesis) + len(pair.gold_fact or "")
    return size + extras.extra_size(pair.extra) if pair.extra else size


def _mixed_kinds(path: Path, pair: Pair) -> RelgridError:
    here, before = ("one text", "two") if pair.is_single else ("two texts", "one")
    problem = f"it has {here}, and the first row has {before}. Mend it, or build them apart."
    return row_error(path, pair.row, problem)
