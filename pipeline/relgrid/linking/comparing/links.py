"""Comparisons as links."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from relgrid.arrays import Array
from relgrid.linking.comparing.pairing import Akin, Compared, Placed, Text, pair_values
from relgrid.linking.comparing.reading import read_values
from relgrid.linking.pair_words import PairWords
from relgrid.linking.tables import MAX_LINKS, Links, Stated, TooManyLinks
from relgrid.text.ids import text_id

AKIN = ("Synonym", "SimilarTo", "FormOf", "DerivedFrom", "IsA", "SpellingOf")
"""The relations by which a hypothesis may speak of a row without using its word."""
_ALSO_AKIN = {
    text_id(word): {text_id(key)}
    for key, words in {
        "population": "people resident inhabitant citizen",
        "office": "gross earn make profit",
        "budget": "cost spend",
        "bear": "birth birthday",
        "die": "death",
        "height": "tall",
        "weight": "weigh",
    }.items()
    for word in words.split()
}
"""Wordings of tables' keys that the graphs lack. Each key is a lemma, as "bear" is of "born"."""


def comparisons(
    context: PairWords, texts: Sequence[tuple[str, str]], pairs: Array, akin_links: Links
) -> Iterator[Stated]:
    """Yield the comparisons of these pairs. `texts` has every pair's premise and hypothesis."""
    values, placed = cache(read_values), dict[str, list[Placed]]()
    # A word that the premise has needs no kin.
    akin_links = akin_links.where(~context.words.has_lemma[context.span(akin_links, "h")[0]])
    bounds = akin_links.pair.searchsorted(np.arange(len(texts) + 1)).tolist()
    p_lemmas, h_lemmas = (
        context.words.lemma[context.span(akin_links, side)[1] - 1].tolist() for side in "ph"
    )
    for pair in pairs.tolist():
        premise, hypothesis = texts[pair]
        if not (values(hypothesis) and values(premise)):
            continue
        if len(values(premise)) * len(values(hypothesis)) > MAX_LINKS:
            raise TooManyLinks(pair)
        for number, text in enumerate(texts[pair], 2 * pair):
            if text not in placed:
                placed[text] = _text(context, number).place(text, values(text))
        akin: Akin = defaultdict(set, _ALSO_AKIN)
        for link in range(bounds[pair], bounds[pair + 1]):
            akin[h_lemmas[link]] = akin[h_lemmas[link]] | {p_lemmas[link]}
        for found in pair_values(placed[premise], placed[hypothesis], akin):
            yield from _stated(pair, found)


def _text(context: PairWords, number: int) -> Text:
    words = context.words.take(slice(*context.offsets[number : number + 2]))
    tokens = context.grounding.tokens
    columns = (tokens.starts[words.token], tokens.ends[words.token], words.lemma, words.is_content)
    return Text(*(column.tolist() for column in (*columns, words.sentence)))


def _stated(pair: int, found: Compared) -> Iterator[Stated]:
    """Yield how the two values compare, and whether the premise's is within the other's bound."""
    p, h, (relation, forward) = found.p, found.h, found.comparison
    texts, verdict = (p.value.text, h.value.text), (found.score, found.reason)
    if texts[0].lower() != texts[1].lower():
        head, tail = sorted(texts) if relation == "Equals" else texts if forward else texts[::-1]
        yield Stated(pair, p.start, p.end, h.start, h.end, head, relation, tail, forward, *verdict)
    # A premise that gives only a bound does not say what the value is.
    if h.bound and not p.bound and (standing := h.bound.relation(found.comparison)):
        span = p.start, p.end, h.bound_start, h.end
        yield Stated(pair, *span, p.value.text, standing, str(h.bound), True, *verdict)
