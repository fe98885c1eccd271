"""How English uses each of WordNet's words: its part of speech, its capitals and its article."""

from bisect import bisect_right
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

FILE = Path(__file__).with_name("wordnet-usage") / "words.parquet"
_PAGE = 32
"""The sorted terms stay in Arrow, and only one in this many is a Python string."""


class Usage(NamedTuple):
    parts: str
    """Its parts of speech among n, v, a and r, the commonest first."""
    spelling: str
    """With the capitals of its commonest sense."""
    name: str
    """Its spelling as a name, or nothing."""
    article: str
    """As a noun: "a" if it is counted, "the" as in "the Alps", or nothing."""
    topic: int
    """WordNet's lexicographer file of its commonest sense, such as animals or verbs of motion."""
    uses: int
    """In SemCor."""


@lru_cache(maxsize=50_000)
def usage(term: str) -> Usage | None:
    """Return the usage of a folded term, if WordNet has it."""
    terms, *columns = _columns()
    first = max(bisect_right(_first_terms(), term) - 1, 0) * _PAGE
    page = terms.slice(first, _PAGE).to_pylist()
    if term not in page:
        return None
    row = first + page.index(term)
    parts, spelling, name, article, topic, uses = (column[row].as_py() for column in columns)
    return Usage(parts, spelling or term, name, article, topic, uses)


@cache
def _first_terms() -> list[str]:
    return _columns()[0][::_PAGE].to_pylist()


@cache
def _columns() -> list[pa.Array]:
    table = pq.ParquetFile(FILE).read()
    return [table[name].combine_chunks() for name in ("term", *Usage._fields)]
