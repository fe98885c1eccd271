"""What a graph knows under one name."""

from collections.abc import Iterator

import numpy as np

from relgrid.arrays import Array, rows_of
from relgrid.graph.store import Graph
from relgrid.linking.grounding import ground
from relgrid.text.languages import ENGLISH, split_term

SHOWN = 12


def describe_name(graph: Graph, name: str, language: str = ENGLISH) -> str:
    """Return each node that has this name, with its id, other names, description and edges."""
    found = ground(graph, [name], [language] if language != ENGLISH else ())
    mentions = found.mentions
    is_whole = (mentions.start == 0) & (mentions.end == len(found.word))
    if nodes := np.unique(graph.nodes(mentions.term[is_whole])).tolist():
        return "\n\n".join("\n".join(_describe(graph, node)) for node in nodes)
    parts = _names(graph, np.unique(graph.nodes(mentions.term)))
    hint = f" Its parts name: {_listed(parts)}." if parts else ""
    return f"No source has the name {name!r}.{hint}"


def _describe(graph: Graph, node: int) -> Iterator[str]:
    yield _names(graph, term := np.array([node]))[0]
    if node >= graph.word_count:
        others = np.flatnonzero(graph.entities.node == node)[1:] + graph.word_count
        if len(others):
            yield f"  also: {_listed([split_term(text)[1] for text in graph.texts(others)])}"
        if description := graph.descriptions.at(term - graph.word_count)[0]:
            yield f"  {description}"
    reach = graph.reach
    outgoing = rows_of(reach.offsets, term)[1]
    outgoing = outgoing[reach.node[outgoing] < graph.term_count]
    incoming = np.flatnonzero(reach.node == node)
    heads = reach.offsets.searchsorted(incoming, "right") - 1
    for arrow, rows, ends in (("->", outgoing, reach.node[outgoing]), ("<-", incoming, heads)):
        kinds = np.stack([reach.relation[rows], reach.source[rows]], axis=1)
        for relation, source in np.unique(kinds, axis=0).tolist():
            others = np.unique(ends[(kinds == (relation, source)).all(1)])
            listed = _listed(_names(graph, others[:SHOWN]), len(others))
            yield f"  {graph.relations[relation]} {arrow} {listed} [{graph.sources[source]}]"
    senses = graph.senses.node[rows_of(graph.senses.offsets, term)[1]]
    if count := np.count_nonzero(senses >= graph.term_count):
        yield f"  senses in WordNet: {count}"


def _names(graph: Graph, terms: Array) -> list[str]:
    texts = (split_term(text)[1] for text in graph.texts(terms))
    return [
        f"{text} ({key})".strip() if key else text
        for text, key in zip(texts, graph.node_ids(terms), strict=True)
    ]


def _listed(names: list[str], total: int = 0) -> str:
    more = max(total, len(names)) - SHOWN
    return "; ".join(names[:SHOWN]) + (f"; and {more:,} more" if more > 0 else "")
