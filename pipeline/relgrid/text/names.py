"""The hashes by which a run of words matches a name. Names and texts are both read here.

A piece is a token, or a part of one that others write with a hyphen: IL6 has two, as IL-6 has.
"""

import re
import struct
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from relgrid.arrays import Array, Columns, number_items, offsets_of, rows_of
from relgrid.text.ids import text_id
from relgrid.text.stems import base_form, stem
from relgrid.text.terms import fold, without_accents
from relgrid.text.tokens import Tokens

# Bits of a piece's `traits`.
SMALL = 1
"""A word that a reworded name may lack: "of", "the"."""
CAPITALS = 2
CAPITALISED = 4
CODE = 8
"""A number or a single letter."""
DIRECTED = 16
"""A word that fixes the order of the others, as in "left to right"."""
SIGNED = 32
"""It has a sign of its own: C++, .NET."""
MARKED = 64
"""Punctuation stands before it."""
SYMBOL = 128
"""That punctuation is a symbol, as in AT&T."""
ARTICLE = 256

_SMALL = frozenset({"of", "the", "in", "an"})
_DIRECTED = frozenset(
    {"to", "from", "by", "into", "with", "without", "not", "non", "no", "than", "over", "for"}
)
_PIECE = re.compile(r"[\d.]+|^(?:non|pre|post|anti|intra|inter|multi)(?=[a-z]{5})|[^\d.]+")
_SIGN = re.compile(r"[+#]+|-(?=[\s\0.,;:)/])")
_DOT = re.compile(r"""(?<=[\s\0("“])\.$""")
_JOINER = re.compile(r"""[\s_/'’"“”‘®™]|(?<!\s)[-‐‑–]""")
_ROW = struct.Struct("5q")
_BASE = 0x9E3779B97F4A7C15


class Pieces(Columns):
    cased: Array
    typed: Array
    base: Array
    stem: Array
    """Hashes of the piece: as written, folded, as a base form and as a stem (0 if it is small)."""
    traits: Array
    token: Array
    mark: Array
    """The hash of the punctuation before it, or 0."""


class NameKeys(Columns):
    key: Array
    """The stems, in any order."""
    stems: Array
    base: Array
    typed: Array
    cased: Array
    """These keep the order, and all but `stems` the punctuation."""


class Spelled:
    """The pieces of some tokenized texts."""

    def __init__(self, tokens: Tokens, texts: Sequence[str]) -> None:
        words, word = number_items(tokens.words)
        split = list(map(_pieces, words))
        rows = np.frombuffer(b"".join(split), np.int64).reshape(-1, 5)
        counts = np.fromiter(map(len, split), np.int64, len(split)) // _ROW.size
        token, row = rows_of(offsets_of(counts), word)
        names = ("cased", "typed", "base", "stem", "traits")
        self.pieces = Pieces(zip(names, rows[row].T.copy(), strict=True)).plus(token=token, mark=0)
        self.offsets = offsets_of(counts[word])
        """Token t owns the pieces from `offsets[t]` up to `offsets[t + 1]`."""
        is_short = np.array([len(w) <= 3 or not w.isalpha() for w in words], bool)[word]
        self.before, self.after = self._read_gaps(_gaps(tokens, texts), is_short)
        """How many characters of signs each token has on either side."""

    def count(self, trait: int, start: Array, end: Array) -> Array:
        """Return how many pieces of each range have a trait."""
        totals = offsets_of(self.pieces.traits & trait > 0)
        return totals[end] - totals[start]

    def bags(self, start: Array, end: Array) -> Array:
        totals = offsets_of(self.pieces.stem)
        return totals[end] - totals[start]

    def keys(self, start: Array, end: Array) -> NameKeys:
        """Return the hashes of ranges of pieces."""
        pieces, place = self.pieces, np.arange(self.pieces.size + 1)
        powers, inverses = (
            np.full(len(place), factor, np.uint64).cumprod().view(np.int64)
            for factor in (_BASE, pow(_BASE, -1, 1 << 64))
        )

        def ordered(values: Array, place: Array, skip: int = 0) -> Array:
            totals = offsets_of(values * powers[place[:-1]])
            return (totals[end] - totals[np.minimum(start + skip, end)]) * inverses[place[start]]

        marks = ordered(pieces.mark, place, skip=1)
        hashes = {name: ordered(pieces[name], place) + marks for name in ("base", "typed", "cased")}
        hashes["stems"] = ordered(pieces.stem, offsets_of(pieces.stem != 0))
        short = {name: (values >> 32).astype(np.int32) for name, values in hashes.items()}
        return NameKeys(short, key=self.bags(start, end))

    def swapped(self, start: Array) -> Array:
        """Return the `base` hash that two pieces would have if they changed places."""
        base = self.pieces.base.view(np.uint64)
        hashes = base.take(start + 1, mode="clip") + base[start] * np.uint64(_BASE)
        return (hashes.view(np.int64) >> 32).astype(np.int32)

    def _read_gaps(self, gaps: list[str], is_short: Array) -> tuple[Array, Array]:
        """Give each token its signs, and each piece the punctuation before it."""
        kinds, kind = number_items(gaps)
        sign, length, is_clear, dot, mark, traits = np.array(list(map(_gap, kinds)))[kind].T
        pieces, first, last = self.pieces, self.offsets[:-1], self.offsets[1:] - 1
        pieces.mark[first] = mark[:-1]
        pieces.traits[first] |= traits[:-1]
        possessive = (traits[:-1] & SMALL > 0) & (pieces.typed[first] == text_id("s"))
        pieces.stem[first[possessive]] = 0
        pieces.traits[first] &= ~SMALL
        pieces.traits[first[possessive]] &= ~CODE
        after = length[1:] * (is_short | (is_clear[1:] > 0))
        dots, ends = np.where(dot[:-1], text_id("."), 0), np.where(after, sign[1:], 0)
        for places, signs in ((first, dots), (last, ends)):
            for name in ("cased", "typed", "base", "stem"):
                pieces[name][places] ^= signs
            pieces.traits[places[signs != 0]] |= SIGNED
        pieces.traits[pieces.stem == 0] |= SMALL
        return dot[:-1], after


def _gaps(tokens: Tokens, texts: Sequence[str]) -> list[str]:
    """Return what stands before each token and after the last, with NUL at the ends of texts."""
    if not tokens.words:
        return ["\0"]
    last = texts[int(tokens.offsets.searchsorted(len(tokens.words))) - 1]
    return ["\0" + tokens.gaps[0], *tokens.gaps[1:], last[tokens.ends[-1] :] + "\0"]


@lru_cache(maxsize=4096)
def _gap(gap: str) -> tuple[int, ...]:
    """Return a gap's sign with its length, whether that ends a word, its dot, mark and traits."""
    gap = unicodedata.normalize("NFKC", gap.replace("™", "")).replace("−", "-")
    sign = found[0] if (found := _SIGN.match(gap)) else ""
    rest, dot = _DOT.subn("", gap[len(sign) :])
    mark = "\n" if rest.count("\n") > 1 else _JOINER.sub("", rest)
    traits = MARKED if mark else 0
    traits |= SYMBOL if mark.strip("().,:;[]-\0") else 0
    traits |= SMALL if gap in ("'", "’") else 0
    is_clear = bool(rest) and sign != "-"
    return text_id(sign), len(sign), is_clear, dot, text_id(mark) if mark else 0, traits


@lru_cache(maxsize=1 << 20)
def _pieces(word: str) -> bytes:
    """Return a row of the first five columns of `Pieces` for each piece, packed to stay small."""
    if len(word) > 2 and word[-1] == "s" and word[:-1].isupper():
        word = word[:-1]
    folded = fold(word)
    plain = folded if folded.isascii() else without_accents(folded)
    parts = _PIECE.findall(plain) or [plain]
    rows = []
    for part in parts:
        base = base_form(part)
        is_small = part in _SMALL and not word.isupper()
        traits = CAPITALS if word.isupper() else 0
        traits |= 0 if word == word.lower() else CAPITALISED
        traits |= CODE if len(part) == 1 or part[:1].isdigit() else 0
        traits |= DIRECTED if part in _DIRECTED else 0
        traits |= ARTICLE if word == "a" else 0
        typed = text_id(part if plain == folded and len(parts) == 1 else f"{part} {folded}")
        cased = typed if is_small else text_id(word)
        rows.append(
            (cased, typed, text_id(base), 0 if part in _SMALL else text_id(stem(base)), traits)
        )
    return b"".join(_ROW.pack(*row) for row in rows)
