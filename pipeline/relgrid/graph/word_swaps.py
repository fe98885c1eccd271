"""The words that a graph's own synonyms show to be interchangeable, such as kidney and renal."""

import numpy as np

from relgrid.arrays import Array, Columns, best_per_group, distinct, join, stack
from relgrid.graph.tables import Swaps
from relgrid.text.ids import combine_ids

MAX_NODES = 100_000
"""Swaps are learned from a graph's first nodes alone, which bounds the work."""
MAX_NAMES = 30
"""A node with more names that are alike has a list, and no synonyms."""
MIN_NODES = 3
MIN_SHARE = 0.05
"""Of the nodes that have the rarer word, the share that must have it swapped."""
MIN_OPTIONAL_SHARE = 0.2
MIN_OPTIONAL_NODES = 20
MAX_SWAPS = 8


class NameStems(Columns):
    """A row for each word of each name of an entity."""

    node: Array
    bag: Array
    """The sum of the name's stems."""
    stem: Array


def learn_swaps(words: NameStems) -> Swaps:
    """Return the pairs of stems in which two names of one node often differ.

    The stem 0 stands for no word: "morphology" may be left out of many names.
    """
    words = words.where(words.bag != words.stem)
    whole = words.take(distinct(combine_ids(words.node, words.bag))[0]).plus(stem=0)
    words = stack([words, whole])
    context = combine_ids(words.node, words.bag - words.stem)
    once = distinct(combine_ids(context, words.stem))[0]
    words, context = words.take(once), distinct(context[once])[1]
    sizes = np.bincount(context)[context]
    shared = ((sizes > 1) & (sizes <= MAX_NAMES)).nonzero()[0]
    i, j = (shared[side] for side in join(context[shared], context[shared]))
    swaps = Swaps(key=words.stem[i], other=words.stem[j], node=words.node[i])
    swaps = swaps.where((swaps.key != swaps.other) & (swaps.other != 0))
    pair = combine_ids(swaps.key, swaps.other)
    once = distinct(combine_ids(pair, swaps.pop("node")))[0]
    first, number = distinct(pair[once])
    swaps, support = swaps.take(once[first]), np.bincount(number)

    uses = words.stem[distinct(combine_ids(words.node, words.stem))[0]]
    stems, nodes = np.unique(uses, return_counts=True)
    rarer = np.minimum(*(nodes[stems.searchsorted(side)] for side in (swaps.key, swaps.other)))
    kept = np.where(
        swaps.key == 0,
        support >= np.maximum(MIN_OPTIONAL_NODES, MIN_OPTIONAL_SHARE * rarer),
        support >= np.maximum(MIN_NODES, MIN_SHARE * rarer),
    )
    swaps = swaps.where(kept)
    return swaps.take(best_per_group(swaps.key, support[kept], MAX_SWAPS))
