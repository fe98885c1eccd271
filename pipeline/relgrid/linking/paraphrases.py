"""Runs of words that may be a name with something added, or with one word swapped for another.

"palmar and plantar pits" has "palmar pits", and "kidney anomalies" is "renal anomalies".
"""

import numpy as np

from relgrid.arrays import Array, Columns, expand_ranges, find_all, is_in_sorted, offsets_of, stack
from relgrid.graph.store import Graph
from relgrid.text.ids import text_id, text_ids
from relgrid.text.names import CAPITALISED, CODE, DIRECTED, MARKED, SIGNED, SMALL, Spelled

REACH = 4
"""The most pieces on either side of what is left out."""
MAX_LIST = 5
_CONJUNCTIONS = np.sort(text_ids(["and", "or"]))
_COPULAS = np.sort(text_ids(["is", "are", "was", "were"]))


class Paraphrases(Columns):
    first: Array
    last: Array
    """A half-open range of pieces."""
    cut: Array
    resume: Array
    """The range within it that is left out, which may be empty."""
    key: Array
    """The sum of the stems that the name would have."""


def paraphrases(graph: Graph, spelled: Spelled, is_content: Array) -> Paraphrases:
    """Return the candidates. `is_content` runs beside the pieces.

    Capitals, numbers and words such as "not" rule a range out: they tell names apart.
    """
    pieces = spelled.pieces
    is_plain = pieces.traits & (CODE | DIRECTED | SIGNED) == 0
    is_small = pieces.traits & SMALL > 0
    can_open = is_plain & is_content & is_in_sorted(graph.name_words.key, pieces.stem)
    is_lower = is_plain & (pieces.traits & CAPITALISED == 0)
    can_follow = (can_open | is_small) & is_lower
    broken = offsets_of(~can_follow | (pieces.traits & MARKED > 0))

    gaps = _gaps(spelled, is_lower, is_content)
    gaps = gaps.where((can_open | is_small)[gaps.cut - 1] & can_follow[gaps.resume])
    widest = np.where(gaps.cut < gaps.resume, REACH, 1)
    owner, first = expand_ranges(np.maximum(gaps.cut - widest, 0), gaps.cut)
    ranges = gaps.take(owner).plus(first=first)
    ranges = ranges.where(can_open[first] & (broken[ranges.cut] == broken[first + 1]))
    limit = np.minimum(ranges.resume + REACH + (ranges.cut == ranges.resume), pieces.size)
    owner, last = expand_ranges(ranges.resume + 1, limit + 1)
    ranges = ranges.take(owner).plus(last=last)
    ranges = ranges.where(can_open[last - 1] & (broken[last] == broken[ranges.resume + 1]))
    ranges.key = spelled.bags(ranges.first, ranges.cut) + spelled.bags(ranges.resume, ranges.last)
    # A swap beside a dropped modifier is mostly wrong: "broad spectrum oral" is no wide mouth.
    is_modified = (ranges.resume - ranges.cut == 1) & is_content[ranges.cut]
    swapped = _swapped(graph, spelled, ranges.where(~is_modified))
    return stack([ranges.where(ranges.cut < ranges.resume), swapped])


def _gaps(spelled: Spelled, is_lower: Array, is_content: Array) -> Paraphrases:
    """Return what may be left out: nothing, a modifier, a copula, or the rest of a list."""
    pieces = spelled.pieces
    is_conjunction = is_in_sorted(_CONJUNCTIONS, pieces.typed)
    has_comma, is_joined = pieces.mark == text_id(","), pieces.mark == 0
    is_word = is_lower & is_content
    strays = offsets_of(~(is_lower & (is_joined | has_comma)))
    conjunctions, words, commas = map(offsets_of, (is_conjunction, is_word, has_comma & is_word))
    starts = np.arange(1, pieces.size)
    owner, resume = expand_ranges(starts, np.minimum(starts + MAX_LIST + 1, pieces.size))
    gaps = Paraphrases(cut=starts[owner], resume=resume)
    gaps = gaps.where(is_joined[resume] & (strays[resume] == strays[gaps.cut]))
    cut, resume = gaps.cut, gaps.resume
    length, word_count = resume - cut, words[resume] - words[cut]
    is_list = (conjunctions[resume] - conjunctions[cut] == 1) & (word_count == length - 1)
    is_list &= (word_count > 0) & (commas[resume] - commas[cut] >= word_count - 1)
    # "palmar [and plantar] pits", and "cysts of the [liver and] kidney".
    before_head = is_conjunction[resume - 2] & (is_conjunction[cut] | has_comma[cut])
    after_head = is_conjunction[resume - 1] & is_joined[cut]
    is_modifier = (length == 1) & is_joined[cut]
    is_modifier &= is_word[cut] | is_in_sorted(_COPULAS, pieces.typed[cut])
    return gaps.where((length == 0) | is_modifier | (is_list & (before_head | after_head)))


def _swapped(graph: Graph, spelled: Spelled, ranges: Paraphrases) -> Paraphrases:
    """Return the ranges with one stem swapped, and with one that names often lack put in."""
    swaps, stems = graph.swaps, spelled.pieces.stem
    owner, piece = expand_ranges(ranges.first, ranges.last)
    kept = ((piece < ranges.cut[owner]) | (piece >= ranges.resume[owner])) & (stems[piece] != 0)
    owner = np.concatenate([owner[kept], np.arange(ranges.size)])
    old = np.concatenate([stems[piece[kept]], np.zeros(ranges.size, np.int64)])
    found, row = find_all(swaps.key, old)
    swapped = ranges.take(owner[found])
    return swapped.plus(key=swapped.key - old[found] + swaps.other[row])
