"""Where a model ranks each fact's tail, once the head's other true tails are set aside."""

from collections import Counter
from collections.abc import Mapping
from functools import cache

import numpy as np
import torch
from torch import Tensor

from relgrid.arrays import Array, chunks_of
from relgrid.research.probing.cloze import Cloze
from relgrid.research.probing.knowledge import RelationProbes
from relgrid.research.probing.reports import RANK_FIGURES

ROWS_AT_ONCE = 256
CLOSE = 0.15
"""16-bit arithmetic can swap two answers whose logits are this near."""
MAX_TOKENS = 12
Mix = Mapping[str, float]
"""Each prompt's weight in a sum of log-probabilities."""


class ProbeRanker:
    """The facts whose tail is one token."""

    def __init__(self, cloze: Cloze, known: RelationProbes, spaced: bool) -> None:
        self.cloze, self.truths = cloze, known.truths
        self.pairs = [pair for pair in known.pairs if len(cloze.tokens(pair[1], spaced)) == 1]
        self.gold = torch.tensor([cloze.tokens(tail, spaced) for _, tail in self.pairs]).view(-1, 1)
        self.true = {
            head: [
                ids[0] for tail in self.truths[head] if len(ids := cloze.tokens(tail, spaced)) == 1
            ]
            for head in {head for head, _ in self.pairs}
        }
        self.states = cache(lambda prompt: cloze.states(self._questions(prompt, self.all)))
        self.all = np.arange(len(self.pairs))

    def ranks(self, mix: Mix, exact: bool = False) -> Array:
        """Return each true tail's rank, from 1. `exact` decides a close first place in float32."""
        ranks, leads = np.empty(len(self.pairs), np.int64), np.empty(len(self.pairs))
        for rows in chunks_of(self.all, ROWS_AT_ONCE):
            ranks[rows], leads[rows] = self._place(self.logits(mix, rows), rows)
        if exact and not self.cloze.path.startswith("float32"):
            for rows in chunks_of(np.flatnonzero(abs(leads) < CLOSE), ROWS_AT_ONCE):
                ranks[rows] = self._place(self.logits(mix, rows, exact=True), rows)[0]
        return ranks

    def logits(self, mix: Mix, rows: Array, exact: bool = False) -> Tensor:
        """Return the mixed logits, which are log-probabilities plus a constant for each probe."""
        total = None
        for prompt, weight in mix.items():
            if exact:
                states = self.cloze.states(self._questions(prompt, rows), exact=True)
            else:
                states = self.states(prompt)[rows]
            logits = self.cloze.logits(states).mul_(weight)
            total = logits if total is None else total.add_(logits)
        assert total is not None
        return total

    def without_true(self, logits: Tensor, rows: Array) -> Tensor:
        """Set the logits of every true tail to minus infinity, in place, and return them."""
        cells = [(n, id) for n, row in enumerate(rows) for id in self.true[self.pairs[row][0]]]
        logits[tuple(torch.tensor(cells).T)] = -torch.inf
        return logits

    def baseline(self, seen: ProbeRanker) -> Array:
        """Return the ranks by how often each tail occurs in `seen`."""
        counts = Counter(tail for _, tail in seen.pairs).most_common()
        place = {tail: number for number, (tail, _) in enumerate(counts)}
        return np.array(
            [
                1 + place[tail] - sum(place.get(t, np.inf) < place[tail] for t in self.truths[head])
                if tail in place
                else np.inf
                for head, tail in self.pairs
            ]
        )

    def _questions(self, prompt: str, rows: Array) -> list[str]:
        return [self.cloze.question(prompt, self.pairs[row][0]) for row in rows]

    def _place(self, logits: Tensor, rows: Array) -> tuple[Array, Array]:
        """Return (rank, lead over the best wrong answer)."""
        own = logits.gather(1, self.gold[rows].to(logits.device))
        wrong = self.without_true(logits, rows)
        leads = own[:, 0] - wrong.amax(1)
        return 1 + wrong.gt_(own).sum(1).cpu().numpy(), leads.cpu().numpy()


def long_ranks(cloze: Cloze, known: RelationProbes, prompt: str) -> Array:
    """Return the rank of each tail of several tokens among all the relation's tails.

    A tail of n tokens scores their mean log-probability in n blanks.
    """
    spelled = {tail: cloze.tokens(tail, cloze.is_spaced(prompt)) for _, tail in known.pairs}
    tails = [tail for tail, ids in spelled.items() if 0 < len(ids) <= MAX_TOKENS]
    column = {tail: number for number, tail in enumerate(tails)}
    asked = [(head, tail) for head, tail in known.pairs if tail in column and spelled[tail][1:]]
    scores = np.empty((len(asked), len(tails)), np.float32)
    for size in {len(spelled[tail]) for tail in tails} if asked else ():
        columns = [number for number, tail in enumerate(tails) if len(spelled[tail]) == size]
        ids = torch.tensor([spelled[tails[number]] for number in columns], device=cloze.device)
        states = cloze.states([cloze.question(prompt, head, size) for head, _ in asked], size)
        for start in range(0, len(asked), step := ROWS_AT_ONCE // size):
            logits = cloze.logits(states[start * size : (start + step) * size])
            chances = logits.log_softmax(1).unflatten(0, (-1, size))[:, torch.arange(size), ids]
            scores[start : start + step, columns] = chances.mean(2).cpu().numpy()
    ranks = np.empty(len(asked), np.int64)
    for row, (head, tail) in enumerate(asked):
        own = scores[row, column[tail]]
        scores[row, [column[true] for true in known.truths[head] if true in column]] = -np.inf
        ranks[row] = 1 + (scores[row] > own).sum()
    return ranks


def figures(ranks: Array, k: int) -> dict[str, float | None]:
    values = dict(zip(RANK_FIGURES, (ranks <= 1, ranks <= k, 1 / ranks), strict=True))
    return {name: float(each.mean()) if len(ranks) else None for name, each in values.items()}
