"""The hierarchies of the user's graphs, followed from the terms that some texts mention."""

import numpy as np

from relgrid.arrays import Array, Columns, best_of_each, is_in_sorted, rows_of, stack
from relgrid.graph.own_part import HIERARCHY
from relgrid.graph.store import Graph

MAX_HOPS = 7
MAX_SYNONYMS = 2
"""In a row. A longer chain drifts from one sense of a word to another."""
MAX_ANCESTORS = 1_000
"""A term with this many is followed no further."""

# Row: what a path says so far. Column: its next step. Both are in the order of HIERARCHY.
_SAYS = np.array([[0, 1, 2, 3], [1, 1, -1, -1], [2, 2, -1, -1], [3, -1, -1, 3]])


class Walks(Columns):
    term: Array
    node: Array
    relation: Array
    hops: Array
    """Synonyms count only in a path of nothing else."""
    synonyms: Array
    """How many of its last steps are synonyms."""
    weight: Array
    source: Array
    """A bit for each source."""


def ancestors(graph: Graph, terms: Array) -> Walks:
    """Return the shortest path from each term to all that it reaches in two steps or more."""
    steps, numbers = graph.steps, np.array(list(map(graph.relations.index, HIERARCHY)), np.int32)
    kind_of = np.zeros(len(graph.relations), np.int64)
    kind_of[numbers] = np.arange(len(numbers))
    walks = Walks(term=np.arange(len(terms)), node=terms).plus(
        relation=0, hops=np.int8(0), synonyms=np.int8(0), weight=np.float32(np.inf), source=0
    )
    levels, seen, reached = [walks.take(slice(0))], walks.term[:0], np.zeros(len(terms))
    while walks.size:
        owner, row = rows_of(steps.offsets, walks.node)
        walks, kind = walks.take(owner), kind_of[steps.relation[row]]
        walks = walks.plus(
            node=steps.node[row],
            relation=_SAYS[walks.relation, kind],
            hops=walks.hops + (kind > 0),
            synonyms=np.where(kind > 0, np.int8(0), walks.synonyms + 1),
            weight=np.minimum(walks.weight, steps.weight[row]),
            source=walks.source | 1 << steps.source[row].astype(np.int64),
        )
        key = (walks.term * graph.term_count + walks.node) * len(numbers) + walks.relation
        is_new = (walks.node != terms[walks.term]) & ~is_in_sorted(seen, key)
        is_short = (walks.hops <= MAX_HOPS) & (walks.synonyms <= MAX_SYNONYMS)
        kept = (is_new & is_short & (walks.relation >= 0)).nonzero()[0]
        kept = kept[best_of_each(key[kept], walks.weight[kept])]
        walks, seen = walks.take(kept), np.sort(np.concatenate([seen, key[kept]]))
        levels.append(walks)
        reached += np.bincount(walks.term, minlength=len(terms))
        walks = walks.where(reached[walks.term] < MAX_ANCESTORS)
    found = stack([levels[0], *levels[2:]])
    return found.plus(
        term=terms[found.term],
        relation=numbers[found.relation],
        hops=np.where(found.hops > 0, found.hops, found.synonyms),
    )
