"""Corrupted pairs for a relation's true ones."""

import random
from collections.abc import Sequence

from relgrid.research.probing.knowledge import Pair, RelationProbes

TRUE_TIMES = 3
"""A true pair counts this much more in learning. Else a model learns to reject every pair."""


def corrupted(known: RelationProbes, other_relation_pairs: Sequence[Pair], seed: int) -> list[Pair]:
    """Return up to five false pairs for each true one, after Bouraoui et al.

    The pair reversed; its head with two other tails of `known`; a pair of another relation; and
    that relation's head with this tail. None is a known fact, and none uses another part's heads.
    """
    deal, made = random.Random(seed), []
    tails = sorted({tail for _, tail in known.pairs})
    for head, tail in known.pairs:
        others = deal.sample(tails, min(len(tails), 2 + len(known.truths[head])))
        others = [other for other in others if other not in known.truths[head]][:2]
        made += [(tail, head), *((head, other) for other in others)]
        if other_relation_pairs:
            made += [
                deal.choice(other_relation_pairs),
                (deal.choice(other_relation_pairs)[0], tail),
            ]
    return [
        (head, tail)
        for head, tail in dict.fromkeys(made)
        if head != tail and tail not in known.truths.get(head, ())
    ]
