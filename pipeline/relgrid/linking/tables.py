"""The tables that linking passes from one step to the next."""

from typing import NamedTuple

from relgrid.arrays import Array, Columns
from relgrid.errors import RelgridError
from relgrid.graph.store import ADJECTIVE, ADVERB, NOUN, VERB

MAX_LINKS = 500_000
PARTS = {"n": NOUN, "v": VERB, "a": ADJECTIVE, "r": ADVERB}
"""The bit of `pos` for each of WordNet's letters."""


class TooManyLinks(RelgridError):
    def __init__(self, pair: int) -> None:
        super().__init__(f"the pair has more than {MAX_LINKS:,} links, the limit. Split its texts.")
        self.pair = pair


class Forms(Columns):
    """The spellings that each word of a vocabulary may stand for: itself, and its lemmas."""

    word: Array
    key: Array
    """The spelling's hash."""
    pos: Array
    uses: Array
    confidence: Array


class Readings(Columns):
    """The terms that each word of a vocabulary names."""

    word: Array
    term: Array
    uses: Array
    """The parts of speech and kinds of edge that this reading allows."""
    confidence: Array
    inflected: Array
    """Whether the words as typed differ from the term."""


class Mentions(Readings):
    """Token ranges that may name a term. Tokens are counted through all the texts."""

    start: Array
    end: Array
    surface: Array
    """The hash of the words as typed, folded."""
    key: Array
    """Of a phrase: the hash of the spelling that matched."""
    content: Array
    """Of a phrase: its number of content words."""


class _OfTriple(Columns):
    p: Array
    h: Array
    relation: Array
    forward: Array
    hops: Array
    weight: Array
    source: Array
    """A bit for each source."""
    score: Array
    via: Array
    """The middle term of a bridge, or -1. Only with two hops, as are the steps."""
    p_step: Array
    h_step: Array


class Paths(_OfTriple):
    """Ways in which the graph joins a premise's term `p` to a hypothesis's term `h`."""

    p_pos: Array
    h_pos: Array
    """The parts of speech that the path needs on each side."""
    cell: Array
    """One number for the two terms."""
    triple: Array
    """One number for the paths that give the same triple."""


class Links(_OfTriple):
    """Triples between the mentions `p` and `h` of a pair. Token ranges replace those later."""

    pair: Array
    head: Array
    tail: Array
    triple_id: Array
    vector_id: Array
    p_start: Array
    p_end: Array
    h_start: Array
    h_end: Array
    pos: Array
    """The parts of speech in which WordNet has the triple, or 0."""
    confidence: Array
    """That of the two mentions."""
    reason: Array
    """Why it has its score, in words. Only where that was asked for."""


class Stated(NamedTuple):
    """A link that comes from the texts themselves, and from no graph."""

    pair: int
    p_start: int
    p_end: int
    h_start: int
    h_end: int
    head: str
    relation: str
    tail: str
    forward: bool
    score: float
    reason: str
