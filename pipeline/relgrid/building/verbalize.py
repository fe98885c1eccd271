"""Words for a set of links: each triple spelled out once, and each sentence made once."""

from dataclasses import dataclass

import numpy as np

from relgrid.arrays import Array, Columns, distinct
from relgrid.encoding.sentences import bridge_sentence, sentence
from relgrid.languages import split_term
from relgrid.linking.facts import MORPHOLOGY
from relgrid.linking.links import Linked, LinkFinder
from relgrid.words import text_ids


@dataclass(frozen=True)
class Verbalized:
    facts: Columns
    """One row of the links for each triple, in order of triple_id. The lists run beside it."""
    heads: list[str]
    relations: list[str]
    tails: list[str]
    languages: tuple[list[str], list[str]]
    """Of the heads, and of the tails."""
    via: list[list[str]]
    sources: list[list[str]]
    sentences: list[str]
    """From head to tail."""
    fact: Array
    """Each link's row in `facts`."""

    readings: list[str]
    """One sentence for each triple and direction that occurs, from the premise's word."""
    texts: list[str]
    """What is encoded for each reading."""
    vector_ids: Array
    reading: Array
    """Each link's row in `readings`."""


def verbalize(finder: LinkFinder, linked: Linked) -> Verbalized:
    graph, links = finder.graph, linked.links
    first, fact = distinct(links.triple_id)
    facts = links.take(first)
    bridged = (facts.via >= 0).nonzero()[0] if "via" in facts else first[:0]
    ends = np.concatenate([facts.head, facts.tail, facts.get("via", first)[bridged]])
    sample, place = distinct(ends)
    terms = ends[sample]
    known = terms < graph.term_count
    words = graph.texts(terms[known]) + [
        linked.spellings[n] for n in terms[~known] - graph.term_count
    ]
    split = list(map(split_term, words))
    spelled = [split[number][1] for number in place.tolist()]
    languages = [split[number][0] for number in place[: 2 * facts.size].tolist()]
    heads, tails = spelled[: facts.size], spelled[facts.size : 2 * facts.size]
    relations = [finder.relations[number] for number in facts.relation.tolist()]
    via: list[list[str]] = [[] for _ in heads]
    for row, middle in zip(bridged.tolist(), spelled[2 * facts.size :], strict=True):
        via[row] = [middle]

    def say(row: int, forward: bool, phrase_only: bool = False) -> str:
        if phrase_only or not via[row]:
            return sentence(relations[row], heads[row], tails[row], forward, phrase_only)
        steps = (facts.p_step[row], facts.h_step[row])[:: 1 if facts.forward[row] else -1]
        start, end = ((heads[row], steps[0]), (tails[row], steps[1]))[:: 1 if forward else -1]
        return bridge_sentence(finder.relations, *start, via[row][0], *end[::-1])

    sentences = [say(row, True) for row in range(facts.size)]
    sample, reading = distinct(fact * 2 + links.forward)
    directed = list(zip(fact[sample].tolist(), links.forward[sample].tolist(), strict=True))
    texts = readings = [sentences[row] if forward else say(row, False) for row, forward in directed]
    if finder.settings.vector_text == "phrase":
        texts = [say(row, forward, phrase_only=True) for row, forward in directed]
    names = [*graph.sources, MORPHOLOGY]
    by_mask = {
        mask: sorted({name for bit, name in enumerate(names) if mask >> bit & 1})
        for mask in set(facts.source.tolist())
    }
    sources = [by_mask[mask] for mask in facts.source.tolist()]
    return Verbalized(
        facts, heads, [relation.name for relation in relations], tails,
        (languages[: facts.size], languages[facts.size :]), via, sources, sentences,
        fact, readings, texts, text_ids(texts), reading,
    )  # fmt: skip
