"""Join the mentions of each premise with those of its hypothesis."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from relgrid.arrays import (
    Array,
    best_per_group,
    expand_ranges,
    is_in_sorted,
    join,
    low_bit_filter,
    number_items,
    rows_of,
    run_starts,
    stack,
)
from relgrid.errors import RelgridError
from relgrid.graph.store import Graph
from relgrid.linking.grounding import Grounding, ground
from relgrid.linking.tables import Links
from relgrid.linking.triples import TripleFinder
from relgrid.settings.links import LinkSettings
from relgrid.text.ids import combine_ids, text_ids
from relgrid.verbalize.relations import Relation, relation_key

VERSION = 1
"""Raise it with any change that alters links."""
MAX_LINKS = 500_000
CHUNK_CELLS = 500_000
_TRIPLE_COLUMNS = ("relation", "forward", "hops", "weight", "source", "via", "p_step", "h_step")


class TooManyLinks(RelgridError):
    def __init__(self, pair: int) -> None:
        super().__init__(f"the pair has more than {MAX_LINKS:,} links, the limit. Split its texts.")
        self.pair = pair


@dataclass(frozen=True)
class Linked:
    grounding: Grounding
    premise: Array
    """Each pair's text in the grounding."""
    hypothesis: Array
    links: Links
    """In order of pair and p_start."""
    spellings: list[str]
    """The heads that are not graph terms. Their numbers follow the graph's."""


class LinkFinder:
    def __init__(self, graph: Graph, settings: LinkSettings, table: Iterable[Relation]) -> None:
        self.graph, self.settings = graph, settings
        by_key = {relation_key(relation.name): relation for relation in table}
        self.relations = [by_key[relation_key(name)] for name in graph.relations]
        """The table in the graph's order."""
        self._relation_ids = text_ids(relation.name for relation in self.relations)
        self._triples = TripleFinder(graph, self.relations, settings)

    def link(
        self, premises: Sequence[str], hypotheses: Sequence[str], languages: Sequence[str] = ()
    ) -> Linked:
        """Return the links of each premise with its hypothesis.

        `languages` are the hypotheses', and matter only if the settings have a foreign one.
        """
        if self.settings.foreign:
            spoken = [*map(self.settings.premise_in, languages), *languages]
            items, text = number_items(list(zip([*premises, *hypotheses], spoken, strict=True)))
            grounding = ground(self.graph, *zip(*items, strict=True))
        else:
            texts, text = number_items([*premises, *hypotheses])
            grounding = ground(self.graph, texts)
        premise, hypothesis = text[: len(premises)], text[len(premises) :]
        counts = np.diff(grounding.offsets)
        links = stack(
            [
                self._link_chunk(grounding, premise[chunk], hypothesis[chunk], chunk.start)
                for chunk in _chunks(counts[premise] * counts[hypothesis])
            ]
        )
        links, spellings = self._name_triples(grounding, links)
        if self.settings.min_score:
            links = links.where(links.score >= np.float32(self.settings.min_score))
        if self.settings.max_links:
            links = links.take(best_per_group(links.pair, links.score, self.settings.max_links))
        for side, text in (("p", premise), ("h", hypothesis)):
            mention, first = links.pop(side), grounding.tokens.offsets[text][links.pair]
            links[f"{side}_start"] = grounding.mentions.start[mention] - first
            links[f"{side}_end"] = grounding.mentions.end[mention] - first
        return Linked(grounding, premise, hypothesis, links, spellings)

    def _link_chunk(
        self, grounding: Grounding, premise: Array, hypothesis: Array, first_pair: int
    ) -> Links:
        """Return links between the mentions `p` and `h`. A cell is one mention of each side."""
        mentions, offsets, triples = grounding.mentions, grounding.offsets, self._triples
        pair, p_rows = rows_of(offsets, premise)
        h_rows = rows_of(offsets, hypothesis)[1]
        owner, h = rows_of(offsets, hypothesis[pair])
        cells = triples.cell(mentions.term[p_rows], 0).take(owner)
        cells += mentions.term.take(h)
        occurs = low_bit_filter(cells)
        rows = np.concatenate([p_rows, h_rows])
        paths = triples.find(
            _sorted_set(mentions.term[p_rows]),
            _sorted_set(mentions.term[h_rows]),
            _sorted_set(mentions.term[rows[mentions.inflected[rows]]]),
            lambda p, h: occurs(triples.cell(p, h)),
        )
        starts = run_starts(paths.cell)
        stops = np.append(starts[1:], paths.size)
        cell, group = join(cells, paths.cell[starts])
        owner, h = owner[cell], h[cell]
        differ = (mentions.surface[p_rows[owner]] != mentions.surface[h]).nonzero()[0]
        owner, h, group = owner[differ], h[differ], group[differ]
        triple_counts = paths.triple[stops[group] - 1] - paths.triple[starts[group]] + 1
        totals = np.bincount(pair[owner], triple_counts, 1)
        if totals.max() > MAX_LINKS:
            raise TooManyLinks(first_pair + int(totals.argmax()))

        cell, path = expand_ranges(starts[group], stops[group])
        p, h_of = p_rows[owner[cell]], h[cell]
        fits = (paths.p_pos[path] & mentions.uses[p] > 0) & (
            paths.h_pos[path] & mentions.uses[h_of] > 0
        )
        cell, path = cell[fits], path[fits]
        first = run_starts(cell * paths.size + paths.triple[path])
        score = np.maximum.reduceat(paths.score[path], first)
        cell, path = cell[first], path[first]
        p, h = p_rows[owner[cell]], h[cell]
        swap = np.where(triples.symmetric[paths.relation], paths.p > paths.h, ~paths.forward)
        return Links(
            {name: paths[name][path] for name in _TRIPLE_COLUMNS if name in paths},
            head=np.where(swap, paths.h, paths.p)[path],
            tail=np.where(swap, paths.p, paths.h)[path],
            pair=pair[owner[cell]] + first_pair,
            p=p,
            h=h,
            score=score * mentions.confidence[p] * mentions.confidence[h],
        )

    def _name_triples(self, grounding: Grounding, links: Links) -> tuple[Links, list[str]]:
        """Add `triple_id`. A path from a term to itself becomes: the word as typed FormOf it."""
        mentions = grounding.mentions
        head_ids = self.graph.terms.id[links.head]
        forms = (links.head == links.tail).nonzero()[0]
        heads = np.where(links.forward[forms], links.p[forms], links.h[forms])
        inflected = mentions.inflected[heads]
        spellings, place = number_items([grounding.spelling(m) for m in heads[inflected].tolist()])
        links["head"][forms[inflected]] = self.graph.term_count + place
        head_ids[forms[inflected]] = text_ids(spellings)[place]
        links.triple_id = combine_ids(
            combine_ids(head_ids, self._relation_ids[links.relation]),
            self.graph.terms.id[links.tail],
        )
        if not len(forms):
            return links, spellings

        def identity(rows: Array) -> Array:
            cell = combine_ids(mentions.start[links.p[rows]], mentions.start[links.h[rows]])
            return combine_ids(combine_ids(cell, links.pair[rows]), links.triple_id[rows])

        kept = np.ones(links.size, bool)
        kept[forms] = False
        stated = (kept & (links.relation == links.relation[forms[0]])).nonzero()[0]
        kept[forms] = inflected & ~is_in_sorted(np.sort(identity(stated)), identity(forms))
        return links.where(kept), spellings


def _sorted_set(terms: Array) -> Array:
    ordered = np.sort(terms)
    return ordered[run_starts(ordered)]


def _chunks(cells: Array) -> Iterator[slice]:
    """Yield runs of pairs whose cells fit the processor's cache."""
    starts = run_starts(cells.cumsum() // CHUNK_CELLS).tolist() or [0]
    return map(slice, starts, [*starts[1:], len(cells)])
