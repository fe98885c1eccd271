"""The index from a run of words to the names of the user's graphs that it may spell."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relgrid.arrays import Array, best_of_each, stack
from relgrid.graph.entities import IsCommon
from relgrid.graph.own_graphs import matches
from relgrid.graph.tables import ByKey, NameRows, NameWords
from relgrid.graph.word_swaps import NameStems, learn_swaps
from relgrid.sources.graph_writer import BATCH
from relgrid.text.names import CAPITALS, CODE, DIRECTED, SIGNED, SMALL, SYMBOL, Spelled
from relgrid.text.tokens import tokenize

MAX_NAME_WORDS = 100
MAX_NAME_CHARACTERS = 2_000
# Bits of a name's `rules`.
CASED = 1
"""Only these capitals spell it: AIMS, C."""
UNINFLECTED = 2
LITERAL = 4
"""It needs its punctuation: AT&T."""
ORDERED = 8
ONE_WORD = 16
HAS_ADJECTIVE = 32
"""A noun that an adjective in -ic also names: ataxia."""
INDIVISIBLE = 64
"""Its parts name nothing: IL-6, Mercury (planet)."""

_INDIVISIBLE = r"[(\[+#&]|^\S*(\d|\p{Lu}{2}|\.)\S*$"


def index_names(
    texts: pa.Array, rows: NameRows, teachers: Array, is_common: IsCommon
) -> dict[str, ByKey]:
    """Return the tables `names`, `name_words` and `swaps`.

    `rows` and `teachers` run beside `texts`. The second has the node of each name that swaps are
    learned from, and else -1.
    """
    parts = []
    for start in range(0, len(texts) + 1, BATCH):
        batch = pc.replace_substring_regex(texts[start : start + BATCH], "^/c/[^/]*/", "")
        short = pc.utf8_length(batch).to_numpy() <= MAX_NAME_CHARACTERS
        places = start + short.nonzero()[0]
        parts.append(_index(batch.filter(short), rows.take(places), teachers[places], is_common))
    names, words, stems = zip(*parts, strict=True)
    return {
        "names": stack(names),
        "name_words": _longest(stack(words)),
        "swaps": learn_swaps(stack(stems)),
    }


def _index(
    batch: pa.Array, rows: NameRows, teachers: Array, is_common: IsCommon
) -> tuple[NameRows, NameWords, NameStems]:
    texts = batch.to_pylist()
    tokens = tokenize(texts)
    spelled = Spelled(tokens, texts)
    start, end = spelled.offsets[tokens.offsets[:-1]], spelled.offsets[tokens.offsets[1:]]
    length = end - start

    def count(trait: int) -> Array:
        return spelled.count(trait, start, end)

    is_acronym = (length == 1) & (count(CAPITALS) == 1) & (count(SIGNED) == 0)
    is_cased = is_acronym.copy()
    is_cased[is_acronym] = [
        len(word) < 3 or is_common(word.lower()) for word in batch.filter(is_acronym).to_pylist()
    ]
    rules = {
        CASED: is_cased,
        UNINFLECTED: is_acronym,
        LITERAL: spelled.count(SYMBOL, np.minimum(start + 1, end), end) > 0,
        ORDERED: (count(DIRECTED) > 0) | (count(CODE) > 1),
        ONE_WORD: length == 1,
        HAS_ADJECTIVE: matches(batch, r"^\pL{4,}(ia|[^l]y|aly|sis|ism)$"),
        INDIVISIBLE: matches(batch, _INDIVISIBLE),
    }
    bits = np.bitwise_or.reduce([applies * np.uint8(bit) for bit, applies in rules.items()])
    rows = rows.plus(**spelled.keys(start, end), rules=bits)
    words = NameWords(key=spelled.pieces.stem, longest=length.repeat(length))
    fits = (length > 0) & (np.diff(tokens.offsets) <= MAX_NAME_WORDS)
    stems = NameStems(
        node=teachers.astype(np.int64).repeat(length), bag=rows.key.repeat(length), stem=words.key
    )
    is_plain = spelled.pieces.traits & (SMALL | CODE | DIRECTED | SIGNED) == 0
    return (
        rows.where(fits),
        _longest(words.where(fits.repeat(length))),
        stems.where((stems.node >= 0) & is_plain),
    )


def _longest(words: NameWords) -> NameWords:
    return words.take(best_of_each(words.key, words.longest))
