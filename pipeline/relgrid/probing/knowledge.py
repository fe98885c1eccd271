"""The known facts of one relation."""

import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

Pair = tuple[str, str]
"""Head and tail, which LAMA calls subject and object."""


@dataclass(frozen=True)
class Known:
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
        """Then a head that has a tail may lack another."""
        return sum(map(len, self.truths.values())) > 1.2 * len(self.truths)

    def sample(self, size: int, seed: int) -> "Known":
        if len(self.pairs) <= size:
            return self
        return replace(self, pairs=random.Random(seed).sample(self.pairs, size))

    def divide(self, held_out: float, seed: int) -> tuple["Known", "Known"]:
        """(to learn from, held out). All the facts of one head fall on one side."""
        heads = sorted({head for head, _ in self.pairs})
        count = min(max(1, round(held_out * len(heads))), len(heads) - 1)
        apart = set(random.Random(seed).sample(heads, max(0, count)))
        first, second = (
            replace(self, pairs=[pair for pair in self.pairs if (pair[0] in apart) == side])
            for side in (False, True)
        )
        return first, second


def known_of(name: str, pairs: Iterable[Pair], also_true: Iterable[Pair] = ()) -> Known:
    asked, truths = list(dict.fromkeys(pairs)), defaultdict(set)
    for head, tail in (*asked, *also_true):
        truths[head].add(tail)
    return Known(name, asked, dict(truths), len(asked))
