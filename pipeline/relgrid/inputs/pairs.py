"""One file's records as pairs."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from relgrid.bundle.schema import CORRECT, INCORRECT
from relgrid.errors import RelgridError, row_error
from relgrid.inputs import questions
from relgrid.inputs.formats.layout import Layout, Record, cell_text, name_key
from relgrid.inputs.formats.records import read_records
from relgrid.inputs.labels import read_label, same_label
from relgrid.inputs.languages import require_english, row_language
from relgrid.inputs.reading import Reading
from relgrid.inputs.tables.sources import (
    find_table,
    inline_table,
    is_file_name,
    read_table,
    table_folders,
)
from relgrid.inputs.tables.wording import Span, premise_of
from relgrid.settings.reading import ReadSettings
from relgrid.text.tokens import check_size

_TABLE_COLUMNS = ("table_id", "table", "table_file")
_GOLD_COLUMNS = ("gold", "true_label", "ground_truth")
_NAMES = {
    "premise": (
        "premise", "sentence1", "sentence_A", "text_a", "text1", "question1", "#1 String",
        *_TABLE_COLUMNS, "context", *questions.STEM_COLUMNS, "first",
    ),
    "hypothesis": (
        "hypothesis", "sentence2", "sentence_B", "text_b", "text2", "question2", "#2 String",
        "sentence", *questions.COLUMNS, "second",
    ),
    "label": (
        "gold_label", "label", "entailment_judgment", "entailment_label", "is_duplicate", "Quality",
        "answer_key", *_GOLD_COLUMNS,
    ),
    "id": ("id", "pair_id", "uid", "guid", "idx", "index"),
    "annotator_labels": ("annotator_labels",),
    "language": ("language", "lang"),
    "gold_fact": ("gold_fact", "fact1"),
}  # fmt: skip
_ANNOTATORS = [f"label{number}" for number in range(1, 6)]


class Pair(NamedTuple):
    id: str | None
    premise: str
    hypothesis: str
    label: str | None
    premise_rows: list[Span] | None
    annotator_labels: list[str] | None
    language: str | None
    gold_fact: str | None
    extra: dict[str, Any]
    row: int
    group: str | None = None


def pair_layout(settings: ReadSettings, likely: Mapping[str, str] | None = None) -> Layout:
    chosen = {
        role: (name,)
        for role in ("premise", "hypothesis", "label", "id")
        if (name := getattr(settings, f"{role}_column"))
    }
    first = {role: (name, *_NAMES[role]) for role, name in (likely or {}).items()} | chosen
    names = first | {role: names for role, names in _NAMES.items() if role not in first}
    remedy = "Name yours with --premise-column, --hypothesis-column, --label-column or --id-column."
    required = ["premise", "hypothesis", *(["id"] if settings.id_column else [])]
    return Layout(names, required, remedy, settings.quotes, settings.sheet)


def read_pairs(path: Path, reading: Reading, table_names: set[str]) -> Iterator[list[Pair]]:
    """Yield each record's pairs: one, or one for each choice of a question, all with its id.

    The names of the table files that they use are added to `table_names`.
    """
    settings, style = reading.settings, reading.table_style
    folders = table_folders(path, settings.tables)

    @lru_cache(maxsize=4096)
    def from_file(name: str) -> tuple[str, list[Span]]:
        table_names.add(name)
        if found := find_table(name, folders):
            return premise_of(read_table(found), style)
        raise ValueError(
            f"there is no table {name[:200]!r} in "
            f"{', '.join(map(str, folders)) or settings.tables}. "
            "Pass its folder with --tables, or --tables none if the premise is plain text."
        )

    for record in read_records(path, pair_layout(settings, reading.likely_columns)):
        try:
            if reading.languages.foreign:
                record.roles["language"] = row_language(record, path, reading)
            elif "language" in record.roles and not reading.is_language_named:
                require_english(record)
            yield _pairs(record, reading, from_file)
        except (ValueError, RelgridError) as error:
            raise row_error(path, record.row, error) from None


def is_question(record: Record) -> bool:
    return _is_among(record.columns["hypothesis"], questions.COLUMNS)


def _pairs(
    record: Record,
    reading: Reading,
    from_file: Callable[[str], tuple[str, list[Span]]],
) -> list[Pair]:
    settings, cells, extra = reading.settings, record.roles, record.others
    value, column = cells["premise"], record.columns["premise"]
    may_be_table = settings.tables != "none"
    if may_be_table and (table := inline_table(value)) is not None:
        premise, rows = premise_of(table, reading.table_style)
    else:
        premise, rows = _text(value, "premise"), None
        if may_be_table and (_is_among(column, _TABLE_COLUMNS) or is_file_name(premise)):
            extra[column] = premise
            premise, rows = from_file(premise.strip())
    if "marker" in extra and "label" not in cells and column == "first":
        cells["label"] = extra.pop("marker")
    if "label" in cells and extra and not _is_named("label", record, reading):
        _require_one_label(record, settings)
    gold_fact = _text(cells.get("gold_fact"), "gold fact").strip() or None
    has_choices = is_question(record)
    votes = cells.get("annotator_labels")
    if isinstance(votes, str):
        votes = re.findall(r"[^\s,;|'\"\[\]]+", votes)
    elif votes is None and "label1" in extra:
        votes = [extra.pop(name) for name in _ANNOTATORS if name in extra]
    if votes is not None:
        votes = votes if isinstance(votes, list) else [votes]
        votes = [label for vote in votes if (label := read_label(vote, settings.label_names))]
    pair = Pair(
        (cell_text(cells.get("id")) or "").strip() or None,
        premise,
        "" if has_choices else _text(cells["hypothesis"], "hypothesis"),
        read_label(cells.get("label"), settings.label_names),
        rows,
        votes,
        cell_text(cells.get("language")) or None,
        gold_fact,
        extra,
        record.row,
    )
    adds_stem = has_choices and not _is_named("premise", record, reading)
    pairs = _choices(pair, cells["hypothesis"], settings, adds_stem) if has_choices else [pair]
    for pair in pairs:
        check_size(pair.premise, pair.hypothesis)
        for text in (pair.premise, pair.hypothesis, gold_fact or ""):
            if not text.isascii() and _has_surrogate(text):
                raise ValueError(
                    "the text has half of a \\u surrogate pair. Mend or delete the escape."
                )
    return pairs


def _is_named(role: str, record: Record, reading: Reading) -> bool:
    """Return whether a user chose the role's column, now or for a run's training data."""
    name = getattr(reading.settings, f"{role}_column") or reading.likely_columns.get(role)
    return name is not None and _is_among(record.columns[role], (name,))


def _require_one_label(record: Record, settings: ReadSettings) -> None:
    """Refuse a row whose label differs from its gold column: either may be a model's answer."""
    column = record.columns["label"]
    for name in _gold_rivals(column, tuple(record.others)):
        if not isinstance(value := record.others[name], list | dict):
            label, gold = (
                read_label(v, settings.label_names) for v in (record.roles["label"], value)
            )
            if gold and not same_label(label or "", gold):
                raise ValueError(
                    f"the columns {column!r} and {name!r} differ ({label} and {gold[:80]}). Which "
                    "is the label? Name it with --label-column."
                )


@lru_cache
def _gold_rivals(column: str, others: tuple[str, ...]) -> list[str]:
    is_gold = name_key(column) == "goldlabel"
    return [] if is_gold else [name for name in others if _is_among(name, _GOLD_COLUMNS)]


def _choices(question: Pair, value: Any, settings: ReadSettings, adds_stem: bool) -> list[Pair]:
    """Return a pair for each choice, with its key in `extra`. A question follows its passage."""
    extra, choices = dict(question.extra), questions.read_choices(value)
    names = {name_key(name): name for name in extra}
    premise, answer = question.premise, question.label
    stems = [name for name in extra if _is_among(name, questions.STEM_COLUMNS)]
    if stems and adds_stem:
        premise = f"{premise} {_text(extra.pop(stems[0]), 'question')}".strip()
    if answer is None and "answer" in names:
        answer = read_label(extra.pop(names["answer"]), settings.label_names)
    right = answer and choices.right(answer, bool(settings.label_names))
    return [
        question._replace(
            premise=premise,
            hypothesis=text,
            label=right and (CORRECT if key == right else INCORRECT),
            extra=extra | {"choice": key},
        )
        for key, text in choices.texts.items()
    ]


@lru_cache(maxsize=64)
def _has_surrogate(text: str) -> bool:
    """Return whether the text has half a surrogate pair.

    Cached, as a table recurs row after row.
    """
    return bool(re.search("[\ud800-\udfff]", text))


@lru_cache
def _is_among(column: str, names: tuple[str, ...]) -> bool:
    return name_key(column) in map(name_key, names)


def _text(value: Any, role: str) -> str:
    if isinstance(value, list | dict | bytes):
        raise ValueError(
            f"the {role} is a {type(value).__name__}, not text. Write it as one string."
        )
    return cell_text(value) or ""
