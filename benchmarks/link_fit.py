"""How well the default links agree with people's alignments, on pairs that the fit never saw.

`python -m benchmarks.link_fit --fit` first fits the weights again, on the other pairs.
"""

import sys

import numpy as np
from sklearn.linear_model import LogisticRegression

import relgrid
from benchmarks.common import CACHE, CONCEPTNET, show
from relgrid.linking.context import judge
from relgrid.linking.context.features import features_of
from relgrid.linking.pair_words import PairWords
from tests.helpers.alignments import chunks_joined, precision_and_recall, read_alignments

HEADER = """\
# A logistic regression for whether a candidate link joins two chunks that people aligned.
# Fitted by `python -m benchmarks.link_fit --fit` on two thirds of the training pairs of
# SemEval-2016 task 2, interpretable semantic textual similarity (Agirre et al., 2016).
# The mean is among candidates whose words have no equal; explanations measure from it.
feature,weight,mean
"""
GRAPHS = {"WordNet and ConceptNet": CONCEPTNET, "WordNet alone": "none"}
BANDS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)


def finder(conceptnet, **settings):
    return relgrid.Linker(conceptnet=conceptnet, cache=CACHE, **settings)._finder


def texts(pairs):
    return [pair.premise for pair in pairs], [pair.hypothesis for pair in pairs]


def fit():
    """Fit with and without ConceptNet, and with bridges, so that one file serves all."""
    pairs, rows, labels, shares = read_alignments(held_out=False), [], [], []
    for conceptnet, hops, share in ((CONCEPTNET, 1, 1), ("none", 1, 0.3), (CONCEPTNET, 2, 0.2)):
        found = finder(conceptnet, hops=hops)
        linked = found.match(*texts(pairs))
        context = PairWords(linked.grounding, linked.premise, linked.hypothesis)
        linked, candidates = found.place(linked, context)
        features = features_of(candidates)
        rows.append(np.stack(list(features.values()), 1))
        labels += map(bool, chunks_joined(pairs, linked))
        shares += [share] * linked.links.size
    table = np.concatenate(rows)
    model = LogisticRegression(C=0.5, max_iter=2_000).fit(table, labels, shares)
    means = table[table[:, list(features).index("equal: words shared")] == 0].mean(0)
    lines = [
        (judge.BIAS, model.intercept_[0], 1),
        *zip(features, model.coef_[0], means, strict=True),
    ]
    judge.WEIGHTS.write_text(HEADER + "".join(f"{n},{w:.3f},{m:.3f}\n" for n, w, m in lines))


def report(title, pairs, linked):
    joined = chunks_joined(pairs, linked)
    precision, recall = precision_and_recall(pairs, linked.links.pair, joined)
    count = len(joined) / len(pairs)
    show(
        f"{title}: precision / recall / links a pair",
        f"{precision:.1%} / {recall:.1%} / {count:.1f}",
    )


def main(held_out=True):
    pairs = read_alignments(held_out)
    for name, conceptnet in GRAPHS.items():
        report(name, pairs, finder(conceptnet).link(*texts(pairs)))
    others = [{"min_score": score} for score in (0, 0.2, 0.4, 0.5, 0.7)]
    others += [{"hops": 2}, {"scoring": "graph", "comparisons": "none"}, {"preset": "paper"}]
    for settings in others:
        report(settings, pairs, finder(CONCEPTNET, **settings).link(*texts(pairs)))
    linked = finder(CONCEPTNET, min_score=0).link(*texts(pairs))
    right, scores = np.array(list(map(bool, chunks_joined(pairs, linked)))), linked.links.score
    band = np.digitize(scores, BANDS[1:-1])
    for number in np.unique(band):
        among = band == number
        show(
            f"Scores from {BANDS[number]}: links / mean score / right",
            f"{among.sum()} / {scores[among].mean():.2f} / {right[among].mean():.2f}",
        )


if __name__ == "__main__":
    if "--fit" in sys.argv:
        fit()
    main()
