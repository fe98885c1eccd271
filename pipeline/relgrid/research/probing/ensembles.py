"""Choose among prompts, or weigh them, on facts that are not reported."""

from collections.abc import Sequence

import torch
from torch import Tensor

from relgrid.arrays import chunks_of
from relgrid.research.probing.ranking import ROWS_AT_ONCE, Mix, ProbeRanker

RIVALS = 256
"""Weights are learned against this many wrong answers for each fact, the likeliest."""
PENALTY = 1.0
"""Times the weights' squares, against the summed loss. It keeps few facts from overfitting."""
MIN_SHARE = 0.02


def best_first(ranker: ProbeRanker, prompts: Sequence[str]) -> dict[str, float]:
    """Return each prompt's precision at 1, in order. The mean reciprocal rank breaks ties."""
    ranks = {prompt: ranker.ranks({prompt: 1}) for prompt in prompts}
    scores = {prompt: ((of == 1).mean(), (1 / of).mean()) for prompt, of in ranks.items()}
    return {p: float(scores[p][0]) for p in sorted(scores, key=scores.__getitem__, reverse=True)}


def average(prompts: Sequence[str]) -> Mix:
    return dict.fromkeys(prompts, 1 / len(prompts))


def learn_weights(ranker: ProbeRanker, prompts: Sequence[str], start: Mix) -> Mix:
    """Return the shares under which the true tails are likeliest. The smallest are dropped."""
    parts = []
    for rows in chunks_of(ranker.all, ROWS_AT_ONCE):
        wrong = ranker.without_true(ranker.logits(start, rows), rows)
        count = min(RIVALS, int(wrong.isfinite().sum(1).min()))
        answers = torch.cat([ranker.gold[rows].to(wrong.device), wrong.topk(count).indices], 1)
        parts.append(
            torch.stack([ranker.logits({p: 1}, rows).gather(1, answers) for p in prompts], 2)
        )
    logits = torch.cat(parts).cpu()
    roots = torch.full((len(prompts),), len(prompts) ** -0.5, requires_grad=True)
    optimizer = torch.optim.LBFGS([roots], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        weights = roots**2
        value = PENALTY * (weights**2).sum() - (logits @ weights).log_softmax(1)[:, 0].sum()
        value.backward()
        return value

    optimizer.step(loss)
    weights = roots.detach() ** 2
    weights *= weights >= MIN_SHARE * weights.max()
    shares = zip(prompts, (weights / weights.sum()).tolist(), strict=True)
    return dict(sorted((item for item in shares if item[1]), key=lambda item: -item[1]))
