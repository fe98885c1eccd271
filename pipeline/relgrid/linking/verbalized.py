"""Words for a set of links: each triple spelled out once, and each sentence made once."""

from dataclasses import dataclass

import numpy as np

from relgrid.arrays import Array, distinct
from relgrid.linking.links import Linked, LinkFinder
from relgrid.linking.tables import PARTS, Links
from relgrid.text.ids import text_ids
from relgrid.text.languages import ENGLISH, split_term
from relgrid.verbalize.fluent import fluent_sentence
from relgrid.verbalize.sentences import bridge_sentence, sentence


@dataclass(frozen=True)
class Verbalized:
    triples: Links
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
    backward_sentences: list[str] | None
    """From tail to head. With plain wording, a reader makes them from the templates."""
    triple: Array
    """Each link's row in `triples`."""

    readings: list[str]
    """One sentence for each triple and direction that occurs, from the premise's word."""
    texts: list[str]
    """What is encoded for each reading."""
    vector_ids: Array
    reading: Array
    """Each link's row in `readings`."""


def verbalize(finder: LinkFinder, linked: Linked) -> Verbalized:
    links = linked.links
    first, triple = distinct(links.triple_id)
    triples = links.take(first)
    bridged = (triples.via >= 0).nonzero()[0] if "via" in triples else first[:0]
    ends = np.concatenate([triples.head, triples.tail, triples.get("via", first)[bridged]])
    sample, place = distinct(ends)
    split = list(map(split_term, finder.texts(linked, ends[sample])))
    spelled = [split[number][1] for number in place.tolist()]
    languages = [split[number][0] for number in place[: 2 * triples.size].tolist()]
    heads, tails = spelled[: triples.size], spelled[triples.size : 2 * triples.size]
    relations = [finder.relations[number] for number in triples.relation.tolist()]
    via: list[list[str]] = [[] for _ in heads]
    for row, middle in zip(bridged.tolist(), spelled[2 * triples.size :], strict=True):
        via[row] = [middle]

    is_fluent = finder.settings.wording == "fluent"
    is_own, pos = (triples.source & finder.own_sources > 0).tolist(), triples.pos.tolist()

    def say(row: int, forward: bool) -> str:
        """Return a triple's sentence. The user's names and foreign words stay as they are."""
        is_english = languages[row] == languages[triples.size + row] == ENGLISH
        is_plain = is_own[row] or not (is_fluent and is_english)
        if via[row]:
            steps = (triples.p_step[row], triples.h_step[row])[:: 1 if triples.forward[row] else -1]
            start, end = ((heads[row], steps[0]), (tails[row], steps[1]))[:: 1 if forward else -1]
            clause = sentence if is_plain else fluent_sentence
            return bridge_sentence(finder.relations, clause, *start, via[row][0], *end[::-1])
        if is_plain:
            return sentence(relations[row], heads[row], tails[row], forward)
        parts = "".join(part for part, bit in PARTS.items() if pos[row] & bit)
        return fluent_sentence(relations[row], heads[row], tails[row], forward, parts)

    sentences = [say(row, True) for row in range(triples.size)]
    backward = [say(row, False) for row in range(triples.size)] if is_fluent else None
    sample, reading = distinct(triple * 2 + links.forward)
    directed = list(zip(triple[sample].tolist(), links.forward[sample].tolist(), strict=True))
    texts = readings = [sentences[row] if forward else say(row, False) for row, forward in directed]
    if finder.settings.vector_text == "phrase":
        texts = [sentence(relations[row], "", "", forward, True) for row, forward in directed]
    by_mask = {
        mask: sorted({name for bit, name in enumerate(finder.sources) if mask >> bit & 1})
        for mask in set(triples.source.tolist())
    }
    sources = [by_mask[mask] for mask in triples.source.tolist()]
    return Verbalized(
        triples, heads, [relation.name for relation in relations], tails,
        (languages[: triples.size], languages[triples.size :]), via, sources, sentences, backward,
        triple, readings, texts, text_ids(texts), reading,
    )  # fmt: skip
