"""A candidate's score: the fitted estimate that it fits its context, and the rules over that."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relgrid.arrays import Array, offsets_of
from relgrid.graph import scores
from relgrid.linking.comparing.numbers import is_numeral
from relgrid.linking.context.candidates import Candidates, highest
from relgrid.linking.context.features import Features, features_of
from relgrid.linking.tables import Links
from relgrid.settings.links import MIN_SCORE

WEIGHTS = Path(__file__).with_name("weights.csv")
BIAS = "bias"
RARER_SENSE = 0.25
"""A triple below this share of the graph's best score for the same two words is of other senses."""

_REASONS = {
    "equal": ("neither word has its equal", "a word has its equal in the other text"),
    "relation": ("a close relation", "a loose relation"),
    "graph": ("strong in the graph", "weak in the graph"),
    "grammar": ("like parts of speech", "unlike parts of speech"),
    "sense": ("senses of one topic", "senses of different topics"),
    "phrase": ("matching phrases", "parts of different phrases"),
    "neighbours": ("matching neighbours", "different neighbours"),
    "place": ("like places", "places far apart"),
    "rivals": ("no better partner", "other partners compete"),
}
"""For each group of features, what it says for a link and what against."""


class Rule(NamedTuple):
    reason: str
    applies: Array
    scores: Array | float


def judge(
    candidates: Candidates, is_own: Array, *, compares: bool, single_text: bool, explain: bool
) -> tuple[Array, Array | None]:
    """Return each candidate's score and, to `explain`, the reason for it.

    `is_own` marks the user's own edges. Within a single text, the graph's score stands for the fit.
    """
    links = candidates.links
    features = {} if single_text else features_of(candidates)
    fit = links.score if single_text else estimate(features)
    reasons = _reasons(features, fit) if explain else None
    score = fit
    for rule in _rules(candidates, fit, is_own, compares, single_text):
        score = np.where(rule.applies, rule.scores, score)
        if reasons is not None:
            reasons[rule.applies] = rule.reason
    return score.round(4).astype(np.float32), reasons


def faint(links: Links) -> Array:
    """Return which links are too weak in the graph to stand without a context."""
    return (links.pos > 0) & (links.score < 0.999 * scores.FLOOR * links.confidence)


def estimate(features: Features) -> Array:
    """Return the regression's estimate. Summing in order keeps it the same in any batch."""
    logit = np.full(len(next(iter(features.values()))), _weights()[BIAS][0])
    for name, values in features.items():
        logit += np.float64(_weights()[name][0]) * values
    return 1 / (1 + np.exp(-logit))


def _rules(
    candidates: Candidates, fit: Array, is_own: Array, compares: bool, single_text: bool
) -> list[Rule]:
    """Return the rules. A later one overrides an earlier."""
    links, p, h = candidates.links, candidates.p, candidates.h
    lifted = MIN_SCORE + (1 - MIN_SCORE) * fit
    is_low = fit < MIN_SCORE
    is_faint = faint(links)
    share = links.score / highest(candidates.cell, links.score).clip(1e-9)
    is_opposite = candidates.has_relation("Antonym") & (links.hops == 1) & (links.score >= 0.3)
    is_only = _is_only_difference(candidates)
    words = candidates.context.words
    lengths = np.bincount(words.text, words.is_content, len(candidates.context.offsets))
    is_alone = np.maximum(lengths[2 * links.pair], lengths[2 * links.pair + 1]) <= 2
    offsets = candidates.context.offsets
    has_rows = (
        words.sentence[offsets[2 * links.pair]] < words.sentence[offsets[2 * links.pair + 1] - 1]
    )
    numerals = candidates.of_terms(is_numeral, bool).all(0)
    return [
        Rule(
            "the premise has the opposite of the hypothesis's word",
            is_low & is_opposite & (has_rows | ((p.shared < 1) & (h.shared == 1))),
            lifted,
        ),
        Rule("the texts differ in just these words", is_only & ~is_faint, np.maximum(fit, 0.7)),
        Rule(
            "rare senses, with no context to support them",
            is_faint & (is_alone | single_text),
            fit * MIN_SCORE / 2,
        ),
        Rule("these words have likelier senses", share < RARER_SENSE, fit * RARER_SENSE),
        Rule("numbers are compared instead", numerals & compares, 0),
        Rule("a link across languages", candidates.of_terms(_is_foreign, bool).any(0), lifted),
        Rule("an edge of your own graph", is_own, lifted),
    ]


def _is_foreign(term: str) -> bool:
    return term.startswith("/c/")


def _is_only_difference(candidates: Candidates) -> Array:
    """Return whether the texts have the same content words before a link, and the same after."""
    context, pair = candidates.context, candidates.links.pair
    words, p, h = context.words, candidates.p, candidates.h
    rank = offsets_of(words.is_content)
    first, stop = rank[context.offsets[:-1]], rank[context.offsets[1:]]
    place = (rank[:-1] - first[words.text]).astype(np.uint64)
    from_end = (stop[words.text] - rank[:-1]).astype(np.uint64)
    keys = words.key.view(np.uint64) * words.is_content
    # Sums of hashes, each times its place, tell whether two runs of words are the same.
    ahead, behind = (offsets_of((keys * (2 * at + 1)).view(np.int64)) for at in (place, from_end))
    before = [ahead[e.start] - ahead[context.offsets[2 * pair + n]] for n, e in enumerate((p, h))]
    after = [
        behind[context.offsets[2 * pair + n + 1]] - behind[e.last + 1] for n, e in enumerate((p, h))
    ]
    return (before[0] == before[1]) & (after[0] == after[1])


def _reasons(features: Features, fit: Array) -> Array:
    """Return the two groups of features that did most to raise, or to lower, each estimate."""
    if not features:
        return np.full(len(fit), "the graph's score", object)
    pushes = {group: np.zeros(len(fit)) for group in _REASONS}
    for name, values in features.items():
        weight, mean = _weights()[name]
        pushes[name.split(":")[0]] += weight * (values - mean)
    reasons = np.empty(len(fit), object)
    for link, row in enumerate(np.stack(list(pushes.values()), 1).tolist()):
        against = int(fit[link] < MIN_SCORE)
        ranked = sorted(zip(row, _REASONS.values(), strict=True), reverse=not against)
        reasons[link] = ", ".join(wordings[against] for _, wordings in ranked[:2])
    return reasons


@cache
def _weights() -> dict[str, tuple[float, float]]:
    """Return each feature's weight, and its mean among the plausible candidates of the fit."""
    lines = [line for line in WEIGHTS.read_text("utf-8").splitlines() if not line.startswith("#")]
    return {r["feature"]: (float(r["weight"]), float(r["mean"])) for r in csv.DictReader(lines)}
