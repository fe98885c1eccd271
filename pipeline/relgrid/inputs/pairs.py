"""One file's records as pairs."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from relgrid.bundle.schema import CORRECT, INCORRECT
from relgrid.errors import RelgridError, row_error
from relgrid.inputs import kinds
from relgrid.inputs.answers import LookaheadError
from relgrid.inputs.files import PairFile
from relgrid.inputs.formats.layout import Record, cell_text, is_among, name_key
from relgrid.inputs.labels import read_label, same_label
from relgrid.inputs.languages import require_english, row_language
from relgrid.inputs.questions import choices_of, is_question
from relgrid.inputs.reading import Reading
from relgrid.inputs.tables.files import TableFiles
from relgrid.inputs.tables.sources import inline_table, is_file_name
from relgrid.inputs.tables.wording import Span, premise_of
from relgrid.settings.reading import ReadSettings
from relgrid.text.tokens import check_size

_BLANK = re.compile(r"(?<!\w)_++(?!\w)|\[(?:MASK|BLANK)\]|<mask>|@placeholder")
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
    is_single: bool = False
    """Whether premise and hypothesis are one text, to be linked within itself."""


def read_pairs(
    file: PairFile,
    records: Iterable[Record],
    reading: Reading,
    ways: Callable[[], Collection[str]],
    tables: TableFiles,
) -> Iterator[list[Pair]]:
    """Yield each record's pairs: one, or one for each choice of a question, all with its id.

    `ways` returns how the file's numbered answers may be read.
    """
    path, settings = file.path, reading.settings
    named_label = file.layout.chosen.get("label") or file.layout.likely.get("label")
    for record in records:
        try:
            if reading.languages.foreign:
                record.roles["language"] = row_language(record, path, reading)
            elif "language" in record.roles and not reading.is_language_named:
                require_english(record)
            if not (named_label and _is_named(record, named_label)):
                _require_one_label(record, settings)
            pair = _pair(record, reading, tables)
            yield _checked(
                _choices(pair, record, settings, ways) if is_question(record) else [pair]
            )
        except LookaheadError:
            raise
        except (ValueError, RelgridError) as error:
            raise row_error(path, record.row, error) from None


def _pair(record: Record, reading: Reading, tables: TableFiles) -> Pair:
    """Return the record's pair. That of a question has no hypothesis yet."""
    settings, cells, extra = reading.settings, record.roles, record.others
    rows = None
    if "text" in cells:
        premise = hypothesis = _single_text(record)
    else:
        hypothesis = _text(cells.get("hypothesis"), "hypothesis")
        role = "blank" if "blank" in cells else "premise"
        value, column = cells[role], record.columns[role]
        may_be_table = settings.tables != "none"
        if may_be_table and (table := inline_table(value)) is not None:
            premise, rows = premise_of(table, reading.table_style)
        else:
            premise = _text(value, "premise")
            if may_be_table and (is_among(column, kinds.TABLES) or is_file_name(premise)):
                extra[column] = premise
                premise, rows = tables.premise(premise.strip())
    if isinstance(cells.get("label"), list | dict) and _may_have_tags(record):
        extra[record.columns["label"]] = cells.pop("label")
    votes = cells.get("annotator_labels")
    if isinstance(votes, str):
        votes = re.findall(r"[^\s,;|'\"\[\]]+", votes)
    elif votes is None and "label1" in extra:
        votes = [extra.pop(name) for name in _ANNOTATORS if name in extra]
    if votes is not None:
        votes = votes if isinstance(votes, list) else [votes]
        votes = [label for vote in votes if (label := read_label(vote, settings.label_names))]
    return Pair(
        (cell_text(cells.get("id")) or "").strip() or None,
        premise,
        hypothesis,
        read_label(cells.get("label"), settings.label_names),
        rows,
        votes,
        cell_text(cells.get("language")) or None,
        _text(cells.get("gold_fact"), "gold fact").strip() or None,
        extra,
        record.row,
        is_single="text" in cells,
    )


def _single_text(record: Record) -> str:
    """Return the text. Tokens are joined by spaces, and are also kept, to go with their tags."""
    value = record.roles["text"]
    if isinstance(value, list) and all(isinstance(token, str) for token in value):
        record.others[record.columns["text"]] = value
        return " ".join(value)
    return _text(value, "text")


def _may_have_tags(record: Record) -> bool:
    """Return whether a list in the label's column is tags to carry along, and not a fault."""
    return "text" in record.roles or not (
        is_question(record) or is_among(record.columns["label"], kinds.LABELS)
    )


def _checked(pairs: list[Pair]) -> list[Pair]:
    for pair in pairs:
        check_size(pair.premise, pair.hypothesis)
        for text in (pair.premise, pair.hypothesis, pair.gold_fact or ""):
            if not text.isascii() and _has_surrogate(text):
                raise ValueError(
                    "the text has half of a \\u surrogate pair. Mend or delete the escape."
                )
    return pairs


def _is_named(record: Record, name: str) -> bool:
    """Return whether a user chose the label's column, now or for a run's training data."""
    return name.isdigit() or is_among(record.columns.get("label", ""), (name,))


def _require_one_label(record: Record, settings: ReadSettings) -> None:
    """Refuse a row whose label differs from its gold column: either may be a model's answer."""
    if not (record.others and (column := record.columns.get("label"))):
        return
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
    return [] if is_gold else [name for name in others if is_among(name, kinds.GOLD)]


def _choices(
    question: Pair, record: Record, settings: ReadSettings, ways: Callable[[], Collection[str]]
) -> list[Pair]:
    """Return a pair for each choice, with its key and its own fields in `extra`."""
    cells, choices = record.roles, choices_of(record)
    parts = [_text(cells[role], role) for role in kinds.PREMISE_PARTS if role in cells]
    parts = [kinds.QUESTION_WORDINGS.get(part.strip().lower(), part) for part in parts]
    texts = [*filter(None, [_text(cells.get("context"), "context")]), question.premise, *parts]
    premise = " ".join(texts).strip() if len(texts) > 1 else question.premise
    extra, ending = question.extra, ""
    if "blank" in cells and len(around := _BLANK.split(premise)) == 2:
        # As in WinoGrande's own baseline, the choice and the rest go on from the words before.
        extra = extra | {record.columns["blank"]: question.premise}
        premise, ending = around[0].strip() or premise, around[1]
    if "right choice" in cells:
        given = cell_text(cells["right choice"])
        right = next((key for key, text in choices.texts.items() if text == given), None)
    else:
        right = question.label and choices.right(question.label, bool(settings.label_names), ways)
    return [
        question._replace(
            premise=premise,
            hypothesis=text + ending,
            label=right and (CORRECT if key == right else INCORRECT),
            extra=extra | _apart(choices.fields[key], extra) | {"choice": key},
        )
        for key, text in choices.texts.items()
    ]


def _apart(fields: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
    """Return a choice's fields under names that its question's columns do not have."""
    return {
        f"choice_{name}" if name in extra or name == "choice" else name: value
        for name, value in fields.items()
    }


@lru_cache(maxsize=64)
def _has_surrogate(text: str) -> bool:
    """Return whether the text has half a surrogate pair.

    Cached, as a table recurs row after row.
    """
    return bool(re.search("[\ud800-\udfff]", text))


def _text(value: Any, role: str) -> str:
    if isinstance(value, list | dict | bytes):
        raise ValueError(
            f"the {role} is a {type(value).__name__}, not text. Write it as one string."
        )
    return cell_text(value) or ""
