"""Find the names of the user's graphs in texts: as they are written, inflected or reworded."""

from collections.abc import Sequence

import numpy as np

from relgrid.arrays import (
    Array,
    Columns,
    best_of_each,
    distinct,
    expand_ranges,
    find_all,
    join,
    offsets_of,
    stack,
)
from relgrid.graph import name_index as rule
from relgrid.graph import scores
from relgrid.graph.store import EDGE, NAMED, Graph
from relgrid.linking.paraphrases import paraphrases
from relgrid.linking.tables import Mentions
from relgrid.linking.vocabulary import Vocabulary
from relgrid.sources.graph_writer import INEXACT, RELATED
from relgrid.text.ids import combine_ids, text_id
from relgrid.text.languages import split_term
from relgrid.text.names import ARTICLE, CAPITALS, MARKED, SIGNED, SMALL, Spelled
from relgrid.text.tokens import Tokens

# How closely words match a name. Only the closest names of a span count.
_CASED, _TYPED, _INFLECTED, _REWORDED, _REORDERED, _PARAPHRASED, _NO_MATCH = range(7)
_CONFIDENCE = np.array([1, 1, scores.LEMMA, 0.8, 0.7, 0.5], np.float32)
_LOOSE_SYNONYM = np.float32(0.7)
_SPARE_WORDS = 3
"""How many more pieces than a name its rewording may have: "of the" and the like."""


class _Matches(Columns):
    first: Array
    last: Array
    """A half-open range of pieces."""
    start: Array
    end: Array
    """The same, in tokens."""
    row: Array
    """In the graph's `names`."""
    term: Array
    closeness: Array
    surface: Array


def with_names(
    graph: Graph,
    texts: Sequence[str],
    tokens: Tokens,
    vocabulary: Vocabulary,
    word: Array,
    mentions: Mentions,
) -> Mentions:
    """Return the mentions of names, and those of the given ones that no name overrules.

    The token of a name such as C++ or .NET is widened to its signs.
    """
    spelled = Spelled(tokens, texts)
    matches = _candidates(graph, spelled, tokens)
    _judge(graph, spelled, tokens, vocabulary, word, matches)
    matches = matches.where(matches.closeness < _NO_MATCH)
    if graph.method == "wide" and graph.term_count > graph.word_count:
        loose = _paraphrased(graph, spelled, vocabulary.is_content[word])
        matches = stack([matches, loose.where(~_is_inside(loose, matches, len(word)))])
    matches = matches.where(_is_spoken(graph, vocabulary, word, matches))
    span = distinct(_spans(matches))[1]
    closest = np.full(matches.size, _NO_MATCH)
    np.minimum.at(closest, span, matches.closeness)
    is_closest = matches.closeness == closest[span]
    overruled = matches.where(~is_closest & (closest[span] == _CASED))
    matches = matches.where(is_closest)
    node = span[is_closest] * graph.term_count + graph.nodes(matches.term)
    matches = matches.take(best_of_each(node, -graph.names.kind[matches.row]))

    matches = matches.where(~_repeats_its_phrase(graph, matches))
    mentions = _with_foreign_entities(graph, mentions, matches)
    whole = matches.where(graph.names.rules[matches.row] & rule.INDIVISIBLE > 0)
    matches = matches.where(~_is_inside(matches, whole, len(word)))
    signs = spelled.count(SIGNED, spelled.offsets[mentions.start], spelled.offsets[mentions.end])
    is_number = np.array([text[:1].isdigit() for text in vocabulary.words], bool)
    mentions = mentions.where(
        ((signs == 0) | is_number[word[mentions.start]])
        & ~_is_inside(mentions, whole, len(word))
        & ~_is_among(mentions, overruled)
    )
    covered = np.unique(expand_ranges(matches.start, matches.end)[1])
    tokens.starts[covered] -= spelled.before[covered]
    tokens.ends[covered] += spelled.after[covered]
    is_inner = _is_inside(matches, matches, len(word))
    is_new = ~_is_among(matches, mentions)
    return stack([mentions, _as_mentions(graph, matches.where(is_new), is_inner[is_new])])


def _candidates(graph: Graph, spelled: Spelled, tokens: Tokens) -> _Matches:
    """Return each range of whole tokens with each name that has the same stems."""
    pieces, words = spelled.pieces, graph.name_words
    longest = np.zeros(pieces.size, np.int64)
    found, row = find_all(words.key, pieces.stem)
    longest[found] = words.longest[row] + _SPARE_WORDS
    longest[(pieces.stem == 0) & (longest == 0)] = 1
    bounds = np.union1d((longest == 0).nonzero()[0], spelled.offsets[tokens.offsets])
    first = spelled.offsets[:-1][longest[spelled.offsets[:-1]] > 0]
    limit = np.minimum(bounds[bounds.searchsorted(first, "right")], first + longest[first])
    owner, last = expand_ranges(first + 1, limit + 1)
    ranges = _Matches(first=first[owner], last=last)
    ranges = ranges.plus(start=pieces.token[ranges.first], end=pieces.token[last - 1] + 1)
    is_whole = spelled.offsets[ranges.end] == last
    if graph.method != "wide":
        is_whole &= ranges.end - ranges.start == 1
    ranges = ranges.where(is_whole)
    found, row = find_all(graph.names.key, spelled.bags(ranges.first, ranges.last))
    return ranges.take(found).plus(row=row, term=graph.names.term[row])


def _judge(
    graph: Graph,
    spelled: Spelled,
    tokens: Tokens,
    vocabulary: Vocabulary,
    word: Array,
    matches: _Matches,
) -> None:
    """Give the matches their `closeness` and `surface`."""
    first, last, start = matches.first, matches.last, matches.start
    ours, name, traits = (
        spelled.keys(first, last),
        graph.names.take(matches.row),
        spelled.pieces.traits,
    )

    def lacks(rules: int) -> Array:
        return name.rules & rules == 0

    content = offsets_of(vocabulary.is_content[word])
    is_function = (content[matches.end] == content[start]) & (
        spelled.count(SIGNED, first, last) == 0
    )
    is_one = last - first == 1
    is_acronym = is_one & (traits[first] & CAPITALS > 0)
    is_written = ours.cased == name.cased
    is_written[is_function] &= np.array(_stand_out(tokens, matches.where(is_function)), bool)
    any_case = lacks(rule.CASED) & ~is_function
    inflects = any_case & lacks(rule.UNINFLECTED) & ~is_acronym & (graph.method == "wide")
    is_adjective = np.array([text.endswith("ic") for text in vocabulary.words], bool)[word[start]]
    rewords = (
        inflects
        & lacks(rule.LITERAL)
        & (lacks(rule.ONE_WORD) | (is_adjective & ~lacks(rule.HAS_ADJECTIVE)))
        & (spelled.count(MARKED, first + 1, last) == 0)
        & (traits[first] & SMALL == 0)
        & (traits[last - 1] & SMALL == 0)
    )
    # A house dog is no dog house, and a vitamin deficiency no vitamin A deficiency.
    is_swapped = (last - first == 2) & (spelled.swapped(first) == name.base)
    has_article = spelled.count(ARTICLE, first, last) + (
        spelled.pieces.typed[first] == text_id("a")
    )
    matches.closeness = np.select(
        [
            is_written & (~any_case | (is_acronym & ~lacks(rule.UNINFLECTED))),
            any_case & (ours.typed == name.typed),
            inflects & (ours.base == name.base),
            rewords & (ours.stems == name.stems),
            rewords & lacks(rule.ORDERED) & ~is_swapped & (has_article == 0),
        ],
        range(_PARAPHRASED),
        _NO_MATCH,
    )
    matches.surface = ours.key ^ ours.typed


def _paraphrased(graph: Graph, spelled: Spelled, is_content: Array) -> _Matches:
    """Return the matches of entities' names that leave words of the text out, or swap one."""
    token = spelled.pieces.token
    ranges = paraphrases(graph, spelled, is_content[token])
    found, row = find_all(graph.names.key, ranges.key)
    matches = _Matches(first=ranges.first[found], last=ranges.last[found], row=row)
    matches = matches.plus(
        start=token[matches.first],
        end=token[matches.last - 1] + 1,
        term=graph.names.term[row],
        closeness=_PARAPHRASED,
        surface=spelled.bags(matches.first, matches.last),
    )
    is_free = graph.names.rules[row] & (rule.ORDERED | rule.LITERAL | rule.INDIVISIBLE) == 0
    is_whole = (spelled.offsets[matches.start] == matches.first) & (
        spelled.offsets[matches.end] == matches.last
    )
    return matches.where(is_free & is_whole & (matches.term >= graph.word_count))


def _is_spoken(graph: Graph, vocabulary: Vocabulary, word: Array, matches: _Matches) -> Array:
    """Return whether each match's name has no language, or that of its first or last word."""
    language = graph.names.language[matches.row]
    if not graph.has_foreign:
        return np.ones(matches.size, bool)
    spoken = np.array([graph.languages.index(split_term(text)[0]) for text in vocabulary.words])
    ends = word[np.stack([matches.start, matches.end - 1])]
    return (language == 0) | (spoken[ends] == language).any(0)


def _stand_out(tokens: Tokens, matches: _Matches) -> list[bool]:
    """Return whether each match has a capital that the start of a sentence does not explain."""
    found = []
    for start, end in zip(matches.start.tolist(), matches.end.tolist(), strict=True):
        letters = "".join(tokens.words[start:end])
        opens = start == 0 or not set(tokens.gaps[start]).isdisjoint('\0.!?:\n"“')
        rest = letters[1:] if opens else letters
        found.append(rest != rest.lower())
    return found


def _as_mentions(graph: Graph, matches: _Matches, is_inner: Array) -> Mentions:
    kind = graph.names.kind[matches.row]
    confidence = _CONFIDENCE[matches.closeness]
    confidence[kind >= RELATED] *= _LOOSE_SYNONYM
    confidence[is_inner] *= scores.INSIDE_PHRASE
    mentions = Mentions({name: matches[name] for name in ("start", "end", "term", "surface")})
    return _with_nodes(graph, mentions.plus(confidence=confidence), kind != INEXACT)


def _with_nodes(graph: Graph, names: Mentions, is_synonym: Array | bool) -> Mentions:
    """Return a mention of each name's node and, for Synonyms, one of the name itself."""
    node = graph.nodes(names.term)
    is_preferred = node == names.term
    uses = np.where(is_preferred, np.uint8(EDGE | NAMED), np.uint8(EDGE))
    others = names.where(~is_preferred & is_synonym).plus(uses=np.uint8(NAMED))
    return stack([names.plus(term=node, uses=uses, inflected=False), others.plus(inflected=False)])


def _with_foreign_entities(graph: Graph, mentions: Mentions, matches: _Matches) -> Mentions:
    """Return the mentions, keeping an entity found by a foreign lemma where no name matched."""
    if not graph.has_foreign:
        return mentions
    is_entity = mentions.term >= graph.word_count
    inflected = mentions.where(is_entity & ~np.isin(_spans(mentions), _spans(matches)))
    return stack([mentions.where(~is_entity), _with_nodes(graph, inflected, True)])


def _spans(ranges: _Matches | Mentions) -> Array:
    return combine_ids(ranges.start, ranges.end)


def _is_inside(inner: _Matches | Mentions, outer: _Matches, token_count: int) -> Array:
    """Return whether each inner range lies within a longer, outer one."""
    furthest = np.zeros(token_count + 1, np.int64)
    np.maximum.at(furthest, outer.start + 1, outer.end)
    from_earlier = np.maximum.accumulate(furthest)[inner.start]
    return (from_earlier >= inner.end) | (furthest[inner.start + 1] > inner.end)


def _repeats_its_phrase(graph: Graph, matches: _Matches) -> Array:
    """Return whether each match lies within a longer name of the same node."""
    owner, token = expand_ranges(matches.start, matches.end)
    nodes, length = graph.nodes(matches.term).astype(np.int64), matches.end - matches.start
    inner, outer = join(combine_ids(nodes, matches.start), combine_ids(nodes[owner], token))
    outer = owner[outer]
    within = (length[outer] > length[inner]) & (matches.end[outer] >= matches.end[inner])
    return np.bincount(inner[within], minlength=matches.size) > 0


def _is_among(some: _Matches | Mentions, others: _Matches | Mentions) -> Array:
    """Return whether one of the others has each one's range and term."""
    i, j = join(_spans(some), _spans(others))
    found = np.zeros(some.size, bool)
    found[i[some.term[i] == others.term[j]]] = True
    return found
