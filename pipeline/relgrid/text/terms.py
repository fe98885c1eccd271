"""How words are spelled as the terms of a graph."""

import unicodedata

import regex

ARTICLES = frozenset({"a", "an", "the"})
_LETTERED = frozenset(
    [
        "vitamin",
        "hepatitis",
        "influenza",
        "hemophilia",
        "haemophilia",
        "type",
        "group",
        "class",
        "grade",
        "category",
        "series",
        "serie",
        "section",
        "protein",
        "immunoglobulin",
        "coenzyme",
        "cyclin",
        "cyclosporin",
        "toxin",
        "factor",
    ]
)
"""Nouns whose kinds are named by letters."""
_THOUSANDS = regex.compile(r"(?<=\d),(?=\d{3})")
_RESPELL = str.maketrans({"’": "'", "\xad": None} | dict.fromkeys("_-‐‑", " "))


def fold(text: str) -> str:
    """Return one spelling for every letter case, Unicode form, and kind of space or hyphen."""
    if text.isascii() and text.isalnum():
        return text.lower()
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(_THOUSANDS.sub("", text).translate(_RESPELL).split())


def as_term(text: str) -> str:
    """Spell text as ConceptNet does: folded, without articles or a leading "to".

    A last word always stays, and so does the letter in "vitamin A deficiency".
    """
    words = fold(text).split()
    letters = _letter_places(text, words) if "a" in words else ()
    kept = [word for n, word in enumerate(words[:-1]) if word not in ARTICLES or n in letters]
    return " ".join(kept[kept[:1] == ["to"] :] + words[-1:])


def _letter_places(text: str, words: list[str]) -> set[int]:
    """Return where, after the first word, "a" is the letter A and no article."""
    typed = text.translate(_RESPELL).split()
    case_tells = len(typed) == len(words) and not (text.isupper() or text.istitle())
    return {
        n
        for n in range(1, len(words))
        if words[n] == "a" and (words[n - 1] in _LETTERED or (case_tells and typed[n] == "A"))
    }


def without_accents(word: str) -> str:
    decomposed = unicodedata.normalize("NFD", word)
    return unicodedata.normalize("NFC", regex.sub(r"[\u0300-\u036f]", "", decomposed))
