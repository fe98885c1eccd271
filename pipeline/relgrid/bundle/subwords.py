"""A fast tokenizer's joint premise-hypothesis input, and where each word lies in it."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from relgrid.arrays import Array, expand_ranges
from relgrid.bundle.example import Example
from relgrid.bundle.tables import Spans

REMEMBERED_SUBWORDS = 1_000_000
"""A table comes back with each of its hypotheses, so its subwords are worth keeping."""
SIDES = ("premise", "hypothesis")


class Pieces(NamedTuple):
    ids: Array
    words: Array
    """[words, 2] the half-open range of subwords that overlap each word's characters."""
    codes: Array
    """For each subword, a positive hash of its word in lower case. 0 for punctuation."""


class Subwords:
    """A single text, which a bundle stores as both sides, is encoded once."""

    def __init__(self, tokenizer: Any, max_length: int | None, single_text: bool = False) -> None:
        if not getattr(tokenizer, "is_fast", False):
            raise TypeError(
                "The collator needs a fast Hugging Face tokenizer, which gives offsets."
            )
        backend = tokenizer.backend_tokenizer
        self.backend = type(backend).from_str(backend.to_str())
        self.backend.no_padding()
        self.backend.no_truncation()
        self.pad_id = tokenizer.pad_token_id or 0
        self.pads_left, self.cuts_left = (
            side == "left" for side in (tokenizer.padding_side, tokenizer.truncation_side)
        )
        self.has_types = "token_type_ids" in tokenizer.model_input_names

        self.single_text = single_text
        probe = self.backend.encode("a", None if single_text else "b")
        ids, types = np.array(probe.ids), np.array(probe.type_ids)
        p, h = (
            [n for n, owner in enumerate(probe.sequence_ids) if owner == side] for side in (0, 1)
        )
        h = h or p
        frame = slice(p[0]), slice(p[-1] + 1, h[0]), slice(h[-1] + 1, None)
        self.specials = [ids[part] for part in frame]
        self.types = np.concatenate(
            [types[frame[0]], types[p[:1]], types[frame[1]], types[h[:1]], types[frame[2]]]
        )
        self.room = min(max_length or tokenizer.model_max_length, 1 << 30) - sum(
            map(len, self.specials)
        )
        if self.room < 2:
            raise ValueError(f"max_length is {max_length}, which leaves no room for both texts")
        self._known: dict[str, Pieces] = {}
        self._known_size = 0

    def encode(self, examples: Sequence[Example]) -> tuple[dict[str, Array], list[list[Array]]]:
        """Return the model's inputs, and for each side and example [words, 2] as positions in them.

        A word that truncation cuts, wholly or in part, has the range (-1, -1).
        """
        premises = self._pieces(examples, "premise")
        hypotheses = premises if self.single_text else self._pieces(examples, "hypothesis")
        kept = [
            self._kept(len(p.ids), len(h.ids)) for p, h in zip(premises, hypotheses, strict=True)
        ]
        before, between, after = self.specials
        frame = len(before) + len(between) + len(after)
        shape = len(examples), max(map(sum, kept)) + frame
        inputs = {
            "input_ids": np.full(shape, self.pad_id),
            "attention_mask": np.zeros(shape, np.int64),
            "link_words": np.zeros(shape, np.int64),
        }
        if self.has_types:
            inputs["token_type_ids"] = np.zeros(shape, np.int64)
        words: list[list[Array]] = [[], []]
        for row, (p, h, (p_size, h_size)) in enumerate(
            zip(premises, hypotheses, kept, strict=True)
        ):
            size = p_size + h_size + frame
            start = shape[1] - size if self.pads_left else 0
            p_start = start + len(before)
            h_start = p_start + p_size + len(between)
            p_ids, p_words, p_codes = self._place(p, p_size, p_start)
            h_ids, h_words, h_codes = self._place(h, h_size, h_start)
            inputs["link_words"][row, p_start : p_start + p_size] = p_codes
            inputs["link_words"][row, h_start : h_start + h_size] = -h_codes
            place = row, slice(start, start + size)
            inputs["input_ids"][place] = np.concatenate([before, p_ids, between, h_ids, after])
            inputs["attention_mask"][place] = 1
            if self.has_types:
                repeats = (
                    [1] * len(before) + [p_size] + [1] * len(between) + [h_size] + [1] * len(after)
                )
                inputs["token_type_ids"][place] = self.types.repeat(repeats)
            words[0].append(p_words)
            words[1].append(p_words if self.single_text else h_words)
        return inputs, words

    def _kept(self, p: int, h: int) -> tuple[int, int]:
        """Return how many subwords each side keeps under Hugging Face's `longest_first`."""
        if self.single_text:
            return min(p, self.room), 0
        shorter = min(p, h, self.room // 2) if p + h > self.room else min(p, h)
        longer = min(max(p, h), self.room - shorter)
        return (longer, shorter) if p > h else (shorter, longer)

    def _place(self, pieces: Pieces, size: int, position: int) -> Pieces:
        if size == len(pieces.ids):
            return Pieces(pieces.ids, pieces.words + position, pieces.codes)
        first = len(pieces.ids) - size if self.cuts_left else 0
        whole = (pieces.words[:, :1] >= first) & (pieces.words[:, 1:] <= first + size)
        kept = slice(first, first + size)
        words = np.where(whole, pieces.words + (position - first), -1)
        return Pieces(pieces.ids[kept], words, pieces.codes[kept])

    def _pieces(self, examples: Sequence[Example], side: str) -> list[Pieces]:
        if self._known_size > REMEMBERED_SUBWORDS:
            self._known, self._known_size = {}, 0
        texts = [getattr(example, side) for example in examples]
        found = {text: self._known.get(text) for text in texts}
        new = {
            text: example for text, example in zip(texts, examples, strict=True) if not found[text]
        }
        encodings = self.backend.encode_batch(list(new), add_special_tokens=False)
        for (text, example), encoding in zip(new.items(), encodings, strict=True):
            starts, ends = (
                np.fromiter(chain.from_iterable(encoding.offsets), np.int32).reshape(-1, 2).T
            )
            at = example.offsets(side)
            ranges = np.array(
                [ends.searchsorted(at.start, "right"), starts.searchsorted(at.end)], np.int32
            )
            word, subword = expand_ranges(*ranges)
            codes = np.zeros(len(starts), np.int64)
            codes[subword] = _word_codes(text, at)[word]
            found[text] = pieces = Pieces(np.array(encoding.ids, np.int32), ranges.T, codes)
            if side == "premise":
                self._known[text] = pieces
                self._known_size += len(pieces.ids) + 50
        return [found[text] for text in texts]  # type: ignore[misc]


def _word_codes(text: str, at: Spans) -> Array:
    words = (text[start:end] for start, end in zip(at.start.tolist(), at.end.tolist(), strict=True))
    codes = [1 + crc32(word.casefold().encode()) if word[0].isalnum() else 0 for word in words]
    return np.array(codes, np.int64)
