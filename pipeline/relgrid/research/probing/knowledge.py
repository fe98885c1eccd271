"""The known facts of one relation."""

import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

Pair = tuple[str, str]
"""Head and tail, which LAMA calls subject and object."""


@dataclass(frozen=True)
class RelationProbes:
    name: str
    pairs: list[Pair]
    """The facts to ask, each once."""
    truths: dict[str, set[str]]
    """Every true tail of their heads."""
    total: int
    """How many facts there were before any sample."""
    prompt: str | None = None
    label: str | None = None
    """What the relation is called, where its name is a code."""
    evidence: dict[Pair, list[str]] = field(default_factory=dict)
    """Sentences that state a fact, with [X] and [Y] for its terms."""

    @property
    def has_many_tails(self) -> bool:
        """Return whether heads tend to have several tails, so that one may be missing."""
        return sum(map(len, self.truths.values())) > 1.2 * len(self.truths)

    def both_ways(self) -> RelationProbes:
        """Return a symmetric relation's probes: each asked once, and true both ways."""
        asked = {frozenset(pair): pair for pair in reversed(self.pairs)}
        true = [(head, tail) for head, tails in self.truths.items() for tail in tails]
        truths = probes_of("", true, (pair[::-1] for pair in true)).truths
        total = self.total - len(self.pairs) + len(asked)
        return replace(self, pairs=list(asked.values())[::-1], truths=truths, total=total)

    def sample(self, size: int, seed: int) -> RelationProbes:
        if len(self.pairs) <= size:
            return self
        return replace(self, pairs=random.Random(seed).sample(self.pairs, size))

    def divide(self, held_out: float, seed: int) -> tuple[RelationProbes, RelationProbes]:
        """Return (to learn from, held out).

        No held-out probe is learned by its head, or reversed.
        """
        heads = sorted({head.casefold() for head, _ in self.pairs})
        count = min(max(1, round(held_out * len(heads))), len(heads) - 1)
        apart = set(random.Random(seed).sample(heads, max(0, count)))
        learning = [pair for pair in self.pairs if pair[0].casefold() not in apart]
        turned = {(tail.casefold(), head.casefold()) for head, tail in learning}
        held = [
            (head, tail)
            for head, tail in self.pairs
            if head.casefold() in apart and (head.casefold(), tail.casefold()) not in turned
        ]
        return replace(self, pairs=learning), replace(self, pairs=held)


def probes_of(name: str, pairs: Iterable[Pair], also_true: Iterable[Pair] = ()) -> RelationProbes:
    """Return a relation's probes. Heads that differ only in case share their true tails."""
    asked, truths, shared = list(dict.fromkeys(pairs)), {}, defaultdict[str, set[str]](set)
    for head, tail in (*asked, *also_true):
        truths[head] = shared[head.casefold()]
        truths[head].add(tail)
    return RelationProbes(name, asked, truths, len(asked))
