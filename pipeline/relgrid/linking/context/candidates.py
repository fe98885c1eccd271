"""Candidate links, placed among the words of their pairs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from relgrid.arrays import Array, Columns, distinct, offsets_of
from relgrid.linking.pair_words import PairWords
from relgrid.linking.tables import Links


class End(Columns):
    """One end of each link. `start` and `last` are places among the pairs' words."""

    start: Array
    last: Array
    shared: Array
    """The share of its content words that the other text has."""
    has_lemma: Array
    is_spare: Array
    """Whether its own text has the word more often than the other."""


class Candidates:
    def __init__(
        self,
        context: PairWords,
        links: Links,
        relations: list[str],
        spell: Callable[[Array], list[str]],
    ) -> None:
        """Place the links. `spell` gives the texts of heads and tails from their numbers."""
        self.context, self.links, self._relations = context, links, relations
        self.p, self.h = self._end("p"), self._end("h")
        self.cell = distinct(self.p.last << 32 | self.h.last)[1]
        """One number for the links between the same two words."""
        ends = np.concatenate([links.head, links.tail])
        first, self._term = distinct(ends)
        self._terms = spell(ends[first])

    def has_relation(self, *names: str) -> Array:
        return np.array([name in names for name in self._relations])[self.links.relation]

    def of_terms(self, function: Callable[[str], Any], kind: type) -> Array:
        """Return [2, links, ...] a function of each head's text, and of each tail's."""
        found: Array = np.array(list(map(function, self._terms)), kind)
        return found[self._term.reshape(2, -1)]

    def _end(self, side: str) -> End:
        words = self.context.words
        start, stop = self.context.span(self.links, side)
        last, content = stop - 1, self.context.count_content(start, stop)
        shared = offsets_of(words.is_content & (words.equals > 0))
        share = (shared[stop] - shared[start]) / content.clip(1)
        return End(
            start=start,
            last=last,
            shared=np.where(content > 0, share, words.equals[last] > 0),
            has_lemma=words.has_lemma[last] & words.has_lemma[start],
            is_spare=words.repeats[last] > words.equals[last],
        )


def highest(groups: Array, values: Array) -> Array:
    """Return, for each value, the highest of its group. Groups are small whole numbers."""
    top = np.zeros(groups.max(initial=0) + 1, values.dtype)
    np.maximum.at(top, groups, values)
    return top[groups]
