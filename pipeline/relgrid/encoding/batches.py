"""Token ids in batches of one length each, so that no padding is ever computed."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from tokenizers import Tokenizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from relgrid.arrays import Array, chunks_of, number_items, offsets_of, rows_of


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

    def batches(self, texts: Sequence[str], tokens: int) -> Iterator[tuple[Array, Array]]:
        """Yield (positions in `texts`, their ids [batch, length]), up to about `tokens` ids."""
        ids, offsets = self._by_word(texts) if self.by_word else self._tokenize(texts, True)
        lengths = np.diff(offsets)
        for length in np.unique(lengths)[::-1].tolist():
            rows = (lengths == length).nonzero()[0]
            for batch in chunks_of(rows, max(1, tokens // max(1, length))):
                yield batch, ids[offsets[batch, None] + np.arange(length)]

    def _tokenize(self, texts: Sequence[str], framed: bool) -> tuple[Array, Array]:
        ids = [
            encoding.ids
            for encoding in self.tokenizer.encode_batch_fast(texts, add_special_tokens=framed)
        ]
        return np.fromiter(chain.from_iterable(ids), np.int64), offsets_of(
            np.fromiter(map(len, ids), np.int64)
        )

    def _by_word(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """Return (ids, offsets) as `_tokenize` does, word by word.

        WordPiece never looks across a space, and triples reuse few words: split each once.
        """
        words, word = number_items(" ".join(texts).split(" "))
        pieces, piece_offsets = self._tokenize(words, False)
        text_ends = offsets_of(np.array([text.count(" ") + 1 for text in texts]))
        offsets = offsets_of(np.diff(piece_offsets)[word])[text_ends]
        if np.diff(offsets).max() > self.max_length - 2:
            return self._tokenize(texts, True)
        places = np.stack([offsets[:-1], offsets[1:]], 1).ravel()
        ids = np.insert(pieces[rows_of(piece_offsets, word)[1]], places, self.frame * len(texts))
        return ids, offsets + 2 * np.arange(len(offsets))
