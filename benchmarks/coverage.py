"""The share of substituted words that get a link, beside the same words shuffled."""

import gzip
import json

import numpy as np

import relgrid
from benchmarks.common import CACHE, CONCEPTNET, DATA, infotabs_bundle, show
from tests.helpers.substitutions import bats, best_scores, own_lists, shares, shuffled

BANDS = (0, 0.15, 0.3, 0.5, 1)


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
