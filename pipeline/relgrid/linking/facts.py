"""Merge paths into facts, and keep those that the settings allow."""

import difflib
from collections.abc import Sequence

import numpy as np

from relgrid.arrays import Array, Columns, best_of_each, present, run_starts, stack
from relgrid.errors import RelgridError
from relgrid.graph import scores
from relgrid.graph.store import ANY, Graph
from relgrid.linking.paths import Wanted, bridge_paths, direct_paths
from relgrid.linking.vocabulary import OPPOSITE
from relgrid.relations import Relation, relation_key
from relgrid.settings import LinkSettings

MORPHOLOGY = "morphology"
"""The source of a FormOf triple that comes from the words' endings."""


class FactFinder:
    def __init__(self, graph: Graph, relations: Sequence[Relation], settings: LinkSettings) -> None:
        """`relations` are in the graph's order."""
        self.graph, self.settings = graph, settings
        self.symmetric = np.array([relation.symmetric for relation in relations])
        self.allowed = ~_named(relations, settings.skip_relations)
        if settings.only_relations:
            self.allowed &= _named(relations, settings.only_relations)
        self.extra_uses = (_named(relations, ["Antonym", "DistinctFrom"]) * OPPOSITE).astype(
            np.uint8
        )
        # Odd and large, so that the low bits of a cell depend on both terms.
        self.stride = (graph.term_count + 0x9E377) | 1

    def cell(self, p: Array, h: Array | int) -> Array:
        return p.astype(np.int64) * self.stride + h

    def find(self, premise: Array, hypothesis: Array, inflected: Array, wanted: Wanted) -> Columns:
        """Paths in order of `cell` and `fact`, each with its whole fact's hops, weight and sources.

        Those three depend on the graph alone, so every shard describes a triple the same way.
        A term in `inflected` gets FormOf paths to itself.
        """
        paths = direct_paths(self.graph, premise, hypothesis, wanted)
        if len(inflected):
            paths = stack([paths, self._forms(inflected)])
        if self.settings.hops == 2:
            bridges = self._bridges(paths, bridge_paths(self.graph, premise, hypothesis, wanted))
            paths = stack([paths.plus(via=-1, p_step=0, h_step=0), bridges])
        if self.graph.has_foreign:
            paths = self._across_languages(paths)
        paths["forward"] |= self.symmetric[paths.relation]
        paths["cell"] = self.cell(paths.p, paths.h)
        key = (paths.cell * len(self.symmetric) + paths.relation) * 2 + ~paths.forward
        order = key.argsort()
        paths, starts = paths.take(order), run_starts(key[order])
        fact = np.arange(len(starts)).repeat(np.diff(starts, append=len(key)))
        extra = self.extra_uses[paths.relation]
        paths = paths.plus(
            fact=fact,
            hops=np.minimum.reduceat(paths.hops, starts)[fact],
            weight=np.maximum.reduceat(paths.weight, starts)[fact],
            source=np.bitwise_or.reduceat(paths.source, starts)[fact],
            p_pos=paths.p_pos | extra,
            h_pos=paths.h_pos | extra,
        )
        best = best_of_each(
            fact << 16 | paths.p_pos.astype(np.int64) << 8 | paths.h_pos, paths.score
        )
        kept = self.allowed[paths.relation] & (paths.weight >= np.float32(self.settings.min_weight))
        paths = paths.take(best[kept[best]])
        return paths.plus(fact=np.cumsum(np.diff(paths.fact, prepend=paths.fact[:1]) > 0))

    def _across_languages(self, paths: Columns) -> Columns:
        """A synonym in another language is a translation. A wordnet is a source of its words."""
        terms, number = self.graph.tables["terms"], self.graph.relations.index
        crosses = terms.language[paths.p] != terms.language[paths.h]
        is_translation = crosses & (paths.relation == number("Synonym"))
        return paths.plus(
            relation=np.where(is_translation, np.int32(number("Translation")), paths.relation),
            source=paths.source | terms.origin[paths.p] | terms.origin[paths.h],
        )

    def _forms(self, terms: Array) -> Columns:
        both = terms.repeat(2)
        return Columns(p=both, h=both, forward=np.arange(len(both)) % 2 == 0).plus(
            relation=np.int32(self.graph.relations.index("FormOf")),
            hops=np.int8(1),
            weight=np.float32(1),
            source=1 << len(self.graph.sources),
            score=np.float32(scores.strength(scores.WORDNET_WEIGHT)),
            p_pos=np.uint8(ANY),
            h_pos=np.uint8(ANY),
        )

    def _bridges(self, direct: Columns, bridges: Columns) -> Columns:
        """The best bridge of each two terms that nothing joins directly."""
        bridges = bridges.take(bridges.via.argsort())
        cells = self.cell(bridges.p, bridges.h)
        best = best_of_each(cells, bridges.score)
        return bridges.take(best[~present(np.sort(self.cell(direct.p, direct.h)), cells[best])])


def _named(relations: Sequence[Relation], names: Sequence[str]) -> Array:
    keys = [relation_key(relation.name) for relation in relations]
    chosen = np.zeros(len(keys), bool)
    for name in names:
        if relation_key(name) not in keys:
            close = difflib.get_close_matches(name, [r.name for r in relations], 3, cutoff=0)
            raise RelgridError(f"There is no relation {name!r}. The closest: {', '.join(close)}.")
        chosen[keys.index(relation_key(name))] = True
    return chosen
