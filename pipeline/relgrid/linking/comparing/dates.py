"""Days, months, years, decades, centuries and times of day."""

import re
from calendar import monthrange
from collections.abc import Callable

from relgrid.linking.comparing.numbers import ORDINAL, TENS, any_of, number_of
from relgrid.linking.comparing.values import DATE, DAY_OF_YEAR, TIME_OF_DAY, YEAR, Interval, Value

_NAMES = "january february march april may june july august september october november december"
MONTHS = {
    spelling: number
    for number, name in enumerate(_NAMES.split(), 1)
    for spelling in (name, name[:3], "sept" if number == 9 else name)
}
_DECADES = {word[:-1] + "ies": number for word, number in TENS.items()}

_MONTH = rf"(?P<month>{any_of(MONTHS)})\b\.?"
_DAY = rf"(?P<day>{ORDINAL}|\d\d?(?![\d:]|[.,]\d{{1,3}}\b))"
_ERA = r"(?-i:B\.?C\.?(?:E\b\.?)?|A\.?D\.?|CE)(?!\w)"
_YEAR = (
    rf"(?P<year>\d{{4}}|\d{{3}}(?! ?[a-z%])|\d{{1,3}}(?= {_ERA}))(?!\d|,\d)(?: ?(?P<era>{_ERA}))?"
)
_AND_YEAR = rf"(?:(?: ?, ?| of | ){_YEAR})?"
_DASH = r" ?[-–—] ?"
_BEFORE_A_MONTH = re.compile(r"(?i)\b(in|of|during|since|until|before|after|from|to|early|late) $")

Reading = tuple[str, list[Interval]]


def read_date(text: str, start: int) -> Value | None:
    """Return the date that begins at this character, unless it is a bare year."""
    for pattern, read in _FORMS:
        if (match := pattern.match(text, start)) and (found := read(match)):
            words = match[0] if match[0].count(".") > 1 else match[0].rstrip(".")
            name = re.sub("(?i)-(?=century)", " ", words)
            name = f"the {name}" if read in (_decade, _century) else name
            return Value(start, start + len(words), name, found[0], tuple(found[1]))
    return None


def years(first: int, last: int) -> Interval:
    return first * YEAR, (last + 1) * YEAR - 1


def _day(year: int | None, month: int, day: int) -> list[Interval]:
    """Return the day's interval, or none if the calendar lacks it."""
    if not (1 <= month <= 12 and 1 <= day <= monthrange(abs(year or 2000), month)[1]):
        return []
    number = (year or 0) * YEAR + (month - 1) * 31 + day - 1
    return [(number, number)]


def _signed(match: re.Match[str], year: int) -> int:
    return -year if (match["era"] or "").startswith("B") else year


def _named_month(match: re.Match[str]) -> Reading | None:
    parts = match.groupdict()
    month = MONTHS[parts["month"].lower()]
    year = _signed(match, int(parts["year"])) if parts["year"] else None
    dimension = DAY_OF_YEAR if year is None else DATE
    if year is None and parts["month"].islower() and parts["month"] in ("may", "march", "mar"):
        return None
    if parts.get("day"):
        ends = [_day(year, month, int(number_of(d))) for d in (parts["day"], parts["last"]) if d]
        return dimension, [(ends[0][0][0], ends[-1][0][1])] if all(ends) else []
    if year is None:
        before, after = match.string[: match.start()][-8:], match.string[match.end() :][:2]
        is_name = after[:1] == " " and after[1:].isupper() and not match[0].endswith(".")
        if is_name or not _BEFORE_A_MONTH.search(before):
            return None
    first = _day(year, month, 1)[0][0]
    return dimension, [(first, first + 30)]


def _year_first(match: re.Match[str]) -> Reading:
    return DATE, _day(int(match[1]), int(match[3]), int(match[4]))


def _year_last(match: re.Match[str]) -> Reading:
    a, b, year = int(match[1]), int(match[3]), int(match[4])
    possible = [year] if len(match[4]) == 4 else [1900 + year, 2000 + year]
    return DATE, sorted({day for y in possible for day in _day(y, a, b) + _day(y, b, a)})


def _era(match: re.Match[str]) -> Reading:
    year = _signed(match, int(match["year"]))
    return DATE, [years(year, year)]


def _decade(match: re.Match[str]) -> Reading | None:
    if match["word"] or len(match["digits"]) == 2:
        before = match.string[: match.start()][-12:].lower()
        if not re.search(r"\bthe (early |mid[- ]|late )?['’]?$", before):
            return None
        tens = _DECADES[match["word"].lower()] if match["word"] else int(match["digits"])
        firsts = [1900 + tens, *([2000 + tens] if tens <= 20 else [])]
        return DATE, [years(first, first + 9) for first in firsts]
    first = int(match["digits"])
    lengths = [10] if first % 100 else [10, 100] if first == 2000 else [100]
    return DATE, [years(first, first + length - 1) for length in lengths]


def _century(match: re.Match[str]) -> Reading:
    """Return both conventions: people disagree on the century of the year 1900."""
    if re.search(r"Century [A-Z][a-z]", match.string[match.start() : match.end() + 3]):
        return DATE, []
    last = 100 * int(number_of(match["number"]))
    bounds = [
        sorted(_signed(match, year - shift) for year in (last - 99, last)) for shift in (0, 1)
    ]
    return DATE, [years(*pair) for pair in bounds]


def _time(match: re.Match[str]) -> Reading:
    minutes = (int(match[1]) % 12 + (12 if match[3] in "pP" else 0)) * 60 + int(match[2] or 0)
    return TIME_OF_DAY, [(minutes, minutes)]


_PATTERNS: list[tuple[str, Callable[[re.Match[str]], Reading | None]]] = [
    (r"(\d{4})([-/.])(\d\d?)\2(\d\d?)(?!\d)", _year_first),
    (r"(\d\d?)([-/]|\.(?=\d\d?\.\d{4}))(\d\d?)\2(\d{4}|\d\d)\b", _year_last),
    (rf"{_DAY}(?:{_DASH}(?P<last>\d\d?))?(?: of)? {_MONTH}{_AND_YEAR}", _named_month),
    (
        rf"{_MONTH} (?:the )?{_DAY}(?:{_DASH}(?P<last>\d\d?)\b(?! {any_of(MONTHS)}))?{_AND_YEAR}",
        _named_month,
    ),
    (rf"{_MONTH}{_AND_YEAR}", _named_month),
    (rf"(?P<number>{ORDINAL})[- ]century\b(?: (?P<era>{_ERA}))?", _century),
    (rf"(?:(?P<digits>(?:1\d|20)?\d0)['’]?s|(?P<word>{any_of(_DECADES)}))\b", _decade),
    (rf"(?P<year>\d{{1,4}}) ?(?P<era>{_ERA})", _era),
    (rf"(?P<era>(?=A){_ERA}) (?P<year>\d{{1,4}})\b", _era),
    (r"(1[0-2]|0?\d)(?::([0-5]\d))? ?([ap])(?:m\b|\.m\.)", _time),
]
_FORMS = [(re.compile(pattern, re.I | re.A), read) for pattern, read in _PATTERNS]
