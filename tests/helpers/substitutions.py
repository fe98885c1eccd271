"""Pairs of words that substitute for each other, and how many of them get a link."""

import random
import tomllib
from itertools import permutations

import numpy as np

from tests.helpers.places import DATA, FIXTURES

SHUFFLED = 5_000


def own_lists(rarer=False):
    lists = tomllib.loads((FIXTURES / "substitutions.toml").read_text())
    lists = lists["rarer"] if rarer else lists
    groups = {
        name: list(permutations(text.split(", "), 2)) for name, text in lists["groups"].items()
    }
    return groups | {
        name: [tuple(pair.strip().split("/")) for pair in text.split(",")]
        for name, text in lists["pairs"].items()
    }


def bats():
    """Each word with the first of its answers."""
    return {
        path.stem: [
            (line.split()[0], line.split()[1].split("/")[0].replace("_", " "))
            for line in path.read_text().splitlines()
            if line.strip()
        ]
        for path in sorted((DATA / "probing" / "BATS_3.0" / "4_Lexicographic_semantics").iterdir())
    }


def best_scores(linker, pairs):
    """For each pair the best link's score, or 0."""
    return np.array([max((link.score for link in linker(*pair)), default=0) for pair in pairs])


def shuffled(groups, count=SHUFFLED):
    """Every list weighs the same. Two words of one list meet by chance, and count as shuffled."""
    deal, lists = random.Random(0), list(groups.values())
    return [
        (deal.choice(deal.choice(lists))[0], deal.choice(deal.choice(lists))[1])
        for _ in range(count)
    ]


def shares(linker, groups):
    return {name: (best_scores(linker, pairs) > 0).mean() for name, pairs in groups.items()}
