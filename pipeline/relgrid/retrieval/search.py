"""The facts most like each query, by their words, their vectors or both."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from nltk.stem.snowball import EnglishStemmer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from relgrid.arrays import Array
from relgrid.linking.stopwords import FUNCTION_WORDS
from relgrid.text.tokens import folded_words

WORD_SHARE = 0.3
"""Of a score from both. Chosen on OpenBookQA's dev questions."""
SCORES_AT_ONCE = 1 << 25


class FactIndex:
    """A score is a cosine: of the stems' TF-IDF weights, of the vectors, or a mix of the two."""

    def __init__(self, texts: Sequence[str], vectors: Array | None, by_words: bool) -> None:
        self.count = len(texts)
        self.word_share = by_words * (1.0 if vectors is None else WORD_SHARE)
        self.vectors = None if vectors is None else normalize(vectors, copy=False)
        self.stem = cache(EnglishStemmer().stem)
        if by_words:
            self.weights = TfidfVectorizer(analyzer=list, binary=True, dtype=np.float32)
            # The last line keeps the vocabulary from being empty.
            self.by_stem = self.weights.fit_transform([*self._stems(texts), [""]])[:-1].T.tocsr()

    def best(self, texts: Sequence[str], vectors: Array | None, count: int) -> tuple[Array, Array]:
        """Return (facts' numbers, scores), both [queries, count], best first."""
        count, step = min(count, self.count), max(1, SCORES_AT_ONCE // self.count)
        numbers = np.empty((len(texts), count), np.int64)
        scores = np.empty(numbers.shape, np.float32)
        for start in range(0, len(texts), step):
            part = slice(start, start + step)
            table = self._scores(texts[part], None if vectors is None else vectors[part])
            for row, of_row in enumerate(table, start):
                numbers[row] = _highest(of_row, count)
                scores[row] = of_row[numbers[row]]
        return numbers, scores

    def _scores(self, texts: Sequence[str], vectors: Array | None) -> Array:
        if self.vectors is None:
            scores = np.zeros((len(texts), self.count), np.float32)
        else:
            scores = (normalize(vectors) * np.float32(1 - self.word_share)) @ self.vectors.T
        if self.word_share:
            shared = (self.weights.transform(self._stems(texts)) @ self.by_stem).tocoo()
            scores[shared.row, shared.col] += self.word_share * shared.data
        return scores

    def _stems(self, texts: Sequence[str]) -> list[list[str]]:
        return [
            [self.stem(word) for word in words if word not in FUNCTION_WORDS]
            for words in folded_words(texts)
        ]


def _highest(scores: Array, count: int) -> Array:
    """Return the places of the highest scores, best first.

    The best of a sample set a floor, which spares partitioning them all.
    """
    sample = scores[:: max(1, len(scores) // (256 * count))]
    floor = np.partition(sample, -count)[-count]
    above = np.flatnonzero(scores > floor)
    if len(above) < count:
        above = np.concatenate([above, np.flatnonzero(scores == floor)[:count]])
    return above[(-scores[above]).argsort(kind="stable")[:count]]
