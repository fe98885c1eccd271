"""Counts, ranks, bare years, money and quantities with units."""

import re
from dataclasses import replace

from relgrid.linking.comparing.dates import years
from relgrid.linking.comparing.numbers import NUMBER, ORDINAL, number_of
from relgrid.linking.comparing.units import CURRENCY, UNIT, Unit, unit_of
from relgrid.linking.comparing.values import COUNT, DATE, RANK, Value
from relgrid.linking.stopwords import FUNCTION_WORDS, KEPT_OPPOSITES
from relgrid.verbalize.usage import usage

_SHORT_SCALES = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9, "tn": 1e12}
_AMOUNT = re.compile(
    rf"(?P<sign>[-−]|(?i:minus ))?(?:(?P<currency>{CURRENCY}) ?)?"
    rf"(?P<number>{NUMBER}|(?i:(?:half )?an?(?= ))(?= {UNIT}))"
    r"(?P<scale>(?(currency)(?i: ?(?:k|mn?|bn?|tn))|(?:[kKM]| ?bn))\b)?"
    rf"(?:[- ]?(?P<unit>{UNIT})(?P<per> ?/ ?[^\W\d]\w*)?(?P<half> and a half\b)?)?"
    r"(?![^\W_]|[.,:/]\d)"
)
_ORDINAL = re.compile(ORDINAL)
_CLOCK = re.compile(r"(?:(\d\d?) ?: ?)?(\d{1,3}) ?: ?([0-5]\d)\b(?: min(?:ute)?s?\b)?")
_NEXT_PART = re.compile(r",? (?:and )?")
_FOLLOWING = re.compile(r"[- ]([^\W\d_]+)")
_LAST_WORD = re.compile(r"(?<![^\W_])([^\W_]++)(?:-|\.? ?#| )$")

_OF_LENGTH = re.compile(r"(?i)\b(length|duration|run(ning)? ?time|long|lasts?|lasted)\b[^.]*$")
_OF_MONEY = re.compile(r"(?i)\b(costs?|pa(id|ys?)|price[ds]?|worth|earn\w*|spen[dt]|budget)\b")
_OF_AGE = re.compile(r"(?i)\bage[ds]?(?: of| is|:)? $")
_OLD = re.compile(r"[- ]old\b| of age\b")
_OF_TIME = re.compile(
    r"(?i)(\b(in|since|until|till|before|after|during|year|circa|c\.|the|early|late|prior to"
    r"|earlier than|later than) |\( ?)$"
)
_OF_COUNT = re.compile(
    r"(?i)\b(number|no\. of|population|capacity|total|count|enrollment|staff|score[ds]?"
    r"|(?<!year)(?<!date)s (is|are|was|were)|than|least|most|over|under|nearly|only)\b[^.\d]*$"
)
_LABELS = frozenset(
    {"route", "flight", "chapter", "page", "room", "version", "type", "model", "figure", "section"}
)
_BEFORE_A_PRONOUN = frozenset({"the", "no", "this", "that", "which", "each", "every", "any", "a"})
_PEOPLE = frozenset({"people", "persons", "children", "men", "women", "police", "staff"})
_PLURALS = _PEOPLE | {"sheep", "fish", "deer", "cattle", "mice", "geese", "teeth", "aircraft"}
_TOPIC_OF_PEOPLE = 18
_NEAR = 60


def read_amount(text: str, start: int) -> Value | None:
    """Return the amount that begins at this character. Digits in a name have no readings."""
    before = text[max(0, start - _NEAR) : start]
    if match := _CLOCK.match(text, start):
        seconds = int(match[1] or 0) * 3600 + int(match[2]) * 60 + int(match[3])
        readings = ((seconds, seconds),) if _OF_LENGTH.search(before) else ()
        return Value(start, match.end(), match[0].replace(" : ", ":"), "duration", readings)
    if match := _ORDINAL.match(text, start):
        return _rank(match, before)
    if not (match := _AMOUNT.match(text, start)):
        return None
    if unit := _unit(match, before):
        return _quantity(match, unit, before)
    if match["number"].lower() in ("a", "an", "half a", "half an"):
        return None
    return _bare(match, before)


def _size(match: re.Match[str]) -> float:
    words = match["number"].lower()
    number = 1 if words in ("a", "an") else number_of(words)
    number *= _SHORT_SCALES.get((match["scale"] or "").strip().lower(), 1)
    return (number + (0.5 if match["half"] else 0)) * (-1 if match["sign"] else 1)


def _unit(match: re.Match[str], before: str, follows_feet: bool = False) -> Unit | None:
    name, after = match["unit"] or "", match.string[match.end() : match.end() + 3]
    if match["currency"]:
        named = unit_of(name) if name and match["currency"] == "$" else None
        return named if named and named.dimension.isupper() else unit_of(match["currency"])
    if not name or (name == "in" and not follows_feet and re.match(r" [^(x×]", after)):
        return None
    if match["number"].lower().endswith(("a", "an")):
        is_rate = re.search(r"(\d\S*( \w+)?|once|twice|times|miles) $", before)
        if is_rate or len(name) < 3 or name.lower() in ("second", "stone", "foot", "yard", "knot"):
            return None
    if name.lower().startswith("pound") and _OF_MONEY.search(before):
        return unit_of("£")
    return unit_of(name)


def _quantity(match: re.Match[str], unit: Unit, before: str) -> Value:
    text, start, end = match.string, match.start(), match.end()
    if match["currency"] and match["unit"] and unit_of(match["unit"]).dimension != unit.dimension:
        end = max(match.end("number"), match.end("scale"))
    size, smallest = (_size(match) - unit.zero) * unit.size, unit
    while (gap := _NEXT_PART.match(text, end)) and (part := _AMOUNT.match(text, gap.end())):
        smaller = _unit(part, "", follows_feet=smallest == unit_of("ft"))
        if not smaller or smaller.dimension != unit.dimension:
            break
        if not 0 < _size(part) * smaller.size < smallest.size or smaller == smallest:
            break
        size, smallest, end = size + _size(part) * smaller.size, smaller, part.end()
    dimension = unit.dimension + (match["per"] or "").replace(" ", "")
    is_age = dimension == "duration" and (_OLD.match(text, end) or _OF_AGE.search(before))
    is_name = text[start].isdigit() and (match["unit"] or "") in ("Cent", "Degrees")
    readings = () if is_name else ((size, size),)
    words = text[start:end]
    return Value(start, end, words, "age" if is_age else dimension, readings, unit.slack)


def _bare(match: re.Match[str], before: str) -> Value:
    text, start = match.string, match.start()
    end = max(match.end("number"), match.end("scale"))
    words, size = text[start:end], _size(match)
    value = Value(start, end, words, COUNT, ((size, size),))
    if _OF_AGE.search(before):
        year = unit_of("year")
        return replace(
            value, dimension="age", readings=((size * year.size,) * 2,), slack=year.slack
        )
    if _is_in_a_name(words, before) or (words.lower() == "one" and _is_pronoun(text, end, before)):
        return replace(value, readings=())
    noun, is_plural = _counted(text, end, is_one=size == 1)
    if words.isdigit() and _is_year(size, before, is_plural):
        return replace(value, dimension=DATE, readings=(years(int(size), int(size)),))
    word = _FOLLOWING.match(text, noun - 1) if noun > 0 else None
    return replace(value, noun=noun, counts_people=bool(word and _is_person(word[1].lower())))


def _is_person(word: str) -> bool:
    found = usage(word.removesuffix("s"))
    return word in _PEOPLE or bool(found and found.topic == _TOPIC_OF_PEOPLE)


def _rank(match: re.Match[str], before: str) -> Value:
    text, (start, end) = match.string, match.span()
    following = _FOLLOWING.match(text, end)
    is_name = _is_in_a_name(match[0], before) or (following and following[1].istitle())
    is_fraction = following and following[1] == "of" and before.endswith(("a ", "one ", "one-"))
    is_unit = match[0] == "second" and before.endswith(("per ", "every "))
    readings = () if is_name or is_fraction or is_unit else ((number_of(match[0]),) * 2,)
    return Value(start, end, match[0], RANK, readings, noun=_counted(text, end, is_one=True)[0])


def _is_year(number: float, before: str, counts_a_plural: bool) -> bool:
    if 100 <= number < 1000:
        return not counts_a_plural and before.lower().endswith((" in ", "year "))
    if not 1000 <= number <= 2100:
        return False
    return bool(_OF_TIME.search(before)) or not (counts_a_plural or _OF_COUNT.search(before))


def _is_in_a_name(number: str, before: str) -> bool:
    """Return whether a number belongs to a name, as in "Boeing 747" or "Formula One"."""
    if not (match := _LAST_WORD.search(before)):
        return before.endswith(("#", "No. ", " '", " ’"))
    word = match[1].lower()
    if number[0].isalpha():
        return number.istitle() and not _is_verb(word)
    if not number.replace(".", "").isalnum():
        return False
    if word in _LABELS or "#" in match[0]:
        return True
    if word in FUNCTION_WORDS or word in KEPT_OPPOSITES or word in ("since", "circa", "year"):
        return False
    return match[1] != word and not _is_verb(word)


def _is_verb(word: str) -> bool:
    """Return whether a word is mostly a verb or an adverb, which may have a capital in a title."""
    found = usage(word) or usage(word.removesuffix("s"))
    return word.endswith("ed") or word == "born" or bool(found and found.parts[0] in "vr")


def _is_pronoun(text: str, end: int, before: str) -> bool:
    last, following = _LAST_WORD.search(before), _FOLLOWING.match(text, end)
    return bool(
        (last and last[1].lower() in _BEFORE_A_PRONOUN)
        or (following and following[1] in FUNCTION_WORDS | {"another"})
    )


def _counted(text: str, end: int, is_one: bool) -> tuple[int, bool]:
    """Return where the noun after a number starts, or -1, and whether it is a plural."""
    noun = -1
    for _ in range(4):
        match = _FOLLOWING.match(text, end)
        if not match or (word := match[1].lower()) in FUNCTION_WORDS or word in KEPT_OPPOSITES:
            break
        if word in _PLURALS or re.search(r"[^sui]s$", word):
            return (noun, False) if is_one and noun >= 0 else (match.start(1), True)
        found = usage(word)
        if found and "n" in found.parts[:2] and found.parts[0] in "nv" and word[-3:] != "ing":
            noun = match.start(1)
        end = match.end()
    return noun, False
