"""One link, as the reader and the Linker both give it."""

from typing import NamedTuple


class Fact(NamedTuple):
    """A free-text fact that was found for a pair."""

    text: str
    score: float
    fact_id: int
    vector_id: int


class Link(NamedTuple):
    premise_text: str
    hypothesis_text: str
    sentence: str
    """Starts from the premise's word, unless the relation is symmetric."""
    score: float
    head: str
    relation: str
    tail: str
    forward: bool
    """Whether the head is the premise's word. Always true for a symmetric relation."""
    p_start: int
    p_end: int
    h_start: int
    h_end: int
    weight: float
    hops: int
    via: list[str]
    sources: list[str]
    triple_id: int
    vector_id: int
    head_language: str
    tail_language: str
