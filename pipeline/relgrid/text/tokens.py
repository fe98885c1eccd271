"""What a word is, how words are spelled as graph terms, and the ids that come from text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import regex

from relgrid.arrays import Array, offsets_of
from relgrid.errors import RelgridError
from relgrid.text.terms import fold

MAX_CHARACTERS = 100_000
MAX_WORD_PAIRS = 5_000_000
QUESTION_END = 4
"""The words of a question that its "last four tokens" keep."""


# Letters and digits with their accents. "3.5", "1,000" and "won't" are one word each.
_REST = r"[\p{L}\p{N}\p{M}\xad\u200c\u200d]*+"
_WORD = regex.compile(
    rf"([\p{{L}}\p{{N}}]{_REST}"
    rf"(?:[.,'’](?:(?<=\d\.)\d{_REST}|(?<=\d,)\d{{3}}(?!\d)|(?<=[nN]['’])[tT]\b))*+)"
)
_PLAIN_WORD = regex.compile(rf"([\p{{L}}\p{{N}}]{_REST})")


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


def folded_words(texts: Sequence[str]) -> list[list[str]]:
    tokens = tokenize(texts)
    words = list(map(cache(fold), tokens.words))
    return [words[start:end] for start, end in pairwise(tokens.offsets.tolist())]
