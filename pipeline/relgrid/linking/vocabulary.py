"""What each distinct word of some texts may stand for."""

from dataclasses import dataclass

import numpy as np

from relgrid.arrays import Array, find_all, offsets_of, run_starts, stack
from relgrid.graph import scores
from relgrid.graph.store import ANY, EDGE, Graph
from relgrid.linking import stopwords
from relgrid.linking.lemmas import guess_lemmas
from relgrid.linking.tables import Forms, Readings
from relgrid.text.ids import text_ids
from relgrid.text.terms import fold, without_accents

OPPOSITE = 32
"""A bit of `uses` beside the parts of speech: the mention takes Antonym and DistinctFrom."""


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]
    """Folded."""
    keys: Array
    is_content: Array
    forms: Forms
    readings: Readings
    """Both are sorted by word."""

    def offsets(self, table: Forms | Readings) -> Array:
        return offsets_of(np.bincount(table.word, minlength=len(self.words)))


def read_as_typed(graph: Graph, typed: list[str]) -> Vocabulary:
    """Return the vocabulary as the published method reads it, without lemmas."""
    words = list(map(fold, typed))
    keys = text_ids(words)
    is_content = ~_among(words, stopwords.PAPER_STOP_WORDS)
    forms = Forms(word=np.arange(len(words)), key=keys).where(is_content)
    found, row = find_all(graph.spellings.key, forms.key)
    readings = Readings(word=forms.word[found], term=graph.spellings.term[row])
    readings = readings.plus(uses=np.uint8(ANY), confidence=np.float32(1), inflected=False)
    return Vocabulary(words, keys, is_content, forms, readings)


def read_widely(graph: Graph, typed: list[str]) -> Vocabulary:
    """Return the vocabulary: each word as typed, without accents, and as each lemma it may have."""
    words = list(map(fold, typed))
    keys = text_ids(words)
    is_function = np.array(
        [w in stopwords.FUNCTION_WORDS or w.endswith("n't") for w in words], bool
    )
    inflects = ~(is_function | _among(words, stopwords.KEPT_OPPOSITES))
    is_content = ~is_function | _among(typed, stopwords.ACRONYMS)
    # A lone letter is mostly an initial, and not WordNet's vitamin, element or unit.
    is_letter = np.array([len(word) == 1 and word.isalpha() for word in words], bool)
    uses = np.where(is_letter, EDGE, ANY) * is_content + OPPOSITE * _among(
        words, stopwords.OPPOSITES_ONLY
    )

    guesses = _guesses(graph, words, keys, inflects)
    forms = stack([Forms(word=np.arange(len(words)), key=keys, pos=uses), guesses])
    own, lexical = np.split(
        _parts_of_speech(graph, np.concatenate([keys, guesses.key])), [len(keys)]
    )
    attested = lexical & guesses.pos
    # A word that the lexicon cannot explain may be a regular form of any term: "emojis".
    explained = own > 0
    explained[guesses.word[attested > 0]] = True
    free = ~explained[guesses.word] & (np.fromiter(map(len, words), np.int64)[guesses.word] > 3)
    allowed = np.where(free | (guesses.pos == ANY), guesses.pos, attested)
    doubtful = np.where(own[guesses.word] > 0, scores.DOUBTFUL_LEMMA, scores.LEMMA)
    forms.uses = np.concatenate([uses, (allowed | EDGE) * (allowed > 0)]).astype(np.uint8)
    forms.confidence = np.concatenate([np.ones(len(words)), doubtful]).astype(np.float32)
    forms = forms.take(forms.word.argsort(kind="stable"))
    return Vocabulary(
        words, keys, is_content, forms, find_readings(graph, forms.where(forms.uses > 0), keys)
    )


def _guesses(graph: Graph, words: list[str], keys: Array, inflects: Array) -> Forms:
    rows = []
    for number in inflects.nonzero()[0].tolist():
        word = words[number]
        if not word.isascii() and (plain := without_accents(word)) != word:
            rows += [(number, plain, ANY), *((number, *guess) for guess in guess_lemmas(plain))]
        rows += [(number, *guess) for guess in guess_lemmas(word)]
    numbers, lemmas, pos = zip(*rows, strict=True) if rows else ((), (), ())
    regular = Forms(
        word=np.array(numbers, np.int64), key=text_ids(lemmas), pos=np.array(pos, np.uint8)
    )
    found, row = find_all(graph.exceptions.key, keys)
    exceptions = graph.exceptions
    irregular = Forms(word=found, key=exceptions.lemma[row], pos=exceptions.pos[row])
    return stack([regular, irregular.where(inflects[found] & (irregular.key != keys[found]))])


def _parts_of_speech(graph: Graph, keys: Array) -> Array:
    pos = np.zeros(len(keys), np.uint8)
    found, row = find_all(graph.lexicon.key, keys)
    pos[found] = graph.lexicon.pos[row]
    return pos


def find_readings(graph: Graph, forms: Forms, keys: Array) -> Readings:
    found, row = find_all(graph.spellings.key, forms.key)
    term = graph.spellings.term[row]
    same = forms.word[found] * graph.term_count + term
    order = same.argsort(kind="stable")
    starts = run_starts(same[order])
    first = found[order[starts]]
    return Readings(
        word=forms.word[first],
        term=term[order[starts]],
        uses=np.bitwise_or.reduceat(forms.uses[found[order]], starts),
        confidence=forms.confidence[first],
        inflected=forms.key[first] != keys[forms.word[first]],
    )


def _among(words: list[str], members: frozenset[str]) -> Array:
    return np.fromiter(map(members.__contains__, words), bool, len(words))
