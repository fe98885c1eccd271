"""Find the graph's terms in texts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relgrid.arrays import Array, expand_ranges, number_items, rows_of, stack
from relgrid.graph import scores
from relgrid.graph.store import Graph
from relgrid.linking.names import with_names
from relgrid.linking.phrases import find_phrases
from relgrid.linking.tables import Mentions
from relgrid.linking.vocabulary import Vocabulary, read_as_typed, read_widely
from relgrid.text.languages import split_term
from relgrid.text.tokens import Tokens, tokenize
lazy from relgrid.linking.foreign import read_tagged, tag_words


@dataclass(frozen=True)
class Grounding:
    tokens: Tokens
    vocabulary: Vocabulary
    word: Array
    """Each token's number in the vocabulary."""
    mentions: Mentions
    """Sorted by `start`."""
    offsets: Array
    """Text t owns the mentions from `offsets[t]` up to `offsets[t + 1]`."""

    def spelling(self, mention: int) -> str:
        span = self.word[self.mentions.start[mention] : self.mentions.end[mention]]
        first, *rest = (self.vocabulary.words[number] for number in span)
        return " ".join([first, *(split_term(word)[1] for word in rest)])

    def unknown_words(self) -> dict[str, int]:
        """Return how often each content word stands where no term was found, numbers apart."""
        uncovered = self.vocabulary.is_content[self.word]
        uncovered[expand_ranges(self.mentions.start, self.mentions.end)[1]] = False
        numbers, counts = np.unique(self.word[uncovered], return_counts=True)
        found: dict[str, int] = {}
        for number, count in zip(numbers.tolist(), counts.tolist(), strict=True):
            if not (word := split_term(self.vocabulary.words[number])[1])[:1].isdigit():
                found[word] = found.get(word, 0) + count
        return found


def ground(graph: Graph, texts: Sequence[str], languages: Sequence[str] = ()) -> Grounding:
    """Return the texts' tokens, and the graph's terms that they mention.

    Without `languages`, every text is English.
    """
    wide = graph.method == "wide"
    tokens = tokenize(texts, plain=not wide)
    if languages:
        typed, word = number_items(tag_words(tokens, languages))
        vocabulary = read_tagged(graph, typed)
    else:
        typed, word = number_items(tokens.words)
        vocabulary = (read_widely if wide else read_as_typed)(graph, typed)
    start, row = rows_of(vocabulary.offsets(vocabulary.readings), word)
    mentions = Mentions(vocabulary.readings.take(row)).plus(start=start, end=start + 1)
    mentions.surface = vocabulary.keys[mentions.pop("word")]
    if wide and (phrases := find_phrases(graph, tokens, vocabulary, word)):
        compounds = phrases.where(phrases.content > 1)
        factor = np.ones(len(word), np.float32)
        factor[expand_ranges(compounds.start, compounds.end)[1]] = scores.INSIDE_PHRASE
        mentions.confidence *= factor[start]
        mentions = stack([mentions, phrases])
    if graph.names:
        mentions = with_names(graph, texts, tokens, vocabulary, word, mentions)
    mentions = mentions.take(mentions.start.argsort(kind="stable"))
    return Grounding(
        tokens, vocabulary, word, mentions, mentions.start.searchsorted(tokens.offsets)
    )
