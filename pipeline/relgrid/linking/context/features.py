"""What the texts and the graph say about each candidate link, as numbers."""

import numpy as np

from relgrid.arrays import Array, distinct, run_starts
from relgrid.graph.store import VERB
from relgrid.linking.context.candidates import Candidates, highest
from relgrid.linking.tables import PARTS
from relgrid.verbalize.usage import usage

Features = dict[str, Array]

_KINDS = {
    "form": ("FormOf",),
    "spelling": ("SpellingOf",),
    "synonym": ("Synonym", "SimilarTo", "Translation"),
    "opposite": ("Antonym", "DistinctFrom"),
    "hierarchy": ("IsA", "InstanceOf", "MannerOf"),
    "sibling": ("CoHyponym",),
    "derived": ("DerivedFrom", "EtymologicallyRelatedTo"),
    "bridge": ("Bridge",),
}
_DETERMINERS = {"a", "an", "the", "his", "her", "their", "its", "some", "this", "two", "three"}
_PREPOSITIONS = {"in", "on", "at", "of", "with", "by", "to", "for", "from", "near", "over", "into"}
_AUXILIARIES = {"is", "are", "was", "were", "be", "been", "not", "has", "have", "will"}
_CLASSES = {
    word: number
    for number, words in enumerate((_DETERMINERS, _PREPOSITIONS, _AUXILIARIES), 1)
    for word in words
}
_ENDINGS = {"s": 1, "ing": 2, "ed": 3}
_FAR = 6


def features_of(candidates: Candidates) -> Features:
    """Return the features by name. A name starts with its group, which explanations report."""
    phrases = _phrases(candidates)
    features = _equals(candidates) | _graph(candidates) | _grammar(candidates)
    features |= _neighbours(candidates, phrases) | _places(candidates)
    p, h = candidates.p, candidates.h
    rough = np.sqrt(candidates.links.score) * (1 - 0.9 * p.shared) * (1 - 0.9 * h.shared)
    return features | _rivals(candidates, phrases, rough * (1 - features["place: apart"]))


def _equals(candidates: Candidates) -> Features:
    p, h = candidates.p, candidates.h
    is_form = candidates.has_relation("FormOf")
    taken = [end.shared == 1 for end in (p, h)]
    return {
        "equal: words shared": p.shared + h.shared,
        "equal: either word": taken[0] | taken[1],
        "equal: both words": taken[0] & taken[1],
        "equal: but repeated": _sum(taken[0] & p.is_spare, taken[1] & h.is_spare),
        "equal: another form": _sum(p.has_lemma & ~taken[0], h.has_lemma & ~taken[1]) * ~is_form,
    }


def _graph(candidates: Candidates) -> Features:
    links, cell = candidates.links, candidates.cell
    features = {}
    for kind, names in _KINDS.items():
        features[f"relation: {kind}"] = np.bincount(cell, candidates.has_relation(*names))[cell] > 0
    return features | {
        "graph: best score of these words": np.log(highest(cell, links.score).clip(0.001)),
        "graph: triples between these words": np.log(np.bincount(cell)[cell].clip(max=4)),
        "phrase: words": _sum(*(end.last > end.start for end in (candidates.p, candidates.h))),
        "phrase: doubtful reading": 1 - links.confidence,
    }


def _grammar(candidates: Candidates) -> Features:
    words, p, h = candidates.context.words, candidates.p, candidates.h
    spelled = candidates.context.grounding.vocabulary.words
    is_capital = candidates.context.is_capital[np.stack([p.last, h.last])]
    ending = np.array(list(map(_ending, spelled)), int)[words.word[np.stack([p.last, h.last])]]
    part, topic, uses = candidates.of_terms(_usage, int).transpose(2, 0, 1)
    kinds = np.array([_CLASSES.get(word, 0) for word in spelled], int)
    before = [candidates.context.beside(end.start, -1) for end in (p, h)]
    after = [candidates.context.beside(end.last, 1) for end in (p, h)]
    opens = [np.where(at < 0, -1, kinds[words.word[at]]) for at in before]
    modifies = [(at >= 0) & words.is_content[at] for at in after]
    is_verb = part == VERB
    pos = candidates.links.pos
    return {
        "grammar: a rarer part of speech": (pos > 0) * _sum(*(pos & bit == 0 for bit in part)),
        "grammar: same part of speech": part[0] == part[1],
        "grammar: same ending": (ending[0] == ending[1]) & (ending[0] > 0),
        "grammar: one participle": (ending[0] > 1) != (ending[1] > 1),
        "grammar: both verbs": is_verb[0] & is_verb[1],
        "grammar: same kind of word before": (opens[0] == opens[1]) & (opens[0] > 0),
        "grammar: one before a content word": modifies[0] != modifies[1],
        "sense: same topic": topic[0] == topic[1],
        "sense: common words": np.log1p(uses).sum(0) / 5,
        "phrase: one capital": is_capital[0] != is_capital[1],
        "phrase: both capitals": is_capital[0] & is_capital[1],
    }


def _neighbours(candidates: Candidates, phrases: Array) -> Features:
    words, p, h = candidates.context.words, candidates.p, candidates.h
    is_shared = words.is_content & words.has_lemma

    def same(a: Array, b: Array) -> Array:
        return (a >= 0) & (b >= 0) & (words.lemma[a] == words.lemma[b])

    features: Features = {}
    anchors = []
    for name, step, at in (("before", -1, (p.start, h.start)), ("after", 1, (p.last, h.last))):
        beside = [candidates.context.beside(places, step) for places in at]
        content = [candidates.context.nearest(places, words.is_content, step) for places in at]
        shared = [candidates.context.nearest(places, is_shared, step) for places in at]
        anchors.append(shared)
        features |= {
            f"neighbours: same word {name}": same(*beside),
            f"neighbours: same content word {name}": same(*content),
            f"neighbours: same shared word {name}": same(*shared),
            f"neighbours: one shared word {name}": (shared[0] < 0) != (shared[1] < 0),
            f"neighbours: no content word {name}": (content[0] < 0) & (content[1] < 0),
            f"neighbours: adjoining word {name} is elsewhere": ~same(*content)
            * _sum(*((places >= 0) & is_shared[places] for places in beside)),
        }
    (p_before, h_before), (p_after, h_after) = anchors
    features["neighbours: order crosses"] = same(p_before, h_after) | same(p_after, h_before)
    pairs = [phrases[end.last] for end in (p, h)]
    has_shared = np.bincount(phrases, is_shared) > 0
    features["phrase: has a shared word"] = _sum(*(has_shared[number] for number in pairs))
    return features


def _phrases(candidates: Candidates) -> Array:
    """Return a number for each run of content words."""
    words = candidates.context.words
    opens = ~words.is_content
    opens[run_starts(words.sentence)] = True
    return opens.cumsum()


def _places(candidates: Candidates) -> Features:
    words = candidates.context.words
    starts = run_starts(words.sentence)
    stops = np.append(starts[1:], words.size)
    size = candidates.context.count_content(starts, stops).clip(1)
    unshared = np.bincount(words.sentence, words.is_content & ~words.has_lemma)
    sentences = [words.sentence[end.last] for end in (candidates.p, candidates.h)]
    ranks = [
        candidates.context.count_content(starts[number], end.last)
        for number, end in zip(sentences, (candidates.p, candidates.h), strict=True)
    ]
    p_place, h_place = ((r + 0.5) / size[n] for r, n in zip(ranks, sentences, strict=True))
    return {
        "place: apart": np.abs(p_place - h_place),
        "place: content words apart": np.abs(ranks[0] - ranks[1]).clip(max=_FAR) / _FAR,
        "rivals: unmatched words": sum(np.log1p(unshared[n].clip(max=_FAR)) for n in sentences),
        "neighbours: sentences alike": sum(1 - unshared[n] / size[n] for n in sentences),
    }


def _rivals(candidates: Candidates, phrases: Array, fit: Array) -> Features:
    """Return how each candidate stands among the others, given a rough estimate of each."""
    words, p, h, cell = candidates.context.words, candidates.p, candidates.h, candidates.cell
    best = highest(cell, fit)
    rivals = [
        _best_rival(p.last, words.key[h.last], best),
        _best_rival(h.last, words.key[p.last], best),
    ]
    blocks = distinct(phrases[p.last] << 32 | phrases[h.last])[1]
    return {
        "rivals: best": np.maximum(*rivals),
        "rivals: lead": (best - np.maximum(*rivals)).clip(0),
        "phrase: other words linked": _best_rival(blocks, cell, best),
    }


def _best_rival(groups: Array, partners: Array, fit: Array) -> Array:
    """Return the best fit in each link's group among the links to another partner.

    No fit is negative. Of links that fit equally well, the first leads.
    """
    best = (fit == highest(groups, fit)).nonzero()[0]
    first = np.full(groups.max(initial=0) + 1, len(fit))
    np.minimum.at(first, groups[best], best)
    leader = first[groups]
    leads = partners == partners[leader]
    return np.where(leads, highest(leader, np.where(leads, 0, fit)), fit[leader])


def _sum(first: Array, second: Array) -> Array:
    return first.astype(np.float64) + second


def _usage(term: str) -> tuple[int, int, int]:
    found = usage(term)
    return (PARTS[found.parts[0]], found.topic, found.uses) if found else (0, -1, 0)


def _ending(word: str) -> int:
    return _ENDINGS.get(word[-1:]) or _ENDINGS.get(word[-2:]) or _ENDINGS.get(word[-3:], 0)
