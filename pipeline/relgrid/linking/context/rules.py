"""What overrides the fitted score: what alignments of short sentences cannot teach."""

from typing import NamedTuple

import numpy as np

from relgrid.arrays import Array, expand_ranges, offsets_of, run_starts
from relgrid.graph import scores
from relgrid.graph.store import VERB
from relgrid.linking.comparing.numbers import is_numeral
from relgrid.linking.context.candidates import Candidates, End, highest
from relgrid.linking.pair_words import PairWords
from relgrid.linking.tables import Links
from relgrid.settings.links import MIN_SCORE
from relgrid.verbalize.usage import usage

DOUBT = 0.25
"""The factor for a link that is probably about other senses. It falls below MIN_SCORE."""
RARER_SENSE = 0.3
"""A triple below this share of the graph's best score for the same two words is of other senses."""
ONLY_DIFFERENCE = 0.7
SUPPORT, SHORTER = 0.15, 1.5
_ARTICLES = frozenset({"a", "an", "the"})


class Rule(NamedTuple):
    reason: str
    applies: Array
    scores: Array | float


def rules(
    candidates: Candidates,
    fit: Array,
    is_own: Array,
    is_foreign: Array,
    compares: bool,
    single_text: bool,
) -> list[Rule]:
    """Return the rules. A later one overrides an earlier."""
    links, context = candidates.links, candidates.context
    lifted, doubted = MIN_SCORE + (1 - MIN_SCORE) * fit, fit * DOUBT
    is_faint = faint(links)
    lengths = context.count_content(context.offsets[:-1], context.offsets[1:])
    is_alone = np.maximum(lengths[2 * links.pair], lengths[2 * links.pair + 1]) <= 2
    is_contrast = (fit < MIN_SCORE) & _is_contrast(candidates)
    is_only = _is_only_difference(candidates) & ~is_faint
    are_numerals = np.logical_and(*candidates.of_terms(is_numeral, bool))
    is_sole = (fit < MIN_SCORE) & _is_sole_support(candidates, lengths)
    return [
        Rule("the best account of the hypothesis's word", is_sole, lifted),
        Rule("the premise has the word's opposite", is_contrast, lifted),
        Rule("a word is only part of a name", _is_inside_a_name(candidates), doubted),
        Rule("the texts differ in just these words", is_only, np.maximum(fit, ONLY_DIFFERENCE)),
        Rule("rare senses, and no context", is_faint & (is_alone | single_text), doubted),
        Rule("these words have likelier senses here", _is_rarer_sense(candidates), doubted),
        Rule("numbers are compared instead", are_numerals & compares, 0),
        Rule("an edge of your own graph", is_own, lifted),
        Rule("a pair with another language", is_foreign, lifted),
    ]


def faint(links: Links) -> Array:
    """Return which links are too weak in the graph to stand without a context."""
    return (links.pos > 0) & (links.score < 0.999 * scores.FLOOR * links.confidence)


def yield_to_comparisons(context: PairWords, links: Links, first: int, own_sources: int) -> None:
    """Doubt the links between the words of compared values, such as "minutes" and "hours".

    The comparisons are the rows from `first` on.
    """
    kept = first + (links.score[first:] >= MIN_SCORE).nonzero()[0]
    is_compared = np.zeros(context.words.size, bool)
    is_inside = (np.arange(links.size) < first) & (links.source & own_sources == 0)
    for side in "ph":
        start, stop = context.span(links, side)
        is_compared[expand_ranges(start[kept], stop[kept])[1]] = True
        is_inside &= is_compared[start] & is_compared[stop - 1]
    links.score[is_inside] *= np.float32(DOUBT)
    if "reason" in links:
        links.reason[is_inside] = "numbers are compared instead"


def _is_contrast(candidates: Candidates) -> Array:
    """Return which links are plain opposites, as "born" and "died" in a table that has both."""
    links, context, p, h = candidates.links, candidates.context, candidates.p, candidates.h
    is_opposite = candidates.has_relation("Antonym") & (links.hops == 1) & (links.score >= 0.3)
    has_rows = context.premise_sentences[links.pair] > 1
    is_opposite &= context.words.is_content[p.last] & context.words.is_content[h.last]
    return is_opposite & np.where(
        h.shared == 1, has_rows | (p.shared < 1), has_rows & (p.shared < 1) & (links.score >= 0.5)
    )


def _is_sole_support(candidates: Candidates, lengths: Array) -> Array:
    """Return the strongest kind, synonym or opposite for each word of a much shorter hypothesis.

    In "Someone has an instrument" nothing stands where the premise has its guitar. The fit has seen
    few such pairs.
    """
    links, p, h = candidates.links, candidates.p, candidates.h
    is_free = ~p.has_lemma & ~h.has_lemma & (links.score >= SUPPORT)
    is_free &= candidates.has_relation("IsA", "InstanceOf", "MannerOf", "Synonym", "Antonym")
    is_shorter = lengths[2 * links.pair] >= SHORTER * lengths[2 * links.pair + 1]
    is_alone = candidates.context.premise_sentences[links.pair] == 1
    is_free &= is_shorter & (is_alone | (links.score >= 3 * SUPPORT))
    return is_free & (links.score == highest(h.last, np.where(is_free, links.score, 0)))


def _is_rarer_sense(candidates: Candidates) -> Array:
    """Return which triples are far weaker than another of the same two words.

    One of verbs counts for little after an article.
    """
    links, context = candidates.links, candidates.context
    is_article = np.append(context.among(_ARTICLES), False)
    p, h = (is_article[context.beside(end.start, -1)] for end in (candidates.p, candidates.h))
    score = np.where((links.pos == VERB) & (p | h), links.score * DOUBT, links.score)
    return score < RARER_SENSE * highest(candidates.cell, score)


def _is_inside_a_name(candidates: Candidates) -> Array:
    """Return which links take a name out of a longer one, as "Mars" out of "Bruno Mars"."""
    context = candidates.context
    words, gaps = context.words, context.grounding.tokens.gaps
    is_capital = context.is_capital & words.is_content
    is_lower = words.is_content & ~is_capital
    is_capital &= (np.bincount(words.sentence, is_lower) > 0)[words.sentence]
    joins = np.append(is_capital & np.roll(is_capital, 1), False)
    joins[run_starts(words.sentence)] = False
    joins[joins] = [gaps[token] == " " for token in words.token[joins[:-1]].tolist()]

    is_name, can_be_name = np.logical_or(*candidates.of_terms(_as_a_name, bool)).T

    def is_part(end: End) -> Array:
        # The last word of a name often says what it names, as in "Academy Award".
        return (joins[end.start] & is_name) | (joins[end.last + 1] & can_be_name)

    is_of_things = candidates.has_relation("InstanceOf", "CoHyponym", "PartOf", "MemberOf", "IsA")
    return is_of_things & (is_part(candidates.p) | is_part(candidates.h))


def _as_a_name(term: str) -> tuple[bool, bool]:
    """Return whether a term is mostly a name, and whether it is ever one."""
    found = usage(term)
    if not found or "a" in found.parts:
        return False, False
    return found.spelling != term, bool(found.name)


def _is_only_difference(candidates: Candidates) -> Array:
    """Return whether the texts have the same content words before a link, and the same after."""
    context, pair = candidates.context, candidates.links.pair
    words, offsets = context.words, context.offsets
    rank = offsets_of(words.is_content)
    from_start = rank[:-1] - rank[offsets[words.text]]
    from_end = rank[offsets[words.text + 1]] - rank[:-1]
    # Sums of hashes, each times its place, tell whether two runs of words are the same.
    keys = np.where(words.is_content, words.key, 0)
    ahead, behind = (offsets_of(keys * (2 * place + 1)) for place in (from_start, from_end))
    ends = list(enumerate((candidates.p, candidates.h)))
    before = [ahead[end.start] - ahead[offsets[2 * pair + side]] for side, end in ends]
    after = [behind[offsets[2 * pair + side + 1]] - behind[end.last + 1] for side, end in ends]
    return (before[0] == before[1]) & (after[0] == after[1])
