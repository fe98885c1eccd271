"""Known facts from whatever the user names: files, a bundle, or a compiled graph."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from relgrid.arrays import Array, join
from relgrid.bundle import reader
from relgrid.bundle.pinning import is_bundle
from relgrid.errors import RelgridError
from relgrid.graph.store import Graph, is_graph
from relgrid.research.probing.files import read_files
from relgrid.research.probing.knowledge import Pair, RelationProbes, probes_of
from relgrid.research.probing.settings import InduceSettings, ProbeSettings
from relgrid.text.languages import ENGLISH, split_term
from relgrid.verbalize.relations import Relation, relation_key, relation_table


def read_knowledge(
    settings: ProbeSettings | InduceSettings,
) -> list[tuple[RelationProbes, Relation]]:
    """Return every relation of the source, with its row of the relation table."""
    if not settings.source:
        raise RelgridError("Name the facts: LAMA's files, a triples file, a graph or a bundle.")
    source, stored = Path(settings.source).expanduser(), {}
    if is_bundle(settings.source):
        bundle = reader.open(settings.source)
        found = list(_of_bundle(bundle))
        stored = {row["name"]: Relation(**row) for row in bundle.manifest["relations"]}
    elif is_graph(source):
        found = list(_of_graph(Graph(source), settings.max_facts, settings.seed))
    else:
        found = read_files(source)
    names = [known.label or known.name for known in found]
    table = {relation_key(row.name): row for row in relation_table(names, settings.templates)}
    results = []
    for known, name in zip(found, names, strict=True):
        row = table.get(relation_key(known.name)) or table[relation_key(name)]
        row = row if settings.templates else stored.get(known.name, row)
        if row.symmetric:
            known = known.both_ways()
        results.append(
            (known.sample(settings.max_facts, settings.seed), replace(row, name=known.name))
        )
    return results


def select_relations(
    knowledge: list[tuple[RelationProbes, Relation]], names: list[str]
) -> list[tuple[RelationProbes, Relation]]:
    """Return the named relations, or all.

    A file of BATS also goes by its first word, such as E01.
    """
    picked: dict[str, tuple[RelationProbes, Relation]] = {}
    for name in names:
        matches = {
            known.name: (known, row)
            for known, row in knowledge
            if relation_key(name) in map(relation_key, (known.name, known.name.split(" [")[0]))
        }
        if not matches:
            there = ", ".join(known.name for known, _ in knowledge[:60])
            raise RelgridError(f"There is no relation {name!r}. Choose from: {there}.")
        picked |= matches
    if not knowledge:
        raise RelgridError("The source has no facts in English. Pass another.")
    return list(picked.values()) or knowledge


def _of_bundle(bundle: reader.Bundle) -> Iterator[RelationProbes]:
    """Yield each relation's probes from a bundle's triples.

    An ancestor several steps up is true, but is not asked for.
    """
    triples = bundle.triples.to_pandas()
    is_english = (triples.head_language == ENGLISH) & (triples.tail_language == ENGLISH)
    for name, rows in triples[is_english & (triples.via.map(len) == 0)].groupby("relation"):
        if len(direct := rows[rows.hops <= 1]):
            yield probes_of(
                name, *(zip(part["head"], part["tail"], strict=True) for part in (direct, rows))
            )


def _of_graph(graph: Graph, size: int, seed: int) -> Iterator[RelationProbes]:
    """Yield each relation's probes from a graph.

    Only a sample is spelled out. A WordNet row stands for every word of its synset.
    """
    reach, senses = graph.reach, graph.senses
    heads, words = (
        np.arange(graph.term_count).repeat(np.diff(table.offsets)) for table in (reach, senses)
    )
    width = np.bincount(senses.node, minlength=int(reach.node.max(initial=0)) + 1)

    def spelled(rows: Array) -> list[Pair]:
        sense, row = join(senses.node, reach.node[rows])
        pairs = zip(graph.texts(heads[rows[row]]), graph.texts(words[sense]), strict=True)
        return [
            (a, b)
            for a, b in pairs
            if a and b and a != b and split_term(a)[0] == split_term(b)[0] == ENGLISH
        ]

    for number, name in enumerate(graph.relations):
        rows = np.flatnonzero(reach.relation == number)
        direct = rows[reach.hops[rows] <= 1]
        asked = np.random.default_rng(seed).permutation(direct)[:size]
        known = probes_of(name, spelled(asked), spelled(rows[np.isin(heads[rows], heads[asked])]))
        if known.pairs:
            is_sample = len(direct) > size
            yield replace(known, total=int(width[reach.node[direct]].sum())) if is_sample else known
