"""Labels that are real numbers."""

import math
import re
from collections.abc import Collection

from relgrid.inputs.formats.layout import cell_text

_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?", re.I)
_DECIMAL_COMMA = re.compile(r"[+-]?[0-9]+,[0-9]+")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")


def as_number(typed: str) -> float | None:
    """Return the finite number that a cell holds, with a decimal point or comma."""
    text = typed.strip().replace("−", "-")
    if _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    return number if _NUMBER.fullmatch(text) and math.isfinite(number := float(text)) else None


def doubtful_scores(typed: Collection[str]) -> list[str]:
    """Return those that are no numbers, and 1,234 unless another shows that commas are decimal."""
    either = set(filter(_MAYBE_THOUSANDS.fullmatch, typed))
    if any(_DECIMAL_COMMA.fullmatch(text) and text not in either for text in typed):
        either = set()
    return [text for text in typed if text in either or as_number(text) is None]


def spell_score(typed: str) -> str | None:
    """Return the shortest spelling of a number: 5.000 is "5"."""
    return cell_text(as_number(typed))
