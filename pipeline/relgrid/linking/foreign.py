"""What the words of texts in other languages may stand for."""

from collections.abc import Sequence

import numpy as np

from relgrid.arrays import Array, is_in_sorted, stack
from relgrid.graph import scores
from relgrid.graph.store import ANY, Graph
from relgrid.linking.tables import Forms
from relgrid.linking.vocabulary import Vocabulary, find_readings, read_widely
from relgrid.text.folding import fold_in
from relgrid.text.ids import text_ids
from relgrid.text.languages import ENGLISH, prefix, split_term
from relgrid.text.morphology import STEM, loosely, morphology
from relgrid.text.profiles import profile
from relgrid.text.tokens import Tokens


def tag_words(tokens: Tokens, languages: Sequence[str]) -> list[str]:
    """Return each word with its language's prefix.

    Numbers, and Latin letters in Hindi, are English.
    """
    words = list(tokens.words)
    for code, start, end in zip(languages, tokens.offsets, tokens.offsets[1:], strict=False):
        if code != ENGLISH:
            words[start:end] = [_tagged(word, code) for word in words[start:end]]
    return words


def _tagged(word: str, language: str) -> str:
    if word.isdecimal():
        return "".join(str(int(digit)) for digit in word)
    return prefix(language) + word if profile(language).letter.search(word) else word


def read_tagged(graph: Graph, tagged: list[str]) -> Vocabulary:
    """Return the vocabulary. A foreign word is read as typed, as its lemma, or else by its stem."""
    english = read_widely(graph, ["" if word.startswith("/c/") else word for word in tagged])
    words, is_content = list(english.words), english.is_content.copy()
    is_foreign = np.zeros(len(words), bool)
    rows: list[tuple[int, str, float]] = []
    for number, word in enumerate(tagged):
        code, typed = split_term(word)
        if code != ENGLISH:
            rules, folded = (
                morphology(code),
                fold_in(code if graph.folds_by_language else ENGLISH, typed),
            )
            words[number], is_foreign[number] = prefix(code) + folded, True
            is_content[number] = loosely(folded) not in rules.function_words
            guesses = {folded: 1.0}
            if is_content[number]:
                guesses.setdefault(loosely(folded), 1.0)
                guesses.setdefault(rules.lemma(typed), scores.LEMMA)
                guesses |= {STEM + stem: scores.STEM} if (stem := rules.stem(folded)) else {}
            rows += [(number, prefix(code) + guess, trust) for guess, trust in guesses.items()]
    keys = text_ids(words)
    forms = stack([english.forms.where(~is_foreign[english.forms.word]), _forms(graph, rows)])
    forms.uses = np.where(is_foreign[forms.word], ANY * is_content[forms.word], forms.uses)
    forms = forms.plus(uses=forms.uses.astype(np.uint8)).take(forms.word.argsort(kind="stable"))
    readings = find_readings(graph, forms.where(forms.uses > 0), keys)
    return Vocabulary(words, keys, is_content, forms, readings)


def _forms(graph: Graph, rows: list[tuple[int, str, float]]) -> Forms:
    forms = Forms(
        word=np.array([row[0] for row in rows], np.int64),
        key=text_ids(row[1] for row in rows),
        confidence=np.array([row[2] for row in rows], np.float32),
    ).plus(pos=np.uint8(ANY), uses=np.uint8(ANY))
    is_stem: Array = forms.confidence == np.float32(scores.STEM)
    known = forms.word[is_in_sorted(graph.spellings.key, forms.key) & ~is_stem]
    return forms.where(~(is_stem & is_in_sorted(known, forms.word)))
