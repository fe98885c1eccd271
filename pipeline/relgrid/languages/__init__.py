"""Languages: their codes, their scripts, and how a term says which it belongs to."""

from functools import cache
from typing import Any

from relgrid.errors import RelgridError

ENGLISH = "en"
_MIXED_SCRIPTS = {
    "Hans": ["Hani"],
    "Hant": ["Hani"],
    "Jpan": ["Hani", "Hira", "Kana"],
    "Kore": ["Hang"],
}


@cache
def language_code(text: str) -> str:
    """hi, HIN, hi-IN and Hindi are all "hi"."""
    # ConceptNet has Serbian, Croatian and Bosnian as "sh", which the standard turns into "sr".
    if (text := text.strip()).lower() in (ENGLISH, "sh"):
        return text.lower()
    import langcodes

    try:
        found = langcodes.get(text) if langcodes.tag_is_valid(text) else langcodes.find(text)
    except LookupError:
        found = langcodes.get("und")
    if not (code := found.prefer_macrolanguage().language):
        raise RelgridError(f"{text!r} is no language. Write its code, such as en, de or hi.")
    return code


@cache
def script_of(language: str) -> str:
    """The ISO 15924 code of its usual script, such as Deva."""
    if language == ENGLISH:
        return "Latn"
    import langcodes

    return langcodes.get(language).maximize().script or "Latn"


@cache
def letters_of(language: str) -> Any:
    """A pattern for one character of its script."""
    import regex

    scripts = _MIXED_SCRIPTS.get(script := script_of(language), [script])
    try:
        return regex.compile("|".join(rf"\p{{Script={name}}}" for name in scripts))
    except regex.error:
        return regex.compile(r"\p{L}")


def prefix(language: str) -> str:
    """As in ConceptNet, "/c/de/gift" is German. An English term has no prefix."""
    return "" if language == ENGLISH else f"/c/{language}/"


def split_term(term: str) -> tuple[str, str]:
    """(language, words)."""
    if term.startswith("/c/") and term.count("/") > 2:
        _, _, language, words = term.split("/", 3)
        return language, words
    return ENGLISH, term
