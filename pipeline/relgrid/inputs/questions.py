"""A multiple-choice question's choices, and which of them is right."""

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

from relgrid.inputs.formats.json_limits import parse_json
from relgrid.inputs.formats.layout import Record, cell_text, name_key
from relgrid.inputs.labels import tidy_label

WAYS = frozenset({"from-0", "from-1", "text"})
"""In which an answer may name a choice, besides by its key."""
_LABEL = "To be exact, give each choice a label, and name that in the answer."
_SHAPE = 'Write them as a list, as "(A) one (B) two", or as objects with a text and a label.'
_WHOLE_NUMBER = re.compile(r"([0-9]{1,9})(?:\.0*)?")
_Fields = dict[str, Any]


class Choices(NamedTuple):
    texts: dict[str, str]
    """By key, in order."""
    are_lettered: bool
    """Whether the data has no keys, so that these are A, B, C..."""
    fields: Mapping[str, _Fields] = {}
    """By key, what else a choice carries."""
    columns: Mapping[str, str] = {}
    """By key, the name of the choice's own column."""

    def right(
        self, answer: str, is_key: bool, ways: Callable[[], Collection[str]] = lambda: WAYS
    ) -> str | None:
        """Return the key of the choice that the answer names, or None for Hugging Face's -1.

        `ways` gives those in which the data set's numbers may be read.
        """
        found = self._keys(answer)
        is_number = answer == "-1" or _WHOLE_NUMBER.fullmatch(answer)
        if is_number and not found:
            return self._numbered(answer, ways)
        if not (is_key or is_number) and (self.are_lettered or not found):
            found |= self._with_text(answer)
        if len(found := found or self._loosely(answer)) > 1:
            raise ValueError(
                f"the answer {answer[:80]!r} may mean choice {' or '.join(sorted(found))}. {_LABEL}"
            )
        if not found:
            raise ValueError(
                f"the answer {answer[:80]!r} is not one of the choices {', '.join(self.texts)}. "
                f"{_LABEL}"
            )
        return found.pop()

    def meanings(self, answer: str) -> dict[str, str]:
        """Return the choice that the answer names in each way, unless it is a key."""
        if self._keys(answer):
            return {}
        found = {"text": min(same)} if (same := self._with_text(answer)) else {}
        if number := _WHOLE_NUMBER.fullmatch(answer):
            for place, key in enumerate(self.texts):
                if int(number[1]) in (place, place + 1):
                    found[f"from-{int(number[1]) - place}"] = key
        return found

    def _numbered(self, answer: str, ways: Callable[[], Collection[str]]) -> str | None:
        meanings = self.meanings(answer)
        found = {way: meanings[way] for way in sorted(meanings) if way in ways()}
        if len(keys := set(found.values())) > 1:
            flags = " or ".join(f"--answers {way}" for way in found)
            raise ValueError(
                f"the answer {answer!r} may mean choice {' or '.join(found.values())}, and no "
                f"other row tells whether answers count from 0 or from 1. Pass {flags}. (From 0 is "
                f"also --label-names {','.join(self.texts)}.)"
            )
        if not keys and answer != "-1":
            raise ValueError(
                f"the answer {answer!r} names none of the {len(self.texts)} choices, if it is read "
                f"as {' or '.join(sorted(ways()))}. Mend it, or say how to read it with --answers."
            )
        return keys.pop() if keys else None

    def _keys(self, answer: str) -> set[str]:
        typed = number[1] if (number := _WHOLE_NUMBER.fullmatch(answer)) else answer
        keys = {key for key in self.texts if tidy_label(key).casefold() == typed.casefold()}
        return {typed} if typed in keys else keys

    def _with_text(self, answer: str) -> set[str]:
        return {key for key, text in self.texts.items() if tidy_label(text) == answer}

    def _loosely(self, answer: str) -> set[str]:
        """Return the choices that "(B)" or "choice2" names, or a text in another letter case."""
        return {
            key
            for key, text in self.texts.items()
            if answer.casefold() == tidy_label(text).casefold()
            or answer.strip("().:").casefold() == key.casefold()
            or (key in self.columns and name_key(answer) == name_key(self.columns[key]))
        }


def letter(number: int) -> str:
    return chr(ord("A") + number) if number < 26 else f"#{number + 1}"


def choice_role(number: int) -> str:
    """Return the role of the column that holds a question's choice, counted from 0."""
    return f"choice {letter(number)}"


def is_question(record: Record) -> bool:
    return "choices" in record.roles or "choice A" in record.roles


def choices_of(record: Record) -> Choices:
    """Return a question's choices, whether one column lists them or each has its own."""
    if "choices" in record.roles:
        return read_choices(record.roles["choices"])
    roles = [role for role in map(choice_role, range(len(record.roles))) if role in record.roles]
    cells = [record.roles[role] for role in roles]
    # A question with fewer choices than others leaves the last columns empty.
    while len(cells) > 2 and not (cell_text(cells[-1]) or "").strip():
        cells.pop()
    if "right choice" in record.roles:
        # In any fixed place, the right choice could be told without reading it.
        return read_choices(sorted([record.roles["right choice"], *cells], key=str))
    columns = {letter(number): record.columns[role] for number, role in enumerate(roles)}
    return read_choices(cells)._replace(columns=columns)


def read_choices(value: Any) -> Choices:
    if isinstance(value, str):
        with suppress(ValueError):
            value = parse_json(value)
    items = list(map(_parts, _items(value)))
    texts = [cell_text(text) for _, text, _ in items if not isinstance(text, list | dict)]
    if len(items) < 2 or len(texts) < len(items) or None in texts:
        raise ValueError(f"a question needs two or more choices, each a text. {_SHAPE}")
    keys = [
        letter(number) if key is None else str(cell_text(key)).strip()
        for number, (key, _, _) in enumerate(items)
    ]
    if len(set(keys)) < len(keys):
        raise ValueError("two choices have the same label. Give each its own.")
    fields = {key: rest for key, (_, _, rest) in zip(keys, items, strict=True)}
    return Choices(dict(zip(keys, map(str, texts), strict=True)), items[0][0] is None, fields)


def _items(value: Any) -> list[_Fields]:
    """Return each choice as an object, with its text and perhaps a label."""
    if isinstance(value, str):
        value = dict(_inline(value))
    if isinstance(value, list):
        return list(map(_as_object, value))
    if not isinstance(value, dict):
        return []
    if not isinstance(texts := _parts(value)[1], list):
        return [{"label": key} | _as_object(item) for key, item in value.items()]
    lists = {name: cells for name, cells in value.items() if cells is not None and cells != []}
    if not all(isinstance(cells, list) and len(cells) == len(texts) for cells in lists.values()):
        return []
    return [dict(zip(lists, cells, strict=True)) for cells in zip(*lists.values(), strict=True)]


def _as_object(item: Any) -> _Fields:
    return item if isinstance(item, dict) else {"text": item}


def _parts(item: _Fields) -> tuple[Any, Any, _Fields]:
    """Return a choice's key or None, its text, and its other fields."""
    rest = {str(name): field for name, field in item.items()}
    names = {name_key(name): name for name in rest}
    key, text = (rest.pop(names[part]) if part in names else None for part in ("label", "text"))
    return key, text, rest


def _inline(text: str) -> list[tuple[Any, Any]]:
    """Return the choices that one text lists.

    Only the next key in line starts a choice, so "vitamin (D)" may stand in choice A.
    """
    text, items = text.strip(), []
    keys = map(str, count(1)) if text.startswith("(1)") else map(letter, count())
    key = next(keys)
    while re.match(rf"\({key}\)", text, re.I):
        following = next(keys)
        choice, *rest = re.split(
            rf"\s(?=\({following}\))", text[len(key) + 2 :], maxsplit=1, flags=re.I
        )
        items.append((key, choice.strip()))
        key, text = following, "".join(rest)
    return items
