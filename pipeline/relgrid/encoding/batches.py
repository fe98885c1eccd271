"""Token ids in batches of one length each, so that no padding is ever computed."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tokenizers import Tokenizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from relgrid.arrays import Array, chunks_of, offsets_of, rows_of

REMEMBERED_WORDS = 100_000
type Texts = Sequence[str] | pa.Array


def as_arrow(texts: Texts) -> pa.Array:
    if isinstance(texts, pa.ChunkedArray):
        return texts.combine_chunks()
    return texts if isinstance(texts, pa.Array) else pa.array(texts, pa.string())


class _Words(NamedTuple):
    """Words that have been tokenized. Word n's ids are `ids[offsets[n] : offsets[n + 1]]`."""

    words: pa.Array
    ids: Array
    offsets: Array


_NO_WORDS = _Words(pa.nulls(0, pa.string()), np.empty(0, np.int64), np.zeros(1, np.int64))


def plain_copy(tokenizer: Tokenizer) -> Tokenizer:
    """Return a copy of the tokenizer that neither pads nor cuts."""
    copy = Tokenizer.from_str(tokenizer.to_str())
    copy.no_padding()
    copy.no_truncation()
    return copy


class Batcher:
    def __init__(self, tokenizer: Tokenizer, max_length: int) -> None:
        self.tokenizer = plain_copy(tokenizer)
        self.tokenizer.enable_truncation(max_length)
        self.max_length = max_length
        self.frame = self.tokenizer.encode("").ids
        self.by_word = (
            isinstance(tokenizer.pre_tokenizer, BertPreTokenizer) and len(self.frame) == 2
        )
        self._known = _NO_WORDS

    def batches(self, texts: Texts, tokens: int) -> Iterator[tuple[Array, Array]]:
        """Yield (positions in `texts`, their ids [batch, length]), up to about `tokens` ids."""
        texts = as_arrow(texts)
        ids, offsets = self._by_word(texts) if self.by_word else self._tokenize(texts, True)
        lengths = np.diff(offsets)
        for length in np.unique(lengths)[::-1].tolist():
            rows = (lengths == length).nonzero()[0]
            for batch in chunks_of(rows, max(1, tokens // max(1, length))):
                yield batch, ids[offsets[batch, None] + np.arange(length)]

    def _tokenize(self, texts: pa.Array, framed: bool) -> tuple[Array, Array]:
        encoded = self.tokenizer.encode_batch_fast(texts.to_pylist(), add_special_tokens=framed)
        ids = [encoding.ids for encoding in encoded]
        return np.fromiter(chain.from_iterable(ids), np.int64), offsets_of(
            np.fromiter(map(len, ids), np.int64)
        )

    def _by_word(self, texts: pa.Array) -> tuple[Array, Array]:
        """Return (ids, offsets) as `_tokenize` does, word by word.

        WordPiece never looks across a space, and triples reuse few words: split each once.
        """
        split = pc.split_pattern(texts, " ")
        known, word = self._look_up(split.flatten())
        offsets = offsets_of(np.diff(known.offsets)[word])[split.offsets.to_numpy()]
        if np.diff(offsets).max() > self.max_length - 2:
            return self._tokenize(texts, True)
        places = np.stack([offsets[:-1], offsets[1:]], 1).ravel()
        pieces = known.ids[rows_of(known.offsets, word)[1]]
        ids = np.insert(pieces, places, np.tile(self.frame, len(texts)))
        return ids, offsets + 2 * np.arange(len(offsets))

    def _look_up(self, words: pa.Array) -> tuple[_Words, Array]:
        """Return tokenized words that include these, and the place of each among them.

        Tokenizing holds the GIL, so a large call starts from the words of earlier ones.
        """
        known = self._known
        if len(known.words) > min(REMEMBERED_WORDS, 4 * len(words)):
            known = _NO_WORDS
        count = len(known.words)
        numbered = pa.concat_arrays([known.words, words.cast(pa.string())]).dictionary_encode()
        ids, offsets = self._tokenize(numbered.dictionary[count:], False)
        self._known = known = _Words(
            numbered.dictionary,
            np.concatenate([known.ids, ids]),
            np.concatenate([known.offsets, known.offsets[-1] + offsets[1:]]),
        )
        return known, numbered.indices.to_numpy()[count:]
