"""The one-step neighbours of each term, through which bridges run."""

import numpy as np

from relgrid.arrays import best_of_each, join, stack
from relgrid.graph.tables import (
    Neighbours,
    Reach,
    Senses,
)

MAX_NEIGHBOURS = 100
"""A concept with more is a hub, and would bridge words that have nothing to do with each other."""
MIN_SCORE = 0.3


def find_neighbours(reach: Reach, senses: Senses, term_count: int) -> Neighbours:
    """Return each term's neighbours in both directions, without the hubs."""
    near = reach.where((reach.hops == 1) & (reach.score >= MIN_SCORE))
    i, j = join(near.node, senses.node)
    edges = near.take(i).plus(node=senses.term[j], score=near.score[i] * senses.score[j])
    edges = edges.where((edges.term != edges.node) & (edges.score >= MIN_SCORE))
    out = Neighbours({name: edges[name] for name in ("term", "node", "score", "weight", "source")})
    both = stack(
        [
            out.plus(step=edges.relation * 2),
            out.plus(step=edges.relation * 2 + 1, term=out.node, node=out.term),
        ]
    )
    both = both.take(best_of_each(both.term.astype(np.int64) * term_count + both.node, both.score))
    return both.where(np.bincount(both.node, minlength=term_count)[both.node] <= MAX_NEIGHBOURS)
