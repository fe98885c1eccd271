"""Find the numbers, dates and quantities of an English text."""

import re
from dataclasses import replace

from relgrid.linking.comparing.amounts import read_amount
from relgrid.linking.comparing.dates import MONTHS, read_date, years
from relgrid.linking.comparing.numbers import NUMBER_WORDS, TENS, number_of
from relgrid.linking.comparing.units import CURRENCY
from relgrid.linking.comparing.values import COUNT, DATE, DAY_OF_YEAR, RANK, YEAR, Value

_OPENERS = frozenset(
    {
        *NUMBER_WORDS,
        *MONTHS,
        *(word[:-1] + "ies" for word in TENS),
        "a",
        "an",
        "half",
        "minus",
        "ad",
    }
)
_START = re.compile(rf"(?<![\w$])(?:(?<![^\s(])[-−])?(?:{CURRENCY} ?)?\.?\d|([^\W\d_]+)")
_JOINED_TO_A_NAME = re.compile(r"[^\W\d][-‑/+]|\d[.,/]")
_NUMBER_WITHOUT_SCALE = re.compile(r"\d[\d,]*(?:\.\d+)?|^[a-z]+\b(?!\$)")
_UP_TO = re.compile(r" ?[-–—] ?| (?:to|until|through) ")
_SHORT_YEAR = re.compile(r" ?[-–—/] ?(\d\d)\b(?![-/]\d| [A-Z])")
# These keep a text's length. The last two would match "i" and "s" in a pattern that ignores case.
_PLAIN = str.maketrans(dict.fromkeys("\xa0\u2009\u202f\t", " ") | dict.fromkeys("İıſ", "x"))


def read_values(text: str) -> list[Value]:
    """Return the text's values in order. A range is one value."""
    text = text if text.isascii() else text.translate(_PLAIN)
    values: list[Value] = []
    end = 0
    for match in _START.finditer(text):
        start = match.start()
        if start < end or (match[1] and match[1].lower() not in _OPENERS):
            continue
        is_joined = start > end + 1 and _JOINED_TO_A_NAME.match(text, max(0, start - 2), start)
        if is_joined and not text.endswith(("mid-", "Mid-"), 0, start):
            continue
        if not (value := read_date(text, start) or read_amount(text, start)):
            continue
        value = _with_short_year(text, value)
        if values and (joined := _range(text, values[-1], value)):
            values[-1] = joined
        else:
            values.append(value)
        end = value.end
    return [_named(value) for value in values if value.readings]


def _named(value: Value) -> Value:
    """Return the value without the capital that only the start of a sentence gave it."""
    first = re.split("[- ]", value.text)[0].lower()
    if first in _OPENERS and first not in MONTHS and first != "ad":
        return replace(value, text=value.text[0].lower() + value.text[1:])
    return value


def _with_short_year(text: str, value: Value) -> Value:
    """Return "1992-93" as one value."""
    is_year = value.dimension == DATE and value.readings and value.text.isdigit()
    if is_year and (match := _SHORT_YEAR.match(text, value.end)):
        first = int(value.text)
        last = first + (int(match[1]) - first) % 100
        readings = (years(first, last),) if last - first < 80 else value.readings
        return Value(value.start, match.end(), text[value.start : match.end()], DATE, readings)
    return value


def _range(text: str, first: Value, last: Value) -> Value | None:
    """Return two values as one, if they are the ends of a range."""
    gap, before = text[first.end : last.start], text[max(0, first.start - 40) : first.start].lower()
    is_between = gap == " and " and before.endswith("between ")
    if not ((is_between or _UP_TO.fullmatch(gap)) and first.readings and last.readings):
        return None
    low, high = min(first.readings)[0], max(last.readings)[1]
    is_money = first.dimension.isupper() and last.dimension in (COUNT, first.dimension)
    if first.dimension == DAY_OF_YEAR and last.dimension == DATE:
        low += (high - low) // YEAR * YEAR
    elif is_money or (first.dimension == COUNT and last.dimension not in (DATE, DAY_OF_YEAR, RANK)):
        # The first end borrows the unit and the scale of the last, as in "5 to 10 million".
        lead = _NUMBER_WITHOUT_SCALE.search(last.text)
        number = number_of(lead[0]) if lead else 0
        if number > max(low, 0):
            low *= high / number
        elif not (is_money or last.dimension == COUNT):
            return None
        last = replace(last, dimension=first.dimension) if is_money else last
    elif first.dimension != last.dimension:
        return None
    is_change = last.dimension != DATE and gap == " to " and before.endswith("from ")
    if low >= high or (is_change and "rang" not in before):
        return None
    words = f"{first.text}{gap if len(gap) == 1 else ' to '}{last.text}"
    return replace(last, start=first.start, text=words, readings=((low, high),))
