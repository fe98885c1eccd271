"""The factors of a path's score. Each lies between 0 and 1, and the score is their product."""

from typing import Any

import numpy as np

from relgrid.arrays import Array

WORDNET_WEIGHT = 2.0
"""What ConceptNet gives the edges that it took from WordNet."""
STEP = 0.8
"""For each step of a path after the first."""
SIBLING = 0.7
BRIDGE = 0.5
UNSEEN_NAME = 0.5
"""A word that WordNet knows only as a name, and that SemCor never uses: Bruno the saint."""
LEMMA = 0.9
DOUBTFUL_LEMMA = 0.7
"""The word is a dictionary word as typed, as "saw" is beside "see"."""
STEM = 0.5
"""A word of another language that shares only its stem with a term."""
INSIDE_PHRASE = 0.7
"""The word is part of a longer phrase, as "York" is in "New York"."""
FLOOR = 0.05
"""The wide method drops a WordNet path below this: it joins rare senses, or distant ones."""
FAINT = 0.005
"""Paths down to this are candidates too where the context judges them, if nothing else is."""


def strength(weight: Any) -> Any:
    return weight / (weight + 0.5)


def distance(hops: Array) -> Array:
    return (STEP ** (hops - 1.0)).astype(np.float32)


def commonness(terms: Array, counts: Array, ranks: Array, is_name: Array) -> Array:
    """Return the root of each sense's smoothed SemCor count over its term's highest."""
    smoothed = counts + 1 / np.sqrt(ranks)
    highest = np.zeros(terms.max(initial=0) + 1)
    np.maximum.at(highest, terms, smoothed)
    familiar = np.zeros(len(highest), bool)
    familiar[terms[(counts > 0) | ~is_name]] = True
    share = np.sqrt(smoothed / highest[terms])
    return np.where(familiar[terms], share, share * UNSEEN_NAME).astype(np.float32)
