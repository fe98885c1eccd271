"""A table's rows as sentences, in three styles."""

import re
from collections.abc import Callable, Sequence

from relgrid.inputs.tables.table import Block, Table

Span = tuple[int, int]

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?"
)
_DAY = re.compile(
    rf"(?:\( ?)?(?:\w+day,? )?"
    rf"(?:\d\d?(?:st|nd|rd|th)? {_MONTH}|{_MONTH} \d\d?(?:st|nd|rd|th)?\b|\d{{4}}-\d\d-\d\d)"
)
_YEAR = re.compile(
    rf"(?:c\. ?)?(?:{_MONTH},? )?(?:1?\d{{3}}|20\d\d)s?\b"
    r"(?![,.]\d| (?!(?:and|or|to|in|at|as) )[a-z])"
)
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


def premise_of(blocks: Sequence[Block], style: str) -> tuple[str, list[Span]]:
    """Return the premise, and the characters of each row in it. A line of prose is a row too."""
    sentences, subject = [], ""
    for block in blocks:
        if isinstance(block, Table):
            rows = _sentences(block, style, is_new=block.title != subject)
            sentences += [row if row.endswith(".") else f"{row}." for row in rows]
            subject = block.title
        else:
            sentences.append(block if block.endswith((".", "!", "?", ":")) else f"{block}.")
    return join_rows(sentences)


def _sentences(table: Table, style: str, is_new: bool) -> list[str]:
    word = _STYLES[style]
    sentences = [word(table.title, key, values) for key, values in table.rows]
    if table.title_key or (table.title and is_new and (style == "key-value" or not sentences)):
        sentences.insert(0, word("", table.title_key or "title", [table.title]))
    return sentences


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
    key = key.replace("(s)", "s" if many else "")
    years = _YEARS.fullmatch(value)
    when = f"from {years[1]} to {years[2]}" if years else ""
    when = when or (
        f"on {value}" if _DAY.match(value) else f"in {value}" if _YEAR.match(value) else ""
    )
    if _PARTICIPLE.fullmatch(key):
        verb = f"{title or 'It'} {key if key.startswith(_INTRANSITIVE) else f'was {key}'}"
        if " " in key:
            return f"{verb} {value}"
        # A value that has a date further on starts with something else, often a name.
        if when or (key in _HAPPENS_IN_A_PLACE and not re.search(r"\d{3}", value)):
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
