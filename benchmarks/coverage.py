"""The share of substituted words that get a link, beside the same words shuffled."""

import gzip
import json
import random
import tomllib
from itertools import permutations
from pathlib import Path

import numpy as np

import relgrid
from benchmarks.common import CACHE, CONCEPTNET, DATA, infotabs_bundle, show

SHUFFLED = 5_000
BANDS = (0, 0.15, 0.3, 0.5, 1)


def own_lists(rarer=False):
    lists = tomllib.loads(Path(__file__).with_name("substitutions.toml").read_text())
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


def by_band(linker, pairs):
    """Links a pair, for each band of scores."""
    scores = [link.score for pair in pairs for link in linker(*pair)]
    return np.histogram(scores, BANDS)[0] / len(pairs)


def main():
    wide = relgrid.Linker(conceptnet=CONCEPTNET, cache=CACHE)
    linkers = {
        "default": wide,
        "WordNet alone": relgrid.Linker(conceptnet="none", cache=CACHE),
        "--preset paper": relgrid.Linker(conceptnet=CONCEPTNET, cache=CACHE, preset="paper"),
    }
    for title, groups in {
        "BATS": bats(),
        "own lists": own_lists(),
        "own lists, rarer words": own_lists(True),
    }.items():
        for name, linker in linkers.items():
            found, by_chance = (
                shares(linker, groups),
                (best_scores(linker, shuffled(groups)) > 0).mean(),
            )
            target = ">= 90% / <= 15%" * (linker is wide)
            show(
                f"{title}, {name}: true / shuffled",
                f"{np.mean(list(found.values())):.1%} / {by_chance:.1%}",
                target,
            )
            if linker is wide:
                print("   ", ", ".join(f"{group} {share:.0%}" for group, share in found.items()))
    with gzip.open(DATA / "snli" / "snli_1.0_dev.jsonl.gz") as file:
        snli = [(row["sentence1"], row["sentence2"]) for row in map(json.loads, file)][::5]
    tables = [
        (e.premise, e.hypothesis) for e in infotabs_bundle("infotabs-links", encoder="none")["dev"]
    ]
    words = [pair for pairs in bats().values() for pair in pairs]
    for title, pairs in {"BATS": words, "SNLI dev": snli, "InfoTabS dev": tables}.items():
        ratios = by_band(wide, pairs) / by_band(wide, shuffled({title: pairs}))
        print(f"{title}: links in true pairs over shuffled, scores in {BANDS}: {ratios.round(1)}")
