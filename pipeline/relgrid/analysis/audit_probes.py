"""Ways to answer without reading. Each returns a function that gives every item's credit."""

from collections import Counter
from collections.abc import Callable
from itertools import chain, pairwise, product
from typing import Any

import numpy as np
import pyarrow.compute as pc

from relgrid.analysis.audit_items import Items
from relgrid.arrays import Array
from relgrid.bundle.schema import CORRECT
from relgrid.text.tokens import QUESTION_END

Solver = Callable[[Items], Array]
Probe = Callable[[Items], Solver]
"""Takes the items to learn from."""


def majority_label(known: Items) -> Solver:
    """Return a solver that gives the commonest label, or the right choice's usual place."""

    def answers(items: Items) -> Array:
        return (
            np.flatnonzero(items.labels == CORRECT) - items.starts if _asks(items) else items.labels
        )

    commonest = Counter(answers(known).tolist()).most_common(1)[0][0]
    return lambda items: answers(items) == commonest


def longest_choice(_known: Items) -> Solver:
    return lambda items: items.credit(pc.utf8_length(items.rows["hypothesis"]).to_numpy())


def rarest_word(known: Items) -> Solver:
    """Return a solver that picks the choice with the word that the known items use least."""
    stems = (known.premises[start] for start in known.starts)
    uses = Counter(chain.from_iterable(chain(stems, known.hypotheses)))

    def rarity(words: list[str]) -> float:
        return -min((uses[word] for word in words), default=np.inf)

    return lambda items: items.credit(np.array(list(map(rarity, items.hypotheses))))


def hypothesis_only(known: Items) -> Solver:
    return _by_text(known, lambda items: list(map(_grams, items.hypotheses)))


def last_four_tokens(known: Items) -> Solver:
    """Return a solver that pairs the question's last four words with each word of a choice."""

    def features(items: Items) -> list[list[str]]:
        return [
            _grams(choice) + list(map("|".join, product(stem[-QUESTION_END:], choice)))
            for stem, choice in zip(items.premises, items.hypotheses, strict=True)
        ]

    return _by_text(known, features)


def relation_counts(known: Items) -> Solver:
    return _linear(known, lambda items: np.log1p(items.relations))


def _grams(words: list[str]) -> list[str]:
    return [*words, *map(" ".join, pairwise(words)), f"#{min(len(words), 20)}"]


def _by_text(known: Items, features: Callable[[Items], list[list[str]]]) -> Solver:
    from sklearn.feature_extraction.text import TfidfVectorizer

    weights = TfidfVectorizer(analyzer=list, binary=True)
    learned = weights.fit_transform(features(known))
    return _linear(
        known, lambda items: learned if items is known else weights.transform(features(items))
    )


def _linear(known: Items, features: Callable[[Items], Any]) -> Solver:
    from sklearn.linear_model import RidgeClassifier

    model = RidgeClassifier(alpha=3).fit(features(known), known.labels)

    def solve(items: Items) -> Array:
        if _asks(items):
            # The scores are for the later of the two labels, which is "incorrect".
            return items.credit(-model.decision_function(features(items)).round(9))
        return model.predict(features(items)) == items.labels

    return solve


def _asks(items: Items) -> bool:
    return bool(items.sizes[0] > 1)
