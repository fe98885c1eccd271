"""Languages: their codes, their scripts, and how a term says which it belongs to."""

from functools import cache

from relgrid.errors import RelgridError

ENGLISH = "en"


@cache
def language_code(text: str) -> str:
    """hi, HIN, hi-IN and Hindi are all "hi"."""
    if (text := text.strip()) == ENGLISH:
        return text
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

    script = langcodes.get(language).maximize().script or "Latn"
    return {"Kore": "Hang"}.get(script, script)


def prefix(language: str) -> str:
    """As in ConceptNet, "/c/de/gift" is German. An English term has no prefix."""
    return "" if language == ENGLISH else f"/c/{language}/"


def split_term(term: str) -> tuple[str, str]:
    """(language, words)."""
    if term.startswith("/c/") and term.count("/") > 2:
        _, _, language, words = term.split("/", 3)
        return language, words
    return ENGLISH, term
