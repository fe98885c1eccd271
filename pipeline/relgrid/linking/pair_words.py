"""The words of each pair side by side, and which of them the other text has too."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from relgrid.arrays import Array, Columns, distinct, number_items, offsets_of, rows_of
from relgrid.linking.grounding import Grounding
from relgrid.linking.tables import Links
from relgrid.text.ids import combine_ids

_ABBREVIATIONS = frozenset({"mr", "mrs", "ms", "dr", "st", "jr", "sr", "no", "mt", "vs", "div"})


class Words(Columns):
    """Each pair's premise, then its hypothesis. Text 2n is pair n's premise."""

    text: Array
    token: Array
    """Its place in the grounding."""
    word: Array
    """Its number in the vocabulary."""
    key: Array
    lemma: Array
    is_content: Array
    sentence: Array
    """Numbered through all texts. A table's row is a sentence."""
    equals: Array
    """How often the other text has this word."""
    repeats: Array
    """How often its own text has it."""
    has_lemma: Array
    """Whether the other text has a form of this word."""


class PairWords:
    def __init__(self, grounding: Grounding, premise: Array, hypothesis: Array) -> None:
        tokens, vocabulary = grounding.tokens, grounding.vocabulary
        texts = np.stack([premise, hypothesis], 1).ravel()
        text, token = rows_of(tokens.offsets, texts)
        word = grounding.word[token]
        starts = _starts_sentence(grounding)[token]
        words = Words(
            text=text,
            token=token,
            word=word,
            key=vocabulary.keys[word],
            lemma=_lemmas(grounding)[word],
            is_content=vocabulary.is_content[word],
            sentence=starts.cumsum() - 1,
        )
        words.repeats, words.equals = _counts(text, words.key)
        words.has_lemma = (_counts(text, words.lemma)[1] > 0) | (words.equals > 0)
        self.grounding, self.words = grounding, words
        self.offsets = offsets_of(np.diff(tokens.offsets)[texts])
        """Where each text begins among the words."""
        self.premise_sentences = np.bincount(text, starts, len(texts))[::2]
        self._content = offsets_of(words.is_content)

    @cached_property
    def is_capital(self) -> Array:
        typed = self.grounding.tokens.words
        is_capital = np.fromiter((word[0].isupper() for word in typed), bool, len(typed))
        return is_capital[self.words.token]

    def among(self, members: Collection[str]) -> Array:
        """Return whether each word is one of these."""
        spelled = self.grounding.vocabulary.words
        return np.array([word in members for word in spelled], bool)[self.words.word]

    def span(self, links: Links, side: str) -> tuple[Array, Array]:
        """Return the ranges of words that the links have on the side "p" or "h"."""
        first = self.offsets[2 * links.pair + "ph".index(side)]
        return first + links[f"{side}_start"], first + links[f"{side}_end"]

    def count_content(self, start: Array, stop: Array) -> Array:
        return self._content[stop] - self._content[start]

    def beside(self, places: Array, step: int) -> Array:
        """Return the place `step` words on, or -1 beyond the sentence."""
        moved, sentence = places + step, self.words.sentence
        inside = (moved >= 0) & (moved < len(sentence))
        return np.where(inside & (sentence.take(moved, mode="clip") == sentence[places]), moved, -1)

    def nearest(self, places: Array, wanted: Array, step: int) -> Array:
        """Return the sentence's next wanted word in the direction of `step`, or -1."""
        among, sentence = np.concatenate([[-1], wanted.nonzero()[0], [-1]]), self.words.sentence
        counts = offsets_of(wanted)
        found = among[counts[places + 1] + 1 if step > 0 else counts[places]]
        return np.where(sentence[found] == sentence[places], found, -1)


def _counts(text: Array, keys: Array) -> tuple[Array, Array]:
    """Return how often each key stands in its own text, and in the other text of its pair."""
    slot = distinct(combine_ids(text >> 1, keys))[1] * 2 + (text & 1)
    counts = np.bincount(slot, minlength=2 * len(slot))
    return counts[slot], counts[slot ^ 1]


def _lemmas(grounding: Grounding) -> Array:
    """Return the key of each word's first lemma, or else its own."""
    vocabulary = grounding.vocabulary
    forms, lemmas = vocabulary.forms, vocabulary.keys.copy()
    rows = ((forms.uses > 0) & (forms.key != lemmas[forms.word])).nonzero()[0]
    words, first = np.unique(forms.word[rows], return_index=True)
    lemmas[words] = forms.key[rows[first]]
    return lemmas


def _starts_sentence(grounding: Grounding) -> Array:
    tokens, spelled = grounding.tokens, grounding.vocabulary.words
    gaps, gap = number_items(tokens.gaps)
    stops = [any(mark in text for mark in (". ", "! ", "? ", "\n")) for text in gaps]
    starts: Array = np.array(stops, bool)[gap]
    for token in starts.nonzero()[0].tolist():
        word, before = tokens.words[token], spelled[grounding.word[token - 1]]
        is_initial = len(before) == 1 and before.isalpha() and tokens.gaps[token - 1] != "."
        if word != "The" and (word.islower() or is_initial or before in _ABBREVIATIONS):
            starts[token] = False
    firsts = tokens.offsets[:-1]
    starts[firsts[firsts < len(starts)]] = True
    return starts
