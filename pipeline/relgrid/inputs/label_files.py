"""Labels in a file of their own, a line for each row of the data."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from relgrid.errors import RelgridError, row_error
from relgrid.inputs.formats.layout import Record, cell_text, is_among
from relgrid.inputs.formats.records import name_parts, readable
from relgrid.inputs.formats.text import read_lines
from relgrid.inputs.kinds import COMMON
from relgrid.inputs.labels import same_label

_ENDINGS = (
    "-labels.lst", "_labels.lst", ".lst", ".labels", ".label",
    *(f"{mark}labels{suffix}" for suffix in (".txt", ".csv", ".tsv") for mark in "-_."),
)  # fmt: skip
_HEADINGS = (*COMMON["label"], "answer")


def label_file_names(path: Path) -> list[str]:
    """Return the names that a data file's labels may have beside it, the usual one first."""
    # SemEval's STS.input.NAME.txt has its scores in STS.gs.NAME.txt.
    gold = [path.name.replace(".input.", ".gs.")] if ".input." in path.name else []
    return gold + [name_parts(path)[0] + ending for ending in _ENDINGS]


def find_label_file(path: Path) -> Path | None:
    found = (path.with_name(name) for name in label_file_names(path))
    return next((file for file in found if file.is_file() and _is_narrow(file)), None)


def without_label_files(paths: Iterable[Path]) -> list[Path]:
    labels = set(map(find_label_file, listed := list(paths)))
    return [path for path in listed if path not in labels]


def with_labels(records: Iterable[Record], path: Path, labels_file: Path) -> Iterator[Record]:
    """Yield the records of `path`, each with its label. One that it has itself must agree."""
    lines = _lines(labels_file)
    by_id = {fields[0]: fields[1] for fields in lines if len(fields) == 2}
    rows = 0
    for rows, record in enumerate(records, 1):
        if by_id:
            label = by_id.get((cell_text(record.roles.get("id")) or "").strip())
            if label is None:
                problem = f"{labels_file.name} has no label for its id. Add one, or the row's id."
                raise row_error(path, record.row, problem)
        elif rows > len(lines):
            continue
        else:
            label = lines[rows - 1][0]
        if (own := own_label(record)) and not same_label(own, label):
            raise row_error(
                path, record.row, f"its label is {own[:80]!r}, and {labels_file.name} has "
                f"{label[:80]!r}. Mend one, or move that file away."
            )  # fmt: skip
        record.roles["label"] = label
        yield record._replace(columns={**record.columns, "label": labels_file.name})
    if not by_id and (rows > len(lines) or any(label for label, *_ in lines[rows:])):
        raise RelgridError(
            f"{labels_file} has {len(lines):,} lines, and {path.name} has {rows:,} rows. Give it "
            "one label for each row, in order."
        )


def own_label(record: Record) -> str | None:
    label = (cell_text(record.roles.get("label")) or "").strip()
    return None if label in ("", "-", "-1") else label


def _lines(path: Path) -> list[list[str]]:
    """Return each line as [label] or [id, label], without a header."""
    lines = []
    with readable(path):
        for row, line in enumerate(read_lines(path), 1):
            if len(fields := _fields(path, line)) > 2:
                raise row_error(path, row, "it is neither a label, nor an id and a label. Mend it.")
            lines.append(fields)
    return lines[1:] if lines and is_among(lines[0][-1], _HEADINGS) else lines


def _fields(path: Path, line: str) -> list[str]:
    separator = "[\t,;]" if path.suffix.lower() == ".csv" else "\t"
    return [field.strip().strip('"') for field in re.split(separator, line.strip())]


def _is_narrow(path: Path) -> bool:
    """Return whether it can hold only labels. train_labels.csv may also be a whole data set."""
    with readable(path), closing(read_lines(path)) as lines:
        fields = _fields(path, next(lines, ""))
    return len(fields) == 1 or (len(fields) == 2 and " " not in fields[0] and fields[0] != "text")
