"""One spelling for each label."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from relgrid.records.layout import cell_text

NLI = ("entailment", "neutral", "contradiction")
_WORDS = {name: name for name in NLI}
_WORDS |= {"entails": NLI[0], "entailed": NLI[0], "contradicts": NLI[2], "contradictory": NLI[2]}
_LETTERS = {name[0]: name for name in NLI}


def read_label(value: Any, names: Sequence[str]) -> str | None:
    """As typed, or by the names given for 0, 1, 2... SNLI's "-" is no label."""
    if isinstance(value, list | dict):
        raise ValueError("the label is not one value. Name another column with --label-column.")
    text = (cell_text(value) or "").strip()
    if names and (number := re.fullmatch(r"(-?\d+)(?:\.0*)?", text)):
        if not -1 <= int(number[1]) < len(names):
            raise ValueError(
                f"the label is {text}, and --label-names has {len(names)} names. Add one."
            )
        return [*names, None][int(number[1])]
    return None if text in ("", "-") else text


def spell_labels(typed: Collection[str]) -> dict[str, str]:
    """For each label as typed, its name. N is neutral beside E and C, but not beside Y."""
    spellings: dict[str, list[str]] = {}
    for label in typed:
        spellings.setdefault(label.casefold(), []).append(label)
    known = _WORDS | _LETTERS if spellings.keys() <= (_WORDS | _LETTERS).keys() else _WORDS
    return {
        label: known.get(folded, folded if len(labels) > 1 else label)
        for folded, labels in spellings.items()
        for label in labels
    }


def in_order(labels: Collection[str]) -> list[str]:
    """The order of the manifest, which numbers the labels. NLI's three keep their numbers."""
    if labels and set(labels) <= set(NLI):
        return list(NLI)
    return sorted(set(labels), key=lambda label: (len(label) * label.isdigit(), label))
