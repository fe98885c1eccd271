"""The table of relations: built in (relations.csv), from the user's file, or made from a name."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import regex

from relgrid.errors import row_error
from relgrid.inputs.formats.layout import Layout, cell_text
from relgrid.inputs.formats.records import read_records

BUILT_IN = Path(__file__).with_name("relations.csv")

_LAYOUT = Layout(
    {
        "name": ("name", "relation"),
        "symmetric": ("symmetric", "symmetry"),
        "forward": ("forward", "template"),
        "backward": ("backward", "reverse", "inverse"),
    },
    required=("name", "forward"),
    remedy="Name the columns name, symmetric, forward and backward.",
)
_DASH = regex.compile(r"[\p{Pd}−]")
_SEPARATOR = regex.compile(r"(?<=[^\W_])-(?=\p{L})|[^\p{L}\p{M}\p{N}\p{S}!*%-]")
_SIGN = regex.compile(r"[\p{S}!*%-]")
_TRUTH = dict.fromkeys(("yes", "y", "true", "1"), True)
_TRUTH |= dict.fromkeys(("no", "n", "false", "0", ""), False)
_PREPOSITIONS = {"of", "in", "at", "on", "by", "to", "for", "from", "with", "as", "near", "than"}
_AUXILIARIES = {"can", "cannot", "may", "had", "did", "will"}


@dataclass(frozen=True)
class Relation:
    name: str
    symmetric: bool
    forward: str
    """The sentence from the head's side, with {head} and {tail} once each."""
    backward: str
    """The sentence from the tail's side."""


def relation_key(name: str) -> str:
    """Return what a name's spellings share: `/r/IsA` is `is_a`, but `A+` is not `A-`."""
    folded = unicodedata.normalize("NFKC", name.strip().removeprefix("/r/")).casefold()
    return _SEPARATOR.sub("", _DASH.sub("-", folded)) or name.strip()


def relation_table(names: Iterable[str] = (), templates: str | None = None) -> list[Relation]:
    """Return the built-in relations, then the user's, then one for each other name."""
    table: dict[str, Relation] = {}
    for path in [BUILT_IN, Path(templates)] if templates else [BUILT_IN]:
        for row, cells, *_ in read_records(path, _LAYOUT):
            text = {role: (cell_text(cells.get(role)) or "").strip() for role in _LAYOUT.names}
            key = relation_key(text["name"])
            try:
                table[key] = _parse(text, table.get(key))
            except ValueError as error:
                raise row_error(path, row, error) from None
    for name in names:
        if relation_key(name) not in table:
            table[relation_key(name)] = _from_name(name)
    return list(table.values())


def _parse(text: dict[str, str], earlier: Relation | None) -> Relation:
    if not text["name"]:
        raise ValueError("the relation has no name. Fill it in.")
    symmetric = _TRUTH.get(text["symmetric"].lower())
    if symmetric is None:
        raise ValueError(f"symmetric is {text['symmetric']!r}. Write yes or no.")
    if earlier and not text["symmetric"]:
        symmetric = earlier.symmetric
    forward = text["forward"]
    backward = text["backward"] or (earlier.backward if earlier else "")
    if symmetric:
        backward = re.sub(
            r"{head}|{tail}", lambda m: "{tail}" if m[0] == "{head}" else "{head}", forward
        )
    for side, template in (("forward", forward), ("backward", backward)):
        if template.count("{head}") != 1 or template.count("{tail}") != 1:
            raise ValueError(
                f"the {side} template is {template!r}. It needs {{head}} and {{tail}} once each."
            )
    return Relation(earlier.name if earlier else text["name"], symmetric, forward, backward)


def _from_name(name: str) -> Relation:
    """Return a relation worded from its name.

    worksFor -> "works for"; capital_of -> "is capital of"; author -> "has the author".
    """
    last = re.split(r"[/#:]", name.strip("/#:"))[-1]
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", last).lower()) or ["link"]
    phrase = " ".join(words)
    if _SIGN.search(relation_key(last)):  # Without its sign, the name might say the opposite.
        phrase = re.sub(r"[\s_{}]+", " ", last).strip()
        return _as_verb(name, phrase)
    is_verb = words[0] in _AUXILIARIES or re.search(r"(?<![su])s$", words[0])
    if not is_verb and words[-1] in _PREPOSITIONS:
        phrase = f"is {phrase}"
    elif not is_verb and not words[0].endswith("ed"):
        forward, backward = (
            f"{{head}} has the {phrase} {{tail}}",
            f"{{tail}} is the {phrase} of {{head}}",
        )
        return Relation(name, False, forward, backward)
    return _as_verb(name, phrase)


def _as_verb(name: str, phrase: str) -> Relation:
    return Relation(
        name, False, f"{{head}} {phrase} {{tail}}", f"{{tail}} is what {{head}} {phrase}"
    )
