"""Join the mentions of each premise with those of its hypothesis, through the graph."""

from collections.abc import Iterator, Sequence

import numpy as np

from relgrid.arrays import (
    Array,
    expand_ranges,
    is_in_sorted,
    join,
    low_bit_filter,
    number_items,
    rows_of,
    run_starts,
    stack,
)
from relgrid.graph import scores
from relgrid.graph.store import EDGE, Graph
from relgrid.linking.grounding import Grounding
from relgrid.linking.tables import MAX_LINKS, Links, Paths, TooManyLinks
from relgrid.linking.triples import TripleFinder
from relgrid.settings.links import LinkSettings
from relgrid.text.ids import combine_ids, text_ids
from relgrid.verbalize.relations import Relation

CHUNK_CELLS = 500_000
_TRIPLE_COLUMNS = ("relation", "forward", "hops", "weight", "source", "via", "p_step", "h_step")


class Matcher:
    def __init__(self, graph: Graph, settings: LinkSettings, relations: Sequence[Relation]) -> None:
        self.graph, self.settings = graph, settings
        self._relation_ids = text_ids(relation.name for relation in relations)
        floor = scores.FAINT if settings.scoring == "context" else scores.FLOOR
        self.triples = TripleFinder(graph, relations, settings, floor)

    def match(
        self, grounding: Grounding, premise: Array, hypothesis: Array
    ) -> tuple[Links, list[str]]:
        """Return the graph's links with its scores, and the heads that are not its terms."""
        counts, mentions = np.diff(grounding.offsets), grounding.mentions
        links = stack(
            [
                self._link_chunk(grounding, premise[chunk], hypothesis[chunk], chunk.start)
                for chunk in _chunks(counts[premise] * counts[hypothesis])
            ]
        )
        links, spellings = self._name_triples(grounding, links)
        links.confidence = mentions.confidence[links.p] * mentions.confidence[links.h]
        for side, text in (("p", premise), ("h", hypothesis)):
            mention, first = links.pop(side), grounding.tokens.offsets[text][links.pair]
            links[f"{side}_start"] = mentions.start[mention] - first
            links[f"{side}_end"] = mentions.end[mention] - first
        return links, spellings

    def triple_ids(self, heads: Array, relations: Array, tails: Array) -> Array:
        """Return the ids of triples, from their terms' ids and their relations' numbers."""
        return combine_ids(combine_ids(heads, self._relation_ids[relations]), tails)

    def _link_chunk(
        self, grounding: Grounding, premise: Array, hypothesis: Array, first_pair: int
    ) -> Links:
        """Return links between the mentions `p` and `h`. A cell is one mention of each side."""
        mentions, offsets, triples = grounding.mentions, grounding.offsets, self.triples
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
        is_kept = mentions.surface[p_rows[owner]] != mentions.surface[h]
        if self.settings.single_text:
            is_kept &= mentions.end[p_rows[owner]] <= mentions.start[h]
        differ = is_kept.nonzero()[0]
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
            pos=_parts_of_speech(paths)[path],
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
        links.triple_id = self.triple_ids(head_ids, links.relation, self.graph.terms.id[links.tail])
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


def _parts_of_speech(paths: Paths) -> Array:
    """Return, for each path, the parts of speech in which WordNet has its triple."""
    p, h = (np.where(pos & EDGE, 0, pos & (EDGE - 1)) for pos in (paths.p_pos, paths.h_pos))
    return np.bitwise_or.reduceat(p | h, run_starts(paths.triple))[paths.triple]


def _sorted_set(terms: Array) -> Array:
    ordered = np.sort(terms)
    return ordered[run_starts(ordered)]


def _chunks(cells: Array) -> Iterator[slice]:
    """Yield runs of pairs whose cells fit the processor's cache."""
    starts = run_starts(cells.cumsum() // CHUNK_CELLS).tolist() or [0]
    return map(slice, starts, [*starts[1:], len(cells)], strict=False)
