"""Terms of several words, found by extending every open match one word at a time."""

from functools import lru_cache

import numpy as np

from relgrid.arrays import (
    Array,
    best_of_each,
    find_all,
    is_in_sorted,
    number_items,
    rows_of,
    stack,
)
from relgrid.graph import scores
from relgrid.graph.store import ANY, Graph
from relgrid.linking.tables import Mentions
from relgrid.linking.vocabulary import Vocabulary
from relgrid.text.ids import combine_ids, text_ids
from relgrid.text.terms import ARTICLES, fold
from relgrid.text.tokens import Tokens

MAX_TOKENS = 15
_ARTICLE_KEYS = np.sort(text_ids(ARTICLES))
_APART, _JOINED, _AFTER_ABBREVIATION = range(3)


def find_phrases(
    graph: Graph, tokens: Tokens, vocabulary: Vocabulary, word: Array
) -> Mentions | None:
    """Return mentions, with `content`, their number of content words.

    `word` numbers each token's word.
    """
    prefixes, forms = graph.prefixes.key, vocabulary.forms
    continues = _continues(tokens, vocabulary, word)
    openers = forms.where(is_in_sorted(prefixes, forms.key))
    start, row = rows_of(vocabulary.offsets(openers), word)
    matches = Mentions(
        start=start,
        end=start + 1,
        key=openers.key[row],
        surface=vocabulary.keys[word[start]],
        content=vocabulary.is_content[word[start]].astype(np.int64),
    )
    offsets, is_article = vocabulary.offsets(forms), is_in_sorted(_ARTICLE_KEYS, vocabulary.keys)
    candidates = []
    for _ in range(MAX_TOKENS - 1):
        matches = matches.where(continues[matches.end])
        if not matches.size:
            break
        following = word[matches.end]
        matches.end = matches.end + 1
        owner, row = rows_of(offsets, following)
        longer = matches.take(owner)
        longer.key = combine_ids(longer.key, forms.key[row])
        longer.surface = combine_ids(longer.surface, vocabulary.keys[following[owner]])
        longer.content += vocabulary.is_content[following[owner]]
        candidates.append(longer)
        matches = stack(
            [longer.where(is_in_sorted(prefixes, longer.key)), matches.where(is_article[following])]
        )
    if not candidates:
        return None
    matches = stack(candidates)
    found, row = find_all(graph.spellings.key, matches.key)
    phrases = matches.take(found).plus(term=graph.spellings.term[row], uses=np.uint8(ANY))
    phrases.inflected = phrases.key != phrases.surface
    phrases.confidence = np.where(phrases.inflected, np.float32(scores.LEMMA), np.float32(1))
    span = phrases.start * MAX_TOKENS + phrases.end - phrases.start
    phrases = phrases.take(best_of_each(span * graph.term_count + phrases.term, phrases.confidence))
    return phrases.where(phrases.content > 0)


def _continues(tokens: Tokens, vocabulary: Vocabulary, word: Array) -> Array:
    """Return whether each token, and one past the last, can join the one before in a phrase."""
    gaps, gap = number_items(tokens.gaps)
    kind = np.fromiter(map(_gap_kind, gaps), np.int8, len(gaps))[gap]
    is_short = np.fromiter(map(len, vocabulary.words), np.int64)[word] <= 2
    continues = np.zeros(len(word) + 1, bool)
    continues[1:-1] = (kind[1:] == _JOINED) | ((kind[1:] == _AFTER_ABBREVIATION) & is_short[:-1])
    return continues


@lru_cache(maxsize=1024)
def _gap_kind(gap: str) -> int:
    """Return how a gap joins two words.

    Texts are joined by NUL, so no phrase runs from one into the next.
    """
    mark = fold(gap)
    if mark in ("'", "&") or gap == "/" or (not mark and gap.count("\n") < 2 and " -" not in gap):
        return _JOINED
    return _AFTER_ABBREVIATION if mark == "." else _APART
