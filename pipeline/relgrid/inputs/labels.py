"""One spelling for each label."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any

from relgrid.bundle.labels import NLI, NLI_WORDS, NUMBER, label_key
from relgrid.inputs.formats.layout import cell_text

_WIDE = re.compile(r"[\uff01-\uff5e\xa0]")
_UNSEEN = re.compile(r"\x1b\[[0-9;]*m|[\x00\u200b\u2060\ufeff]")
_LETTERS = {name[0]: name for name in NLI}


def read_label(value: Any, names: Sequence[str]) -> str | None:
    """Return a label as typed, or by the names given for 0, 1, 2... SNLI's "-" is no label."""
    if isinstance(value, list | dict):
        raise ValueError("the label is not one value. Name another column with --label-column.")
    text = tidy_label(cell_text(value) or "")
    if names and (number := re.fullmatch(r"(-?\d+)(?:\.0*)?", text)):
        if not -1 <= int(number[1]) < len(names):
            raise ValueError(
                f"the label is {text}, and --label-names has {len(names)} names. Add one."
            )
        return [*names, None][int(number[1])]
    return None if text in ("", "-") else text


def tidy_label(label: str) -> str:
    """Return the label without what cannot be seen: wide forms, split accents, control codes."""
    if label.isascii() and label.isprintable():
        return label.strip()
    narrow = _WIDE.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), label)
    return _UNSEEN.sub("", unicodedata.normalize("NFC", narrow)).strip()


def same_label(first: str, second: str) -> bool:
    return len({_LETTERS.get(key, key) for key in map(label_key, (first, second))}) == 1


def spell_labels(typed: Collection[str], known: Collection[str] = ()) -> dict[str, str]:
    """Return the name of each label as typed. N is neutral beside E and C, but not beside Y."""
    spellings: dict[str, list[str]] = {}
    for label in typed:
        spellings.setdefault(label_key(label), []).append(label)
    names = {label_key(label): label for label in known} | NLI_WORDS
    if spellings.keys() | set(map(label_key, known)) <= (NLI_WORDS | _LETTERS).keys():
        names |= _LETTERS
    return {
        label: names.get(key) or _common_spelling(key, labels)
        for key, labels in spellings.items()
        for label in labels
    }


def _common_spelling(key: str, labels: Sequence[str]) -> str:
    if NUMBER.fullmatch(key):
        return labels[0] if len(labels) == 1 and labels[0].isdigit() else key
    return labels[0] if len(labels) == 1 else min(label.casefold() for label in labels)


def in_order(labels: Collection[str]) -> list[str]:
    """Return the labels in the manifest's order, which numbers them. NLI's three keep theirs."""
    if labels and set(labels) <= set(NLI):
        return list(NLI)
    return sorted(set(labels), key=lambda label: (len(label) * label.isdigit(), label))
