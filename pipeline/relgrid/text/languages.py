"""Languages: their codes, and how a term says which it belongs to."""

from functools import cache

from relgrid.errors import RelgridError

ENGLISH = "en"


@cache
def language_code(text: str) -> str:
    """Return a language's one code: hi, HIN, hi-IN and Hindi are all "hi"."""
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
def known_language(text: str) -> str | None:
    """Return `language_code(text)`, or None if the text names no language."""
    try:
        return language_code(text)
    except RelgridError:
        return None


def prefix(language: str) -> str:
    """Return what a language's terms start with: "/c/de/" as in ConceptNet, and "" for English."""
    return "" if language == ENGLISH else f"/c/{language}/"


def split_term(term: str) -> tuple[str, str]:
    """Return (language, words)."""
    if term.startswith("/c/") and term.count("/") > 2:
        _, _, language, words = term.split("/", 3)
        return language, words
    return ENGLISH, term
