"""A multiple-choice question's choices, and which of them is right."""

import re
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

from relgrid.inputs.formats.json_limits import parse_json
from relgrid.inputs.formats.layout import cell_text, name_key

COLUMNS = ("choices", "options", "endings")
STEM_COLUMNS = ("question_stem", "stem", "question")
_LABEL = "To be exact, give each choice a label, and name that in the answer."
_SHAPE = 'Write them as a list, as "(A) one (B) two", or as objects with a text and a label.'


class Choices(NamedTuple):
    texts: dict[str, str]
    """By key, in order."""
    are_lettered: bool
    """Whether the data has no keys, so that these are A, B, C..."""

    def right(self, answer: str, is_key: bool) -> str:
        """Return the key of the choice that the answer names, by its key or by its text."""
        keys = [key for key in self.texts if key.casefold() == answer.casefold()]
        found = {answer} if answer in keys else set(keys)
        # A number may count the choices from 0 or from 1, or be a choice's text.
        if not (is_key or answer.isdigit()) and (self.are_lettered or not found):
            found.update(key for key, text in self.texts.items() if text.strip() == answer)
        if len(found) > 1:
            raise ValueError(
                f"the answer {answer[:80]!r} may mean choice {' or '.join(sorted(found))}. {_LABEL}"
            )
        if not found:
            raise ValueError(
                f"the answer {answer[:80]!r} is not one of the choices {', '.join(self.texts)}. If "
                f"it counts them from 0, pass --label-names {','.join(self.texts)}. {_LABEL}"
            )
        return found.pop()


def read_choices(value: Any) -> Choices:
    if isinstance(value, str):
        with suppress(ValueError):
            value = parse_json(value)
    items = _items(value)
    if len(items) < 2 or any(text is None or isinstance(text, list | dict) for _, text in items):
        raise ValueError(f"a question needs two or more choices, each a text. {_SHAPE}")
    texts = {
        _letter(number) if key is None else str(cell_text(key)).strip(): str(cell_text(text))
        for number, (key, text) in enumerate(items)
    }
    if len(texts) < len(items):
        raise ValueError("two choices have the same label. Give each its own.")
    return Choices(texts, items[0][0] is None)


def _items(value: Any) -> list[tuple[Any, Any]]:
    """Return the choices as (key or None, text)."""
    if isinstance(value, str):
        return _inline(value)
    if isinstance(value, list):
        fields = (_fields(item) if isinstance(item, dict) else {"text": item} for item in value)
        return [(field.get("label"), field.get("text")) for field in fields]
    if not isinstance(value, dict):
        return []
    if not isinstance(texts := _fields(value).get("text"), list):
        return list(value.items())
    keys = _fields(value).get("label") or [None] * len(texts)
    fits = isinstance(keys, list) and len(keys) == len(texts)
    return list(zip(keys, texts, strict=True)) if fits else []


def _fields(value: dict[Any, Any]) -> dict[str, Any]:
    return {name_key(str(name)): field for name, field in value.items()}


def _letter(number: int) -> str:
    return chr(ord("A") + number) if number < 26 else f"#{number + 1}"


def _inline(text: str) -> list[tuple[Any, Any]]:
    """Return the choices that one text lists.

    Only the next key in line starts a choice, so "vitamin (D)" may stand in choice A.
    """
    text, items = text.strip(), []
    keys = map(str, count(1)) if text.startswith("(1)") else map(_letter, count())
    key = next(keys)
    while re.match(rf"\({key}\)", text, re.I):
        following = next(keys)
        choice, *rest = re.split(
            rf"\s(?=\({following}\))", text[len(key) + 2 :], maxsplit=1, flags=re.I
        )
        items.append((key, choice.strip()))
        key, text = following, "".join(rest)
    return items
