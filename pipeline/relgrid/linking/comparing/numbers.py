"""Numbers in digits and in English words."""

import re
from collections.abc import Iterable
from itertools import groupby

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_IRREGULAR = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth",
    "nine": "ninth", "twelve": "twelfth",
}  # fmt: skip

ONES = {word: number for number, word in enumerate(_SMALL.split())}
TENS = {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
SCALES = {
    "dozen": 12, "hundred": 100, "thousand": 10**3, "lakh": 10**5, "million": 10**6,
    "crore": 10**7, "billion": 10**9, "trillion": 10**12,
}  # fmt: skip
_CARDINALS = ONES | TENS
_ORDINALS = {
    _IRREGULAR.get(word, re.sub("y$", "ie", word) + "th"): number
    for word, number in _CARDINALS.items()
}


def any_of(words: Iterable[str]) -> str:
    """Return a pattern for the longest of these words, which tries each common prefix once."""
    branches = [
        re.escape(letter) + any_of(word[1:] for word in group) if letter else ""
        for letter, group in groupby(sorted(words, reverse=True), lambda word: word[:1])
    ]
    pattern = "|".join(branches)
    return pattern and f"(?:{pattern})"


_DIGIT_WORD = any_of(list(ONES)[1:10])
_TO_99 = rf"(?:{any_of(TENS)}(?:[- ]{_DIGIT_WORD}\b)?|{any_of(ONES)})\b"
_SCALE = rf"{any_of(SCALES)}\b"
_DIGITS = r"(?:\d{1,3}(?:,\d{2,3}){0,6},\d{3}(?!\d)|\d{1,15})(?:\.\d{1,15})?|\.\d{1,15}"
_HALF = r"(?: and a half\b)"

NUMBER = (
    rf"(?i:(?:\d{{1,3}} )?\d/[1-9]\d?(?![\d/])|(?:{_DIGITS}){_HALF}?(?:[- ]?{_SCALE}){{0,2}}"
    rf"|(?:{_TO_99}{_HALF}?|(?:half )?a(?= {_SCALE}))"
    rf"(?:[- ]{_SCALE}(?:(?: and)? {_TO_99}(?![- ]?(?:hundred) and))?){{0,6}})"
)
ORDINAL = rf"(?i:\d{{1,6}}(?:st|nd|rd|th)|(?:{any_of(TENS)}[- ])?{any_of(_ORDINALS)})\b"
NUMBER_WORDS = frozenset(_CARDINALS | _ORDINALS | SCALES)


def number_of(text: str) -> float:
    """Return the value of what NUMBER or ORDINAL matched."""
    total, group, largest = 0.0, 0.0, 0
    text = text.lower().replace(",", "")
    for word in re.findall(r"[\d./]+|[a-z]+", text):
        if "/" in word:
            group += int(word.split("/")[0]) / int(word.split("/")[1])
        elif not word.isalpha():
            group += float(word)
        elif word in SCALES and SCALES[word] < 1000:
            group = (group or 1) * SCALES[word]
        elif word in SCALES:
            scale = SCALES[word]
            total = (total + group or 1) * scale if scale > largest else total + group * scale
            group, largest = 0, max(largest, scale)
        else:
            group += 0.5 if word == "half" else _CARDINALS.get(word) or _ORDINALS.get(word, 0)
    return total + group


def is_numeral(term: str) -> bool:
    """Return whether a folded term is nothing but a number, such as "3", "third" or "forty two"."""
    return all(
        word in NUMBER_WORDS or re.fullmatch(r"[\d.]+(st|nd|rd|th|s)?|[clx]*(i[xv]|v?i{0,3})", word)
        for word in term.split()
    )
