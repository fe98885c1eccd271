"""A candidate's score: the fitted estimate that it fits its context, and the rules over that."""

import csv
from functools import cache
from pathlib import Path

import numpy as np

from relgrid.arrays import Array
from relgrid.linking.context.candidates import Candidates, highest
from relgrid.linking.context.features import features_of
from relgrid.linking.context.rows import row_shift
from relgrid.linking.context.rules import rules
from relgrid.settings.links import MIN_SCORE

WEIGHTS = Path(__file__).with_name("weights.csv")
BIAS = "bias"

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
    "rows": ("in a row that matters", "too weak among many rows"),
}
"""For each group of features, what it says for a link and what against."""


def judge(
    candidates: Candidates,
    *,
    is_own: Array,
    is_foreign: Array,
    compares: bool,
    single_text: bool,
    explain: bool,
) -> tuple[Array, Array | None]:
    """Return each candidate's score and, to `explain`, the reason for it.

    `is_own` marks the user's own edges, and `is_foreign` the links of pairs with another language.
    Within a single text, the graph's score stands for the fit.
    """
    links = candidates.links
    pushes = {} if single_text else _pushes(candidates)
    fit = 1 / (1 + np.exp(-sum(pushes.values()) - _typical_logit())) if pushes else links.score
    # The fit is of two words. Among their triples, the graph's order stands.
    fit = fit * (links.score / highest(candidates.cell, links.score).clip(1e-9)).clip(0.1) ** 0.05
    reasons = _reasons(pushes, fit) if explain else None
    score = fit
    for rule in rules(candidates, fit, is_own, is_foreign, compares, single_text):
        score = np.where(rule.applies, rule.scores, score)
        if reasons is not None:
            reasons[rule.applies] = rule.reason
    return score.round(4).astype(np.float32), reasons


def _pushes(candidates: Candidates) -> dict[str, Array]:
    """Return what each group of features adds to the log-odds of a typical candidate.

    Summing in order, and not by a matrix product, keeps a score the same in any batch.
    """
    pushes = {group: np.zeros(candidates.links.size) for group in _REASONS}
    for name, values in features_of(candidates).items():
        weight, mean = _weights()[name]
        pushes[name.split(":")[0]] += weight * (values - np.float64(mean))
    return pushes | {"rows": row_shift(candidates)}


def _typical_logit() -> float:
    return sum(weight * mean for weight, mean in _weights().values())


def _reasons(pushes: dict[str, Array], fit: Array) -> Array:
    """Return the two groups of features that did most to raise, or to lower, each estimate."""
    if not pushes:
        return np.full(len(fit), "the graph's score", object)
    reasons = np.empty(len(fit), object)
    for link, row in enumerate(np.stack(list(pushes.values()), 1).tolist()):
        against = int(fit[link] < MIN_SCORE)
        (_, first), (push, second), *_ = sorted(
            zip(row, _REASONS.values(), strict=True), reverse=not against
        )
        is_telling = push < 0 if against else push > 0
        reasons[link] = f"{first[against]}, {second[against]}" if is_telling else first[against]
    return reasons


@cache
def _weights() -> dict[str, tuple[float, float]]:
    """Return each feature's weight, and its mean among the plausible candidates of the fit."""
    lines = [line for line in WEIGHTS.read_text("utf-8").splitlines() if not line.startswith("#")]
    return {r["feature"]: (float(r["weight"]), float(r["mean"])) for r in csv.DictReader(lines)}
