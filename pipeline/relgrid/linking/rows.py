"""Choose the rows of a table that bear most on a hypothesis."""

from collections.abc import Sequence

import numpy as np

from relgrid.arrays import (
    Array,
    Columns,
    best_of_each,
    best_per_group,
    distinct,
    join,
    offsets_of,
    rows_of,
    stack,
)
from relgrid.linking.links import Linked

LINK_SHARE = 0.5
"""A link counts for this much of its score; the same word counts 1."""


class _Matches(Columns):
    """Premise tokens `p` that match hypothesis tokens `h`, and the table's `row` that has them."""

    pair: Array
    p: Array
    h: Array
    score: Array
    row: Array


def best_rows(linked: Linked, row_starts: Sequence[Sequence[int]], count: int) -> list[list[int]]:
    """Return, for each pair, in table order.

    `row_starts` has the first character of each of its rows.

    Each hypothesis word adds its best match in a row, divided by the number of rows that it
    matches, so the table's title, which stands in every row, decides nothing.
    """
    tokens = linked.grounding.tokens
    offsets = offsets_of(np.array([len(starts) for starts in row_starts]))
    row_pair, _ = rows_of(offsets, np.arange(len(row_starts)))
    row_keys = row_pair << 32 | np.array(
        [start for starts in row_starts for start in starts], np.int64
    )

    links = linked.links
    by_link = _Matches(
        pair=links.pair,
        p=tokens.offsets[linked.premise[links.pair]] + links.p_start,
        h=tokens.offsets[linked.hypothesis[links.pair]] + links.h_start,
        score=links.score * LINK_SHARE,
    )
    matches = stack([by_link, _same_words(linked)])
    matches = matches.where(np.diff(offsets)[matches.pair] > 0)
    matches.row = row_keys.searchsorted(matches.pair << 32 | tokens.starts[matches.p], "right") - 1
    matches = matches.take(best_of_each(matches.row << 32 | matches.h, matches.score))
    word = distinct(matches.pair << 32 | matches.h)[1]
    rarity = 1 / np.bincount(word, matches.score).clip(1)[word]
    relevance = np.bincount(matches.row, matches.score * rarity, len(row_keys))
    chosen = best_per_group(row_pair, relevance.round(6), count)
    bounds = chosen.searchsorted(offsets[1:-1])
    return [rows.tolist() for rows in np.split(chosen - offsets[row_pair[chosen]], bounds)]


def _same_words(linked: Linked) -> _Matches:
    grounding = linked.grounding

    def content(texts: Array) -> tuple[Array, Array, Array]:
        pair, token = rows_of(grounding.tokens.offsets, texts)
        kept = grounding.vocabulary.is_content[grounding.word[token]]
        return (
            pair[kept],
            token[kept],
            (grounding.vocabulary.keys[grounding.word[token]] ^ pair)[kept],
        )

    pair, p, p_keys = content(linked.premise)
    _, h, h_keys = content(linked.hypothesis)
    i, j = join(p_keys, h_keys)
    return _Matches(pair=pair[i], p=p[i], h=h[j]).plus(score=1.0)
