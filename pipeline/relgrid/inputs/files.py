"""The data files that the inputs stand for, each with all that is needed to read its records."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

from relgrid.errors import RelgridError, row_error
from relgrid.inputs.addresses import Fetched
from relgrid.inputs.columns import PairLayout, pair_layout
from relgrid.inputs.formats.layout import (
    MissingColumn,
    Parser,
    RawRow,
    RawRows,
    Record,
    cell_text,
    is_among,
)
from relgrid.inputs.formats.records import read_raw_rows
from relgrid.inputs.headerless import is_prose
from relgrid.inputs.kinds import COMMON, KINDS, LABELS, SCORES
from relgrid.inputs.label_files import find_label_file, own_label, with_labels
from relgrid.inputs.reading import Reading
from relgrid.inputs.splits import find_splits
from relgrid.runtime.files import require_file
from relgrid.settings.paths import split_input

_HEADINGS = ("title", "headline", "subject")


@dataclass(frozen=True, eq=False)
class PairFile:
    path: Path
    layout: PairLayout
    labels: Path | None = None
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By column, the names of the labels 0, 1, 2... that a data set's card gives."""

    def records(self) -> Iterator[Record]:
        raw = self.raw_rows()
        return raw.parse(raw.rows)

    def raw_rows(self) -> RawRows:
        raw = read_raw_rows(self.path, self.layout)
        if self.labels:
            raw = RawRows.of_records(with_labels(raw.parse(raw.rows), self.path, self.labels))
        if self.class_names:
            return raw._replace(parse=partial(self._with_class_names, raw.parse))
        return raw

    @cached_property
    def first(self) -> Record | None:
        return next(self.records(), None)

    @property
    def label_column(self) -> str | None:
        return self.first.columns.get("label") if self.first else None

    def _with_class_names(self, parse: Parser, rows: Iterable[RawRow]) -> Iterator[Record]:
        for record in parse(rows):
            names = self.class_names.get(record.columns.get("label", ""), ())
            if (label := cell_text(record.roles.get("label")) or "").isdecimal():
                record.roles["label"] = names[int(label)] if int(label) < len(names) else label
            yield record


def find_files(reading: Reading, fetched: Fetched) -> dict[str, list[PairFile]]:
    """Return each split's files."""
    layout = pair_layout(reading.settings, reading.trained, reading.single_text)
    if reading.trained and reading.trained.label_type == "class":
        layout = replace(layout, not_labels=SCORES)
    splits = find_splits(fetched.inputs, layout, reading.languages.hypothesis_language)
    named = _named_label_files(fetched.label_files, splits)
    return {
        split: [
            PairFile(
                path,
                layout,
                named.get(path) or _labels_beside(path, layout),
                {} if reading.settings.label_names else fetched.class_names.get(path, {}),
            )
            for path in paths
        ]
        for split, paths in splits.items()
    }


def with_one_label_column(splits: dict[str, list[PairFile]]) -> dict[str, list[PairFile]]:
    """Return the files so that a column that is no label in train is none in test either."""
    labelled = [file for file in chain(*splits.values()) if file.label_column]
    carried = {name for file in labelled if file.first for name in file.first.others}
    doubtful = {name for kind in KINDS for name in (COMMON | {**kind.optional})["label"]}
    rivals = [name for name in doubtful - {*LABELS} if is_among(name, (*carried,))]
    if not any(is_among(file.label_column or "", (*rivals,)) for file in labelled):
        return splits
    layout = labelled[0].layout
    layout = replace(layout, not_labels=(*layout.not_labels, *rivals))
    return {split: [replace(f, layout=layout) for f in files] for split, files in splits.items()}


def check_label_column(files: Sequence[PairFile], name: str | None) -> list[str]:
    """Return a remark for each file without the named label column. Some file must have it."""
    lacking = [file for file in files if name and file.first and not file.label_column]
    if len(lacking) == len(files) and (first := files[0].first):
        columns = ", ".join(map(repr, list(first.others)[:20])) or "none"
        raise MissingColumn(
            f"{files[0].path} has no column {name!r}, nor has any other input. Its other columns "
            f"are: {columns}. Name one with --label-column."
        )
    return [f"{f.path.name} has no column {name!r}, so its pairs have no label" for f in lacking]


def require_one_text(file: PairFile) -> None:
    """Refuse to guess that rows are single texts where another column may be a second text."""
    if not (first := file.first) or "text" not in first.roles or "text" in file.layout.required:
        return
    for name, value in first.others.items():
        if isinstance(value, str) and is_prose(value) and not is_among(name, _HEADINGS):
            column = first.columns["text"]
            raise row_error(
                file.path, first.row, f"both {column!r} and {name!r} hold text. Name a pair with "
                f"--premise-column and --hypothesis-column, or pass --text-column {column!r}."
            )  # fmt: skip


def _labels_beside(path: Path, layout: PairLayout) -> Path | None:
    """Return the labels file. Beside labelled rows, train_labels.txt may list the classes."""
    labels = find_label_file(path)
    if labels and labels.suffix != ".lst" and (first := PairFile(path, layout).first):
        return None if own_label(first) else labels
    return labels


def _named_label_files(items: Sequence[str], splits: Mapping[str, list[Path]]) -> dict[Path, Path]:
    """Return the labels file that --label-files gives each data file."""
    named = {}
    for split, path in map(split_input, items):
        data = splits.get(split, []) if split else list(chain(*splits.values()))
        if len(data) != 1:
            raise RelgridError(
                f"It is not plain which file {path.name} has the labels of. Pass --label-files "
                f"SPLIT=PATH, for a split with one file. The splits are: {', '.join(splits)}."
            )
        named[data[0]] = require_file(path)
    return named
