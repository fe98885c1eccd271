"""Labels that are real numbers."""

import math
import re

from relgrid.inputs.formats.layout import cell_text

_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?", re.I)
_DECIMAL_COMMA = re.compile(r"[+-]?(?:0,[0-9]+|[0-9]+,(?:[0-9]{1,2}|[0-9]{4,}))")
"""1,234 is left out: it may be either number."""


def as_number(typed: str) -> float | None:
    """Return the finite number that a cell holds, with a decimal point or comma."""
    text = typed.strip().replace("−", "-")
    if _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    return number if _NUMBER.fullmatch(text) and math.isfinite(number := float(text)) else None


def spell_score(typed: str) -> str | None:
    """Return the shortest spelling of a number: 5.000 is "5", and 4,750 is none."""
    return cell_text(as_number(typed))
