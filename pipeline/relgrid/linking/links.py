"""The links of each premise with its hypothesis: found, judged in their context, and pruned."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from relgrid.arrays import Array, best_per_group, distinct, number_items, stack
from relgrid.graph.store import Graph
from relgrid.linking.comparing.links import AKIN, comparisons
from relgrid.linking.context.candidates import Candidates, highest
from relgrid.linking.context.judge import judge
from relgrid.linking.context.rules import faint, yield_to_comparisons
from relgrid.linking.grounding import Grounding, ground
from relgrid.linking.matching import Matcher
from relgrid.linking.pair_words import PairWords
from relgrid.linking.spelling import spelling_links
from relgrid.linking.tables import Links, Stated
from relgrid.linking.triples import MORPHOLOGY
from relgrid.settings.links import CONTEXT_FREE, LinkSettings
from relgrid.text.ids import combine_ids, text_ids
from relgrid.text.languages import ENGLISH
from relgrid.verbalize.relations import Relation, relation_key

VERSION = 2
"""Raise it with any change that alters links, and say in spec.py which settings give the old."""
COMPARISON = "comparison"
_PUBLIC_GRAPHS = ("wordnet", "conceptnet")


@dataclass(frozen=True)
class Linked:
    grounding: Grounding
    premise: Array
    """Each pair's text in the grounding."""
    hypothesis: Array
    links: Links
    """In order of pair and p_start."""
    spellings: list[str]
    """The heads and tails that are not graph terms. Their numbers follow the graph's."""


class LinkFinder:
    def __init__(self, graph: Graph, settings: LinkSettings, table: Iterable[Relation]) -> None:
        self.graph, self.settings = graph, settings
        by_key = {relation_key(relation.name): relation for relation in table}
        self.relations = [by_key.pop(relation_key(name)) for name in graph.relations]
        """The table, with the graph's relations first and in its order."""
        self.relations += by_key.values()
        self.sources = [*graph.sources, MORPHOLOGY, COMPARISON]
        """A name for each bit of a link's `source`."""
        self.own_sources = sum(
            1 << bit for bit, name in enumerate(graph.sources) if name not in _PUBLIC_GRAPHS
        )
        self._names = [relation.name for relation in self.relations]
        self._matcher = Matcher(graph, settings, self.relations)

    @cached_property
    def context_free(self) -> LinkFinder:
        """Return a finder of the graph's links with the graph's scores, as rows are chosen by."""
        floor = {"min_score": 0.0} if self.settings.scoring == "context" else {}
        settings = self.settings.model_copy(update=CONTEXT_FREE | floor)
        return LinkFinder(self.graph, settings, self.relations)

    def link(
        self, premises: Sequence[str], hypotheses: Sequence[str], languages: Sequence[str] = ()
    ) -> Linked:
        """Return the links of each premise with its hypothesis.

        `languages` are the hypotheses', and matter only if the settings have a foreign one.
        """
        linked = self.candidates(premises, hypotheses, languages)
        return replace(linked, links=linked.links.take(self.kept(linked.links)))

    def kept(self, links: Links) -> Array:
        """Return the rows of the candidates that --min-score and --max-links leave."""
        rows = (links.score >= np.float32(self.settings.min_score)).nonzero()[0]
        if limit := self.settings.max_links:
            return rows[best_per_group(links.pair[rows], links.score[rows], limit)]
        return rows

    def candidates(
        self,
        premises: Sequence[str],
        hypotheses: Sequence[str],
        languages: Sequence[str] = (),
        explain: bool = False,
    ) -> Linked:
        """Return every candidate with its score and, to `explain`, its `reason`."""
        settings = self.settings
        linked = self.match(premises, hypotheses, languages)
        if explain:
            linked.links.reason = np.full(linked.links.size, "the graph's score", object)
        if settings.scoring == "graph" and settings.comparisons == "none":
            return linked
        is_english = np.ones(len(premises), bool)
        if settings.foreign:
            is_english[:] = [settings.premise_in(code) == code == ENGLISH for code in languages]
        context = PairWords(linked.grounding, linked.premise, linked.hypothesis)
        akin = linked.links.where(
            np.array([name in AKIN for name in self._names])[linked.links.relation]
            & (linked.links.score >= 0.25)
        )
        if settings.scoring == "context":
            linked, placed = self.place(linked, context)
            linked = self._judged(linked, placed, is_english, explain)
        if settings.comparisons == "builtin":
            pairs = is_english.nonzero()[0]
            found = comparisons(context, list(zip(premises, hypotheses, strict=True)), pairs, akin)
            count = linked.links.size
            linked = self._with_stated(linked, found, COMPARISON)
            if settings.scoring == "context":
                yield_to_comparisons(context, linked.links, count, self.own_sources)
        links = linked.links
        order = (links.pair << 32 | links.p_start).argsort(kind="stable")
        return replace(linked, links=links.take(order))

    def match(
        self, premises: Sequence[str], hypotheses: Sequence[str], languages: Sequence[str] = ()
    ) -> Linked:
        """Return the graph's links, with the graph's scores."""
        if self.settings.foreign:
            spoken = [*map(self.settings.premise_in, languages), *languages]
            items, text = number_items(list(zip([*premises, *hypotheses], spoken, strict=True)))
            grounding = ground(self.graph, *zip(*items, strict=True))
        else:
            texts, text = number_items([*premises, *hypotheses])
            grounding = ground(self.graph, texts)
        premise, hypothesis = text[: len(premises)], text[len(premises) :]
        found = self._matcher.match(grounding, premise, hypothesis)
        return Linked(grounding, premise, hypothesis, *found)

    def place(self, linked: Linked, context: PairWords) -> tuple[Linked, Candidates]:
        """Return what the context has to judge: the graph's links, and those of spelling.

        A faint link stays only in a premise of one sentence, as the best link of its two words.
        """
        links = linked.links
        cell = distinct(combine_ids(*(context.span(links, side)[1] for side in "ph")))[1]
        is_best = links.score == highest(cell, links.score)
        is_best &= context.premise_sentences[links.pair] == 1
        is_own = links.source & self.own_sources > 0
        linked = replace(linked, links=links.where(is_best | is_own | ~faint(links)))
        if self.graph.wordnet >= 0:
            linked = self._with_stated(linked, spelling_links(context, self.graph), MORPHOLOGY)
        placed = Candidates(context, linked.links, self._names, lambda t: self.texts(linked, t))
        return linked, placed

    def texts(self, linked: Linked, terms: Array) -> list[str]:
        """Return the texts of heads or tails, whose numbers are in ascending order."""
        count = self.graph.term_count
        others = (terms[terms >= count] - count).tolist()
        return self.graph.texts(terms[terms < count]) + [linked.spellings[n] for n in others]

    def _judged(
        self, linked: Linked, placed: Candidates, is_english: Array, explain: bool
    ) -> Linked:
        links = linked.links
        if not links.size:
            return linked
        score, reason = judge(
            placed,
            is_own=links.source & self.own_sources > 0,
            is_foreign=~is_english[links.pair],
            compares=self.settings.comparisons == "builtin",
            single_text=self.settings.single_text,
            explain=explain,
        )
        links = links.plus(score=score)
        return replace(linked, links=links if reason is None else links.plus(reason=reason))

    def _with_stated(self, linked: Linked, found: Iterable[Stated], source: str) -> Linked:
        """Return the links with those that no graph gave, as far as the settings allow them."""
        settings, links = self.settings, linked.links
        numbers = {
            name: number
            for number, name in enumerate(self._names)
            if self._matcher.triples.allowed[number] and settings.min_weight <= 1
        }
        rows = [
            row
            for row in found
            if row.relation in numbers and (row.p_end <= row.h_start or not settings.single_text)
        ]
        if not rows:
            return linked
        fields = dict(zip(Stated._fields, zip(*rows, strict=True), strict=True))
        heads, tails = fields.pop("head"), fields.pop("tail")
        spellings, place = number_items(heads + tails)
        head, tail = place.reshape(2, -1) + self.graph.term_count + len(linked.spellings)
        fields["relation"] = tuple(numbers[name] for name in fields["relation"])
        stated = Links({n: np.array(fields[n], links[n].dtype) for n in fields.keys() & links})
        stated = stated.plus(
            head=head, tail=tail, hops=1, weight=1, confidence=1, pos=0, via=-1, p_step=0, h_step=0,
            source=1 << self.sources.index(source, len(self.graph.sources)),
            triple_id=self._matcher.triple_ids(text_ids(heads), stated.relation, text_ids(tails)),
        )  # fmt: skip
        stated = Links({name: stated[name].astype(links[name].dtype) for name in links})
        return replace(linked, links=stack([links, stated]), spellings=linked.spellings + spellings)
