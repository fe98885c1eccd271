"""Merge paths into triples, and keep those that the settings allow."""

import difflib
from collections.abc import Sequence

import numpy as np

from relgrid.arrays import Array, best_of_each, is_in_sorted, run_starts, stack
from relgrid.errors import RelgridError
from relgrid.graph import scores
from relgrid.graph.store import ANY, Graph
from relgrid.linking.paths import Wanted, bridge_paths, direct_paths
from relgrid.linking.tables import Paths
from relgrid.linking.vocabulary import OPPOSITE
from relgrid.settings.links import LinkSettings
from relgrid.verbalize.relations import Relation, relation_key

MORPHOLOGY = "morphology"
"""The source of a FormOf triple that comes from the words' endings."""


class TripleFinder:
    def __init__(
        self,
        graph: Graph,
        relations: Sequence[Relation],
        settings: LinkSettings,
        floor: float = scores.FLOOR,
    ) -> None:
        """Prepare the filters. `relations` are in the graph's order."""
        self.graph, self.settings = graph, settings
        self.floor = floor if graph.method == "wide" else 0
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

    def find(self, premise: Array, hypothesis: Array, inflected: Array, wanted: Wanted) -> Paths:
        """Return paths in order of `cell` and `triple`, with the triple's hops, weight and source.

        Those three depend on the graph alone, so every shard describes a triple the same way.
        A term in `inflected` gets FormOf paths to itself.
        """
        paths = direct_paths(self.graph, premise, hypothesis, wanted, self.floor)
        if len(inflected):
            paths = stack([paths, self._forms(inflected)])
        if self.settings.hops == 2:
            bridges = self._bridges(paths, bridge_paths(self.graph, premise, hypothesis, wanted))
            paths = stack([paths.plus(via=-1, p_step=0, h_step=0), bridges])
        if self.graph.has_foreign:
            paths = self._across_languages(paths)
        paths.forward |= self.symmetric[paths.relation]
        paths.cell = self.cell(paths.p, paths.h)
        key = (paths.cell * len(self.symmetric) + paths.relation) * 2 + ~paths.forward
        order = key.argsort()
        paths, starts = paths.take(order), run_starts(key[order])
        triple = np.arange(len(starts)).repeat(np.diff(starts, append=len(key)))
        extra = self.extra_uses[paths.relation]
        paths = paths.plus(
            triple=triple,
            hops=np.minimum.reduceat(paths.hops, starts)[triple],
            weight=np.maximum.reduceat(paths.weight, starts)[triple],
            source=np.bitwise_or.reduceat(paths.source, starts)[triple],
            p_pos=paths.p_pos | extra,
            h_pos=paths.h_pos | extra,
        )
        best = best_of_each(
            triple << 16 | paths.p_pos.astype(np.int64) << 8 | paths.h_pos, paths.score
        )
        kept = self.allowed[paths.relation] & (paths.weight >= np.float32(self.settings.min_weight))
        paths = paths.take(best[kept[best]])
        return paths.plus(triple=np.cumsum(np.diff(paths.triple, prepend=paths.triple[:1]) > 0))

    def _across_languages(self, paths: Paths) -> Paths:
        """Return the paths with Translation for Synonyms across languages, and their sources."""
        terms, number = self.graph.terms, self.graph.relations.index
        crosses = terms.language[paths.p] != terms.language[paths.h]
        is_translation = crosses & (paths.relation == number("Synonym"))
        return paths.plus(
            relation=np.where(is_translation, np.int32(number("Translation")), paths.relation),
            source=paths.source | terms.origin[paths.p] | terms.origin[paths.h],
        )

    def _forms(self, terms: Array) -> Paths:
        both = terms.repeat(2)
        return Paths(p=both, h=both, forward=np.arange(len(both)) % 2 == 0).plus(
            relation=np.int32(self.graph.relations.index("FormOf")),
            hops=np.int8(1),
            weight=np.float32(1),
            source=1 << len(self.graph.sources),
            score=np.float32(scores.strength(scores.WORDNET_WEIGHT)),
            p_pos=np.uint8(ANY),
            h_pos=np.uint8(ANY),
        )

    def _bridges(self, direct: Paths, bridges: Paths) -> Paths:
        """Return the best bridge of each two terms that nothing joins directly."""
        bridges = bridges.take(bridges.via.argsort())
        cells = self.cell(bridges.p, bridges.h)
        best = best_of_each(cells, bridges.score)
        return bridges.take(
            best[~is_in_sorted(np.sort(self.cell(direct.p, direct.h)), cells[best])]
        )


def _named(relations: Sequence[Relation], names: Sequence[str]) -> Array:
    keys = [relation_key(relation.name) for relation in relations]
    chosen = np.zeros(len(keys), bool)
    for name in names:
        if relation_key(name) not in keys:
            close = difflib.get_close_matches(name, [r.name for r in relations], 3, cutoff=0)
            raise RelgridError(f"There is no relation {name!r}. The closest: {', '.join(close)}.")
        chosen[keys.index(relation_key(name))] = True
    return chosen
