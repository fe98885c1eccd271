"""A multiple-choice question's choices, and which of them is right."""

import json
import re
from contextlib import suppress
from itertools import count
from typing import Any

from relgrid.records.layout import cell_text, name_key

COLUMNS = ("choices", "options", "endings")
_SHAPE = 'Write them as a list, as "(A) one (B) two", or as objects with a text and a label.'


def read_choices(value: Any) -> dict[str, str]:
    """Each choice's text by its key, in order. Choices without keys get A, B, C..."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = json.loads(value)
    if isinstance(value, str):
        items = _inline(value)
    elif isinstance(value, dict):
        fields = _fields(value)
        if isinstance(texts := fields.get("text"), list):
            keys = fields.get("label") or map(_letter, range(len(texts)))
            items = list(zip(keys, texts, strict=True))
        else:
            items = list(value.items())
    else:
        items = [
            (_fields(item).get("label", _letter(n)), _fields(item).get("text"))
            if isinstance(item, dict)
            else (_letter(n), item)
            for n, item in enumerate(value if isinstance(value, list) else [])
        ]
    if len(items) < 2 or any(text is None or isinstance(text, list | dict) for _, text in items):
        raise ValueError(f"a question needs two or more choices, each a text. {_SHAPE}")
    choices = {str(cell_text(key)).strip(): str(cell_text(text)) for key, text in items}
    if len(choices) < len(items):
        raise ValueError("two choices have the same label. Give each its own.")
    return choices


def right_choice(answer: str, choices: dict[str, str]) -> str:
    """The key of the choice that the answer names, by its key or else by its text."""
    if answer in choices:
        return answer
    found = [key for key in choices if key.casefold() == answer.casefold()]
    # A number may count the choices from 0 or from 1, or be a choice's text.
    if not answer.isdigit():
        found = found or [key for key, text in choices.items() if text.strip() == answer]
    if len(found) != 1:
        raise ValueError(
            f"the answer {answer[:80]!r} is not one of the choices {', '.join(choices)}. If it "
            f"counts them from 0, pass --label-names {','.join(choices)}."
        )
    return found[0]


def _fields(value: dict[Any, Any]) -> dict[str, Any]:
    return {name_key(str(name)): field for name, field in value.items()}


def _letter(number: int) -> str:
    return chr(ord("A") + number) if number < 26 else f"#{number + 1}"


def _inline(text: str) -> list[tuple[Any, Any]]:
    """Only the next key in line starts a choice, so "vitamin (D)" may stand in choice A."""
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
