"""Join the mentions of each premise with those of its hypothesis."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from relgrid.arrays import (
    Array,
    Columns,
    best_per_group,
    join,
    low_bit_filter,
    number_items,
    present,
    rows_of,
    run_starts,
    spread,
    stack,
)
from relgrid.errors import RelgridError
from relgrid.graph.store import Graph
from relgrid.linking.facts import FactFinder
from relgrid.linking.grounding import Grounding, ground
from relgrid.relations import Relation, relation_key
from relgrid.settings import LinkSettings
from relgrid.words import combine_ids, text_ids

VERSION = 1
"""Raise it with any change that alters links."""
MAX_LINKS = 500_000
CHUNK_CELLS = 500_000
_FACT_COLUMNS = ("relation", "forward", "hops", "weight", "source", "via", "p_step", "h_step")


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
    links: Columns
    """In order of pair and p_start.

    pair, p_start, p_end, h_start, h_end, forward, score, triple_id
    head, tail, relation, hops, weight, source; via, p_step and h_step with bridges
    """
    spellings: list[str]
    """The heads that are not graph terms. Their numbers follow the graph's."""


class LinkFinder:
    def __init__(self, graph: Graph, settings: LinkSettings, table: Iterable[Relation]) -> None:
        self.graph, self.settings = graph, settings
        by_key = {relation_key(relation.name): relation for relation in table}
        self.relations = [by_key[relation_key(name)] for name in graph.relations]
        """The table in the graph's order."""
        self._relation_ids = text_ids(relation.name for relation in self.relations)
        self._facts = FactFinder(graph, self.relations, settings)

    def link(
        self, premises: Sequence[str], hypotheses: Sequence[str], languages: Sequence[str] = ()
    ) -> Linked:
        """`languages` are the hypotheses', and matter only if the settings have a foreign one."""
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
    ) -> Columns:
        """Links between the mentions `p` and `h`. A cell is one mention of each side."""
        mentions, offsets, facts = grounding.mentions, grounding.offsets, self._facts
        pair, p_rows = rows_of(offsets, premise)
        h_rows = rows_of(offsets, hypothesis)[1]
        owner, h = rows_of(offsets, hypothesis[pair])
        cells = facts.cell(mentions.term[p_rows], 0).take(owner)
        cells += mentions.term.take(h)
        occurs = low_bit_filter(cells)
        rows = np.concatenate([p_rows, h_rows])
        paths = facts.find(
            _sorted_set(mentions.term[p_rows]),
            _sorted_set(mentions.term[h_rows]),
            _sorted_set(mentions.term[rows[mentions.inflected[rows]]]),
            lambda p, h: occurs(facts.cell(p, h)),
        )
        starts = run_starts(paths.cell)
        stops = np.append(starts[1:], paths.size)
        cell, group = join(cells, paths.cell[starts])
        owner, h = owner[cell], h[cell]
        differ = (mentions.surface[p_rows[owner]] != mentions.surface[h]).nonzero()[0]
        owner, h, group = owner[differ], h[differ], group[differ]
        fact_counts = paths.fact[stops[group] - 1] - paths.fact[starts[group]] + 1
        totals = np.bincount(pair[owner], fact_counts, 1)
        if totals.max() > MAX_LINKS:
            raise TooManyLinks(first_pair + int(totals.argmax()))

        cell, path = spread(starts[group], stops[group])
        p, h_of = p_rows[owner[cell]], h[cell]
        fits = (paths.p_pos[path] & mentions.uses[p] > 0) & (
            paths.h_pos[path] & mentions.uses[h_of] > 0
        )
        cell, path = cell[fits], path[fits]
        first = run_starts(cell * paths.size + paths.fact[path])
        score = np.maximum.reduceat(paths.score[path], first)
        cell, path = cell[first], path[first]
        p, h = p_rows[owner[cell]], h[cell]
        swap = np.where(facts.symmetric[paths.relation], paths.p > paths.h, ~paths.forward)
        return Columns(
            {name: paths[name][path] for name in _FACT_COLUMNS if name in paths},
            head=np.where(swap, paths.h, paths.p)[path],
            tail=np.where(swap, paths.p, paths.h)[path],
            pair=pair[owner[cell]] + first_pair,
            p=p,
            h=h,
            score=score * mentions.confidence[p] * mentions.confidence[h],
        )

    def _name_triples(self, grounding: Grounding, links: Columns) -> tuple[Columns, list[str]]:
        """Add `triple_id`. A path from a term to itself becomes: the word as typed FormOf it."""
        mentions = grounding.mentions
        head_ids = self.graph.term_ids[links.head]
        forms = (links.head == links.tail).nonzero()[0]
        heads = np.where(links.forward[forms], links.p[forms], links.h[forms])
        inflected = mentions.inflected[heads]
        spellings, place = number_items([grounding.spelling(m) for m in heads[inflected].tolist()])
        links["head"][forms[inflected]] = self.graph.term_count + place
        head_ids[forms[inflected]] = text_ids(spellings)[place]
        links["triple_id"] = combine_ids(
            combine_ids(head_ids, self._relation_ids[links.relation]),
            self.graph.term_ids[links.tail],
        )
        if not len(forms):
            return links, spellings

        def identity(rows: Array) -> Array:
            cell = combine_ids(mentions.start[links.p[rows]], mentions.start[links.h[rows]])
            return combine_ids(combine_ids(cell, links.pair[rows]), links.triple_id[rows])

        kept = np.ones(links.size, bool)
        kept[forms] = False
        stated = (kept & (links.relation == links.relation[forms[0]])).nonzero()[0]
        kept[forms] = inflected & ~present(np.sort(identity(stated)), identity(forms))
        return links.where(kept), spellings


def _sorted_set(terms: Array) -> Array:
    ordered = np.sort(terms)
    return ordered[run_starts(ordered)]


def _chunks(cells: Array) -> Iterator[slice]:
    """Runs of pairs whose cells fit the processor's cache."""
    starts = run_starts(cells.cumsum() // CHUNK_CELLS).tolist() or [0]
    return map(slice, starts, [*starts[1:], len(cells)])
