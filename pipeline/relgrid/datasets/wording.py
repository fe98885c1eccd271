"""A table's rows as sentences, in three styles."""

import re
from collections.abc import Callable, Sequence

from relgrid.datasets.tables import Table

Span = tuple[int, int]

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DAY = re.compile(rf"\b(?:\d{{1,2}} {_MONTH},? \d{{3,4}}|{_MONTH} \d{{1,2}}\b|\d{{4}}-\d\d-\d\d)")
_YEAR = re.compile(rf"(?:c\. ?)?(?:{_MONTH},? )?\d{{3,4}}s?\b(?![,.]\d)")
_YEARS = re.compile(r"(\d{4}) ?[-–—] ?(\d{4}|present)", re.I)
_MONEY = re.compile(r"[A-Z]{0,3}[$€£¥₹] ?\d")
_COUNT = re.compile(r"\d[\d,]*")
_PARTICIPLE = re.compile(
    r"(?:\w{2,}[^e\W]ed|died|born|built|written|known|made|held|sold|won)"
    r"(?: (?:by|in|on|at|for|as|to|from))?"
)
_INTRANSITIVE = ("died", "opened", "closed", "retired", "started", "ended", "premiered", "debuted")
_HAPPENS_IN_A_PLACE = ("born", "died", "founded", "located", "buried", "recorded", "built", "made")
_PHRASES = {"starring": "stars", "also known as": "is also known as"}


def premise_of(table: Table, style: str) -> tuple[str, list[Span]]:
    """The premise, and the characters of each row in it."""
    rows = table.rows
    if table.title and (style == "key-value" or not rows):
        rows, table = [("title", [table.title]), *rows], Table("", rows)
    sentences = [_STYLES[style](table.title, key, values) for key, values in rows]
    return join_rows([text if text.endswith(".") else f"{text}." for text in sentences])


def join_rows(sentences: Sequence[str]) -> tuple[str, list[Span]]:
    spans, start = [], 0
    for sentence in sentences:
        spans.append((start, start + len(sentence)))
        start += len(sentence) + 1
    return " ".join(sentences), spans


def _key_value(_title: str, key: str, values: list[str]) -> str:
    return f"{key}: {', '.join(values)}" if key else ", ".join(values)


def _plain(title: str, key: str, values: list[str]) -> str:
    return f"{_subject(title, key)} are {', '.join(values)}"


def _typed(title: str, key: str, values: list[str]) -> str:
    many = len(values) > 1
    value = f"{', '.join(values[:-1])} and {values[-1]}" if many else values[0]
    key = re.sub(
        r"\b[A-Z][a-z]+\b(?![\u0300-\u036f])", lambda word: word[0].lower(), key.rstrip(":")
    )
    key = key.replace("(s)", "s" * many)
    years = _YEARS.fullmatch(value)
    when = f"from {years[1]} to {years[2]}" if years else ""
    when = when or (
        f"on {value}" if _DAY.search(value) else f"in {value}" if _YEAR.match(value) else ""
    )
    if _PARTICIPLE.fullmatch(key):
        verb = f"{title or 'It'} {key if key.startswith(_INTRANSITIVE) else f'was {key}'}"
        if " " in key:
            return f"{verb} {value}"
        if when or key in _HAPPENS_IN_A_PLACE:
            return f"{verb} {when or f'in {value}'}"
        return f"{verb}: {value}"
    if title and key in _PHRASES:
        return f"{title} {_PHRASES[key]} {value}"
    if key.endswith(" by"):
        return f"{_subject(title, key.removesuffix(' by'))} is by {value}"
    plural = bool(re.search(r"(?:[^siu]s|children|people)$", key or "details"))
    if years:
        return f"{_subject(title, key)} ran {when}"
    if _MONEY.match(value):
        return f"{_subject(title, key)} {'amount' if plural else 'amounts'} to {value}"
    if plural and _COUNT.fullmatch(value) and not re.search(r"\b(no|number|years)\b", key):
        return f"{_subject(title, f'number of {key}')} is {value}"
    return f"{_subject(title, key)} {'are' if plural else 'includes' if many else 'is'} {value}"


def _subject(title: str, key: str) -> str:
    return f"The {key or 'details'} of {title}" if title else f"The {key or 'details'}"


_STYLES: dict[str, Callable[[str, str, list[str]], str]] = {
    "typed": _typed,
    "plain": _plain,
    "key-value": _key_value,
}
