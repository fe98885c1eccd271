"""What the columns of a file without a header hold, where their content makes that plain."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import dropwhile, pairwise, zip_longest
from pathlib import Path

import regex

from relgrid.bundle.labels import NLI, label_key
from relgrid.inputs.formats.layout import Header, Row, name_key
from relgrid.inputs.questions import choice_role, letter
from relgrid.inputs.scores import as_number

Cells = Sequence[str]
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Khmer}\p{Lao}]")
_WORD = regex.compile(r"\W*\p{L}[\p{L}\p{M}'’-]*\W*")
_SENTENCE_END = tuple(".?!。।")


def positions(columns: Mapping[str, str]) -> dict[str, int]:
    """Return, from 0, the place of each role whose column is named by its position from 1."""
    return {
        role: int(name) - 1 for role, name in columns.items() if re.fullmatch(r"[1-9]\d*", name)
    }


def fitting(places: Mapping[str, int], width: int) -> dict[str, int]:
    """Return the places in a file that may lack the label, or nothing if it lacks more."""
    inside = {role: place for role, place in places.items() if place < width}
    return inside if places.keys() - inside.keys() <= {"label"} else {}


def shown(cells: Cells) -> str:
    return ", ".join(f"{number} = {cell[:60]!r}" for number, cell in enumerate(cells[:20], 1))


def is_prose(cell: str) -> bool:
    """Return whether it reads as a phrase or a sentence, and not as a name, a date or a code."""
    start = cell[:400]
    words = [w for w in start.split() if _WORD.fullmatch(w) and (len(w) < 2 or not w.isupper())]
    least = 2 if cell.rstrip().endswith(_SENTENCE_END) else 3
    return len(words) >= least or len(_UNSPACED.findall(start)) > 4


def could_be_names(cells: Cells) -> bool:
    return not any(
        as_number(cell) is not None or cell.rstrip().endswith(_SENTENCE_END) or cell.count(" ") > 3
        for cell in cells
    )


def has_statement(cells: Cells) -> bool:
    """Return whether a cell is a sentence. A question may head the column of a survey."""
    return any(is_prose(cell) and cell.rstrip().endswith((".", "!")) for cell in cells)


def numbers_columns(cells: Cells) -> bool:
    """Return whether it is 0, 1, 2..., which pandas writes for columns without names."""
    filled = [cell for cell in cells if cell]
    return len(filled) > 1 and filled == list(map(str, range(len(filled))))


def without_titles(rows: Sequence[Row]) -> list[Row]:
    """Return the rows from the first that has more than one cell, if the usual row has."""
    filled = [row for row in rows if _filled(row[1])]
    if not filled:
        return []
    usual = Counter(_filled(cells) for _, cells in reversed(filled)).most_common(1)[0][0]
    return list(dropwhile(lambda row: _filled(row[1]) < min(usual, 2), filled))


def starts_with_header(rows: Sequence[Cells], known_keys: Collection[str]) -> bool | None:
    """Return whether the first row names the columns, or None if it cannot be told."""
    first, below = rows[0], _columns(rows[1:])
    if not could_be_names(first):
        return sum(name_key(name) in known_keys for name in first) > 1
    if any(name and name in column for name, column in zip(first, below, strict=False)):
        return list(first) in map(list, rows[1:]) and any(name_key(n) in known_keys for n in first)
    if any(name_key(name) in known_keys for name in first):
        return True
    if len(first) == 1 and " " in first[0].strip():
        return False
    if any(map(is_prose, first)):
        ends = (_is_mostly([cell.endswith(_SENTENCE_END) for cell in c]) for c in below)
        return any(map(_are_numbers, below)) or (any(ends) and not _has_nli_label(first))
    return any(_are_numbers(column) or _are_prose(column) for column in below) or None


def guess_roles(
    rows: Sequence[Cells], given: Mapping[str, int], is_single: bool
) -> dict[str, int] | None:
    """Return the place of each role, with those given, or None if the content leaves a doubt."""
    columns = dict(enumerate(_columns(rows)[: len(rows[0])]))
    rest = {place: cells for place, cells in columns.items() if place not in given.values()}
    prose = [place for place, cells in rest.items() if _are_prose(cells)]
    roles = dict(given)
    named = roles.keys() - {"label", "id"}
    if not (given or is_single) and (question := _question(columns)):
        return question
    if named and "text" not in named:
        lacking = [] if named - {"hypothesis"} - {choice_role(n) for n in columns} else ["premise"]
        lacking += ["hypothesis"] if named == {"premise"} else []
    elif named:
        lacking = []
    elif is_single and len(rest) == 1:
        lacking, prose = ["text"], list(rest)
    else:
        lacking = ["text"] if is_single or len(prose) == 1 else ["premise", "hypothesis"]
    if lacking and len(lacking) != len(prose):
        return None
    roles |= dict(zip(lacking, prose, strict=False))
    rest = {place: cells for place, cells in rest.items() if place not in prose}
    if "label" in roles:
        return roles
    labels = _label_places(rest)
    # Beside one text, a column of words that never recur may be a second text.
    if len(labels) > 1 or (lacking == ["text"] and any(map(_are_free_words, rest.values()))):
        return None
    return roles | {"label": labels[0]} if labels else roles


def header_of(path: Path, roles: dict[str, int], width: int) -> Header:
    columns = {role: f"column {place + 1}" for role, place in roles.items()}
    rest = [place for place in range(width) if place not in roles.values()]
    return Header(path, [""] * width, roles, columns, {}, rest, is_guessed=True)


def _question(columns: Mapping[int, Cells]) -> dict[str, int] | None:
    """Return the roles if the columns are a question, its choices and the right one's letter."""
    choices = range(len(columns) - 2)
    if len(choices) < 2 or not _are_prose(columns[0]):
        return None
    if not set(columns[len(columns) - 1]) <= set(map(letter, choices)):
        return None
    return {"premise": 0, "label": len(columns) - 1} | {choice_role(n): n + 1 for n in choices}


def _label_places(columns: Mapping[int, Cells]) -> list[int]:
    """Return the columns that are most like labels."""
    places = [
        place
        for place, cells in columns.items()
        if any(cells)
        and not _are_ids(cells)
        and (len(columns) == 1 or 4 * _filled(cells) > 3 * len(cells))
    ]
    for test in (_are_nli_labels, _are_fractions, lambda cells: len(set(cells)) > 1):
        if likelier := [place for place in places if test(columns[place])]:
            return likelier
    return places


def _columns(rows: Sequence[Cells]) -> list[list[str]]:
    return [[cell.strip() for cell in column] for column in zip_longest(*rows, fillvalue="")]


def _filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_mostly(values: Sequence[object]) -> bool:
    return 2 * sum(map(bool, values)) >= len(values) > 0


def _are_prose(cells: Cells) -> bool:
    return _is_mostly(list(map(is_prose, cells)))


def _are_numbers(cells: Cells) -> bool:
    return any(cells) and all(as_number(cell) is not None for cell in cells if cell)


def _are_fractions(cells: Cells) -> bool:
    return _are_numbers(cells) and any(re.search("[.,]", cell) for cell in cells)


def _are_nli_labels(cells: Cells) -> bool:
    return _is_mostly([label_key(cell) in NLI for cell in cells])


def _has_nli_label(cells: Cells) -> bool:
    return any(label_key(cell.strip()) in NLI for cell in cells)


def _are_free_words(cells: Cells) -> bool:
    return len(cells) > 5 and len(set(cells)) > 0.8 * len(cells) and not _are_ids(cells)


def _are_ids(cells: Cells) -> bool:
    """Return whether they are padded, rising or long numbers, or codes that never recur."""
    if _are_fractions(cells) or not all(re.search(r"\d", cell) for cell in cells):
        return False
    if not all(map(str.isdecimal, cells)):
        return len(set(cells)) == len(cells) > 1 and not _are_numbers(cells)
    if any(len(cell) > 4 or re.match(r"0\d", cell) for cell in cells):
        return True
    is_rising = all(int(first) < int(second) for first, second in pairwise(cells))
    return (is_rising and len(cells) > 3) or len(set(cells)) == len(cells) > 20
