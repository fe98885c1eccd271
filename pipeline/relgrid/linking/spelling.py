"""Two spellings of one word: a typing mistake, or a compound with and without its space."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np

from relgrid.arrays import is_in_sorted, join
from relgrid.graph.store import Graph
from relgrid.linking.pair_words import PairWords
from relgrid.linking.tables import Stated

SHORTEST = 6
"""Shorter words are too often one letter away from another word."""
SCORE = 0.5
Numbered = list[tuple[str, int]]
"""Words, each with its number in the vocabulary."""


def spelling_links(context: PairWords, graph: Graph) -> Iterator[Stated]:
    """Yield links from a word that the other text lacks to that text's spelling of it."""
    words, vocabulary = context.words, context.grounding.vocabulary
    spelled, size = vocabulary.words, len(vocabulary.words)
    forms, mentions = vocabulary.forms, context.grounding.mentions
    is_listed = is_in_sorted(graph.lexicon.key, forms.key) & (forms.uses > 0)
    is_known = np.bincount(forms.word, is_listed, size) > 0
    is_entity = np.zeros(len(context.grounding.word), bool)
    is_entity[mentions.start[mentions.term >= graph.word_count]] = True
    is_free = words.is_content & ~words.has_lemma & ~is_entity[words.token]
    is_lower = np.bincount(words.word[is_free & ~context.is_capital], minlength=size) > 0
    free = np.unique(words.word[is_free]).tolist()
    numbers = [(spelled[n], n) for n in free if spelled[n].isalpha() and spelled[n].isascii()]
    # A word with a capital may be a name, which no dictionary can correct.
    lower = [(word, n) for word, n in numbers if is_lower[n] and len(word) >= SHORTEST]
    content = defaultdict(list)
    for number in vocabulary.is_content.nonzero()[0].tolist():
        content[spelled[number]].append(number)
    unknown = [(word, n) for word, n in lower if not is_known[n]]
    known = [(word, n) for word, n in numbers if is_known[n] and len(word) >= SHORTEST]
    found = [*_mistakes(unknown, known), *_compounds(lower, content)]
    if not found:
        return
    head, first, second = np.array(sorted(found)).T
    at, row = join(np.where(is_free, words.word, -1), head)
    i, other = join((words.text[at] ^ 1) * size + first[row], words.text * size + words.word)
    for a, b, last in zip(at[i].tolist(), other.tolist(), second[row[i]].tolist(), strict=True):
        end = b + (1 if last < 0 else 2)
        if last < 0:
            is_found = is_free[b]
        else:
            is_found = end <= context.offsets[words.text[b] + 1] and words.word[b + 1] == last
            is_found = is_found and context.grounding.tokens.gaps[words.token[b + 1]] in (" ", "-")
        if is_found:
            yield _stated(context, a, b, end)


def _stated(context: PairWords, at: int, start: int, end: int) -> Stated:
    words, spelled = context.words, context.grounding.vocabulary.words
    spans = sorted([(at, at + 1), (start, end)])
    pair = int(words.text[at]) // 2
    p, h = (np.array(span) - context.offsets[2 * pair + side] for side, span in enumerate(spans))
    head, tail = spelled[words.word[at]], " ".join(spelled[n] for n in words.word[start:end])
    return Stated(pair, p[0], p[1], h[0], h[1], head, "SpellingOf", tail, at < start, SCORE, "")


def _mistakes(unknown: Numbered, known: Numbered) -> set[tuple[int, int, int]]:
    """Return (unknown word, known word, -1) where dropping a letter of each makes them one."""
    by_shorter = defaultdict(list)
    initials = {word[0] for word, _ in unknown}
    for word, number in known:
        if word[0] in initials:
            for shorter in _without_a_letter(word):
                by_shorter[shorter].append(number)
    return {
        (number, other, -1)
        for word, number in unknown
        for shorter in _without_a_letter(word)
        for other in by_shorter.get(shorter, ())
    }


def _without_a_letter(word: str) -> list[str]:
    """Return the word, and each spelling that lacks one of its letters after the first."""
    return [word[:n] + word[n + 1 :] for n in range(1, len(word) + 1)]


def _compounds(numbers: Numbered, parts: dict[str, list[int]]) -> Iterator[tuple[int, int, int]]:
    """Yield (compound, its first word, its second word in the singular or the plural)."""
    for word, number in numbers:
        for cut in range(3, len(word) - 2):
            if word[:cut] in parts:
                for rest in {word[cut:], word[cut:] + "s", word[cut:].removesuffix("s")}:
                    yield from product([number], parts[word[:cut]], parts.get(rest, ()))
