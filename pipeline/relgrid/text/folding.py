"""Each language's one spelling of a word, for the terms of sources and the words of texts alike."""

import unicodedata
from functools import cache

import regex

from relgrid.text.languages import ENGLISH, prefix, split_term
from relgrid.text.profiles import profile
from relgrid.text.terms import fold

_DOTLESS_I = str.maketrans({"I": "ı", "İ": "i"})
_CYRILLIC = str.maketrans(
    dict(zip("абвгдђежзијклмнопрстћуфхцчш", "abvgdđežzijklmnoprstćufhcčš", strict=True))
    | {"љ": "lj", "њ": "nj", "џ": "dž"}
)
_PERSIAN = str.maketrans("يىك", "ییک")
_LETTERS = {
    "ro": str.maketrans("şţ", "șț"),
    "tr": str.maketrans("șț", "şţ"),
    "fa": _PERSIAN,
    "ur": _PERSIAN,
} | dict.fromkeys(("sh", "sr", "hr", "bs"), _CYRILLIC)
"""Letters that writers put in the place of others."""
_VOWEL_POINTS = regex.compile(r"[\p{Mn}\u0640]")
_OPTIONAL_MARKS = {
    "Arab": _VOWEL_POINTS,
    "Hebr": _VOWEL_POINTS,
    "Cyrl": regex.compile(r"[\u0300\u0301]"),
}
"""By script: the marks that dictionaries write, and most texts leave out."""


def fold_in(language: str, text: str) -> str:
    """Return `fold(text)` with the language's own rules of case, and without optional marks."""
    if language == ENGLISH:
        return fold(text)
    if language in ("tr", "az", "kk", "crh"):
        text = unicodedata.normalize("NFC", text).translate(_DOTLESS_I).replace("i\u0307", "i")
    folded = fold(text).translate(_LETTERS.get(language, {}))
    marks = _marks_of(language)
    return (marks and marks.sub("", folded)) or folded


def fold_term(term: str) -> str:
    language, words = split_term(term)
    return prefix(language) + fold_in(language, words)


@cache
def _marks_of(language: str) -> regex.Pattern[str] | None:
    return _OPTIONAL_MARKS.get(profile(language).scripts[-1])
