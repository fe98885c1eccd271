"""What a word is, how words are spelled as graph terms, and the ids that come from text."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import regex
from xxhash import xxh3_64_intdigest

from relgrid.arrays import Array, offsets_of
from relgrid.errors import RelgridError

MAX_CHARACTERS = 100_000
MAX_WORD_PAIRS = 5_000_000
QUESTION_END = 4
"""The words of a question that its "last four tokens" keep."""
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

# Letters and digits with their accents. "3.5", "1,000" and "won't" are one word each.
_REST = r"[\p{L}\p{N}\p{M}\xad\u200c\u200d]*+"
_WORD = regex.compile(
    rf"([\p{{L}}\p{{N}}]{_REST}"
    rf"(?:[.,'’](?:(?<=\d\.)\d{_REST}|(?<=\d,)\d{{3}}(?!\d)|(?<=[nN]['’])[tT]\b))*+)"
)
_PLAIN_WORD = regex.compile(rf"([\p{{L}}\p{{N}}]{_REST})")
_THOUSANDS = regex.compile(r"(?<=\d),(?=\d{3})")
_RESPELL = str.maketrans({"’": "'", "\xad": None} | dict.fromkeys("_-‐‑", " "))


@dataclass(frozen=True)
class Tokens:
    """The words of many texts, end to end. Text t owns `offsets[t]` up to `offsets[t + 1]`."""

    words: list[str]
    gaps: list[str]
    """What stands before each word."""
    offsets: Array
    starts: Array
    ends: Array


def tokenize(texts: Sequence[str], plain: bool = False) -> Tokens:
    """Split texts into words, with character offsets into each untouched text.

    `plain` splits at every mark, also inside a number, as the published method does.
    """
    pieces = (_PLAIN_WORD if plain else _WORD).split("\0".join(texts))
    bounds = np.fromiter(map(len, pieces), np.int64, len(pieces)).cumsum()
    starts, ends = bounds[:-1:2], bounds[1::2]
    text_starts = offsets_of(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    offsets = starts.searchsorted(text_starts)
    shift = text_starts[:-1].repeat(offsets[1:] - offsets[:-1])
    return Tokens(pieces[1::2], pieces[:-1:2], offsets, starts - shift, ends - shift)


def check_size(premise: str, hypothesis: str) -> None:
    """Refuse a pair that is past the stated limits."""
    longest = max(len(premise), len(hypothesis))
    if longest > MAX_CHARACTERS:
        raise RelgridError(
            f"a text has {longest:,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Split it into passages."
        )
    if len(premise) * len(hypothesis) > MAX_WORD_PAIRS:
        p, h = np.diff(tokenize([premise, hypothesis]).offsets)
        if p * h > MAX_WORD_PAIRS:
            raise RelgridError(
                f"{p:,} premise words by {h:,} hypothesis words is past the limit of "
                f"{MAX_WORD_PAIRS:,} word pairs. Split the texts into passages."
            )


def fold(text: str) -> str:
    """One spelling for every letter case, Unicode form, and kind of space or hyphen."""
    if text.isascii() and text.isalnum():
        return text.lower()
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(_THOUSANDS.sub("", text).translate(_RESPELL).split())


def folded_words(texts: Sequence[str]) -> list[list[str]]:
    tokens = tokenize(texts)
    words = list(map(cache(fold), tokens.words))
    return [words[start:end] for start, end in pairwise(tokens.offsets.tolist())]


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


def text_id(text: str) -> int:
    """A non-negative int64 that depends on the text alone."""
    return xxh3_64_intdigest(text.encode()) >> 1


def text_ids(texts: Iterable[str]) -> Array:
    hashes = np.fromiter(map(xxh3_64_intdigest, map(str.encode, texts)), np.uint64)
    return (hashes >> np.uint64(1)).view(np.int64)


def combine_ids(first: Array, second: Array) -> Array:
    """The id of an ordered pair of int64 ids."""
    mixed = first.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + second.view(np.uint64)
    mixed ^= mixed >> np.uint64(32)
    mixed *= np.uint64(0xD6E8FEB86659FD93)
    return (mixed >> np.uint64(1)).view(np.int64)
