"""Every way in which the graph joins a term of some premises to a term of some hypotheses."""

from collections.abc import Callable

import numpy as np

from relgrid.arrays import Array, is_in_sorted, join, stack
from relgrid.graph import scores
from relgrid.graph.store import ANY, EDGE, NAMED, Graph
from relgrid.graph.tables import (
    ByTerm,
)
from relgrid.linking.hierarchy import ancestors
from relgrid.linking.tables import Paths

Wanted = Callable[[Array, Array], Array]
"""Whether a premise term and a hypothesis term may meet in one pair."""


def direct_paths(
    graph: Graph, premise: Array, hypothesis: Array, wanted: Wanted, floor: float
) -> Paths:
    """Return the paths without a bridge. Those of WordNet that score below `floor` are left out."""
    paths = [
        _reach(graph, premise, hypothesis, wanted, floor, forward=True),
        _reach(graph, hypothesis, premise, wanted, floor, forward=False),
    ]
    if graph.wordnet >= 0:
        paths.append(_siblings(graph, premise, hypothesis, wanted, floor))
    if graph.steps:
        paths.append(_climb(graph, premise, hypothesis, wanted, forward=True))
        paths.append(_climb(graph, hypothesis, premise, wanted, forward=False))
    if graph.term_count > graph.word_count:
        paths.append(_names_of_one_node(graph, premise, hypothesis, wanted))
    return stack(paths)


def bridge_paths(graph: Graph, premise: Array, hypothesis: Array, wanted: Wanted) -> Paths:
    """Return paths through `via`, with p_step and h_step as in the table `neighbours`."""
    table = graph.neighbours
    p, i, h, j = _meet(graph, table, premise, table, hypothesis, wanted)
    paths = Paths(
        p=p,
        h=h,
        forward=p < h,
        weight=np.minimum(table.weight[i], table.weight[j]),
        source=_bit(table.source[i]) | _bit(table.source[j]),
        score=table.score[i] * table.score[j] * np.float32(scores.BRIDGE),
        via=table.node[i],
        p_step=table.step[i],
        h_step=table.step[j],
    )
    relation, any_pos = np.int32(graph.relations.index("Bridge")), np.uint8(ANY)
    return paths.plus(relation=relation, hops=np.int8(2), p_pos=any_pos, h_pos=any_pos)


def _reach(
    graph: Graph, heads: Array, tails: Array, wanted: Wanted, floor: float, forward: bool
) -> Paths:
    reach, senses = graph.reach, graph.senses
    head, i, tail, j = _meet(
        graph, reach, heads, senses, tails, wanted if forward else lambda a, b: wanted(b, a)
    )
    near, far = "ph" if forward else "hp"
    paths = Paths(
        {near: head, far: tail, f"{near}_pos": reach.pos[i], f"{far}_pos": senses.pos[j]},
        relation=reach.relation[i],
        forward=np.full(len(i), forward),
        hops=reach.hops[i],
        weight=reach.weight[i],
        source=_bit(reach.source[i]),
        score=reach.score[i] * senses.score[j],
    )
    return paths.where((paths.score >= floor) | (reach.source[i] != graph.wordnet))


def _climb(graph: Graph, heads: Array, tails: Array, wanted: Wanted, forward: bool) -> Paths:
    """Return the paths of several steps through the hierarchies of the user's graphs."""
    above = ancestors(graph, heads)
    above = above.where(is_in_sorted(tails, above.node))
    p, h = (above.term, above.node) if forward else (above.node, above.term)
    paths = Paths(
        {name: above[name] for name in ("relation", "hops", "weight", "source")}, p=p, h=h
    )
    return paths.plus(
        forward=forward,
        score=scores.strength(above.weight) * scores.distance(above.hops),
        p_pos=np.uint8(EDGE),
        h_pos=np.uint8(EDGE),
    ).where(wanted(p, h))


def _names_of_one_node(graph: Graph, premise: Array, hypothesis: Array, wanted: Wanted) -> Paths:
    premise, hypothesis = (terms[terms >= graph.word_count] for terms in (premise, hypothesis))
    i, j = join(graph.nodes(premise), graph.nodes(hypothesis))
    paths = Paths(p=premise[i], h=hypothesis[j])
    paths = paths.where((paths.p != paths.h) & wanted(paths.p, paths.h))
    sources = graph.entities.source
    return paths.plus(
        relation=np.int32(graph.relations.index("Synonym")),
        forward=True,
        hops=np.int8(1),
        weight=np.float32(1),
        source=_bit(sources[paths.p - graph.word_count])
        | _bit(sources[paths.h - graph.word_count]),
        score=np.float32(scores.strength(1)),
        p_pos=np.uint8(NAMED),
        h_pos=np.uint8(NAMED),
    )


def _siblings(
    graph: Graph, premise: Array, hypothesis: Array, wanted: Wanted, floor: float
) -> Paths:
    table = graph.families
    p, i, h, j = _meet(graph, table, premise, table, hypothesis, wanted)
    factor = np.float32(scores.SIBLING * scores.strength(scores.WORDNET_WEIGHT))
    hops = np.maximum(table.hops[i], table.hops[j])
    score = table.score[i] * table.score[j] * scores.distance(hops) * factor
    kept = ((table.branch[i] != table.branch[j]) & (score >= floor)).nonzero()[0]
    i, j = i[kept], j[kept]
    paths = Paths(p=p[kept], h=h[kept], p_pos=table.pos[i], h_pos=table.pos[j], score=score[kept])
    return paths.plus(
        relation=np.int32(graph.relations.index("CoHyponym")),
        forward=True,
        hops=hops[kept],
        weight=np.float32(scores.WORDNET_WEIGHT),
        source=1 << graph.wordnet,
    )


def _meet(
    graph: Graph, left: ByTerm, left_terms: Array, right: ByTerm, right_terms: Array, wanted: Wanted
) -> tuple[Array, Array, Array, Array]:
    """Return rows of two tables that share a node, as (left term, its row, right term, its row)."""
    left_owner, left_row = graph.rows(left, left_terms)
    right_owner, right_row = graph.rows(right, right_terms)
    i, j = join(left.node.take(left_row), right.node.take(right_row))
    a, b = left_terms[left_owner].take(i), right_terms[right_owner].take(j)
    kept = (wanted(a, b) & (a != b)).nonzero()[0]
    return a[kept], left_row[i[kept]], b[kept], right_row[j[kept]]


def _bit(sources: Array) -> Array:
    return 1 << sources.astype(np.int64)
