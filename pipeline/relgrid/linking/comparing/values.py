"""A number, date or quantity of a text, and how two of them relate."""

from dataclasses import dataclass
from math import isclose

DATE, DAY_OF_YEAR, TIME_OF_DAY = "date", "day of the year", "time of day"
TIMES = (DATE, DAY_OF_YEAR, TIME_OF_DAY)
COUNT, RANK = "count", "rank"
YEAR = 372
"""Dates are counted in days, with 31 to each month."""

Interval = tuple[float, float]
Comparison = tuple[str, bool]
"""A relation, and whether the first value is its head."""


@dataclass(frozen=True, slots=True)
class Value:
    start: int
    end: int
    """Characters."""
    text: str
    """As a sentence names it."""
    dimension: str
    """Such as length or USD. Values of different dimensions are not compared."""
    readings: tuple[Interval, ...]
    """Its least and its greatest, in each way that it can be read."""
    slack: float = 0
    """The share by which its unit varies, as a month does."""
    noun: int = -1
    """The first character of the word that it counts."""
    counts_people: bool = False


def compare(first: Value, second: Value) -> Comparison | None:
    """Return the relation that holds however the two values are read, if there is one."""
    if {first.dimension, second.dimension} == {DATE, DAY_OF_YEAR}:
        return _within_the_year(first, second)
    if first.dimension != second.dimension:
        return None
    is_time = first.dimension in TIMES
    slack = 0 if first.slack and second.slack else first.slack + second.slack
    if first.readings == second.readings and first.text[0].isalpha() and not slack:
        return "Equals", True
    found = {_relate(a, b, is_time, slack) for a in first.readings for b in second.readings}
    return found.pop() if len(found) == 1 else None


def _relate(a: Interval, b: Interval, is_time: bool, slack: float) -> Comparison | None:
    if all(isclose(x, y, rel_tol=1e-13, abs_tol=1e-12) for x, y in zip(a, b, strict=True)):
        return None if slack else ("Equals", True)
    for inner, outer, is_first in ((a, b, True), (b, a, False)):
        if inner[1] * (1 + slack) < outer[0]:
            return "Before" if is_time else "LessThan", is_first
        if outer[0] <= inner[0] and inner[1] <= outer[1]:
            return "During", is_first
    return None


def _within_the_year(first: Value, second: Value) -> Comparison | None:
    """Return During for "4 May 1990" and "May". Without a year, neither is before the other."""
    date, days = (first, second) if first.dimension == DATE else (second, first)
    ((start, end),) = days.readings
    is_inside = all(
        high - low < 31 and start <= low % YEAR <= high % YEAR <= end for low, high in date.readings
    )
    return ("During", date is first) if is_inside else None
