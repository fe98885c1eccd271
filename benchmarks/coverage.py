"""The share of substituted words that get a link, beside the same words shuffled."""

import numpy as np

import relgrid
from benchmarks.common import CACHE, CONCEPTNET, show
from tests.helpers.substitutions import bats, best_scores, own_lists, shares, shuffled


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
