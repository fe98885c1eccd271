"""Bounds such as "over 5 million" and "before 1984", and whether a value is within one."""

import re
from typing import NamedTuple

from relgrid.linking.comparing.values import RANK, TIMES, Comparison, Value


def _pattern(above: str, below: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?P<no>not? )?(?:(?P<above>{above})|{below}) $", re.IGNORECASE)


_MORE = "more|greater|higher|larger|bigger|longer|taller|wider|heavier|older"
_LESS = "less|fewer|lower|smaller|shorter|narrower|lighter|younger"
_OF_AMOUNTS = _pattern(
    f"(?:{_MORE}) than|over|above|in excess of|exceed(?:s|ed|ing)?|at least",
    f"(?:{_LESS}) than|under|below|at most",
)
_OF_TIMES = _pattern(
    "(?:after|later than)(?: the year)?", "(?:before|prior to|earlier than)(?: the year)?"
)
_LONGEST_WORDS = 32
_WORDS = {
    # (of a time, above, inclusive)
    (False, True, False): "over",
    (False, False, False): "under",
    (False, True, True): "at least",
    (False, False, True): "at most",
    (True, True, False): "after",
    (True, False, False): "before",
    (True, True, True): "no earlier than",
    (True, False, True): "no later than",
}


class Bound(NamedTuple):
    start: int
    """The first character of its words."""
    value: Value
    above: bool
    inclusive: bool

    def __str__(self) -> str:
        words = _WORDS[self.value.dimension in TIMES, self.above, self.inclusive]
        return f"{words} {self.value.text}"

    def relation(self, comparison: Comparison) -> str | None:
        """Return where a value stands that compares like this with the bound's, if that is sure."""
        relation, is_head = comparison
        if relation in ("LessThan", "Before"):
            is_within = is_head != self.above
        elif relation == "During" and not is_head:
            return None  # It reaches to both sides.
        elif self.value.dimension == "duration" and self.above and not self.inclusive:
            return None  # "Over two days" can mean during them.
        else:
            is_within = self.inclusive
        return "WithinBound" if is_within else "OutsideBound"


def read_bound(text: str, value: Value) -> Bound | None:
    """Return the bound that the words before a value make of it.

    A rank has none, since a higher rank has a lower number.
    """
    pattern = _OF_TIMES if value.dimension in TIMES else _OF_AMOUNTS
    match = pattern.search(text, max(0, value.start - _LONGEST_WORDS), value.start)
    if not match or value.dimension == RANK:
        return None
    is_negated = bool(match["no"])
    is_inclusive = match[0].lower().endswith(("least ", "most "))
    above = bool(match["above"]) != is_negated
    return Bound(match.start(), value, above, is_inclusive != is_negated)
