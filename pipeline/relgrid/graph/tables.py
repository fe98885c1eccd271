"""The tables of a compiled graph.

A node is a term (numbered in alphabetical order) or, above the terms, a WordNet synset.
"""

from relgrid.arrays import Array, Columns


class Terms(Columns):
    id: Array
    """The hash of each term's text."""
    offsets: Array
    text: Array
    """UTF-8, end to end. Term t owns the bytes from `offsets[t]` up to `offsets[t + 1]`."""
    language: Array
    """0 for English. Only a graph with other languages has this and `origin`."""
    origin: Array
    """A bit for each source that is a wordnet with this word."""


class ByTerm(Columns):
    """Rows that lead from a term to a node. They are stored by `offsets`, in place of `term`."""

    term: Array
    offsets: Array
    node: Array


class Senses(ByTerm):
    """What a term can mean: itself, and its synsets."""

    pos: Array
    score: Array


class Reach(Senses):
    """head RELATION tail holds where the head reaches one of the tail's senses."""

    relation: Array
    hops: Array
    weight: Array
    source: Array


class Families(Senses):
    """Siblings share a node, through different branches."""

    branch: Array
    hops: Array


class Neighbours(ByTerm):
    """The middle terms of bridges."""

    score: Array
    step: Array
    """Twice the relation's number, plus one where the neighbour is the head."""
    weight: Array
    source: Array


class Aliases(ByTerm):
    """A foreign term has the rows of the term `node` as well as its own."""

    senses: Array
    """Whether it has all of them, or only those between terms."""


class ByKey(Columns):
    """Rows in the order of a text's hash. The beginnings of phrases have no other column."""

    key: Array


class Spellings(ByKey):
    """The terms that a word or phrase spells."""

    term: Array


class Lexicon(ByKey):
    """Dictionary words, with their parts of speech."""

    pos: Array


class Exceptions(Lexicon):
    """Irregular forms, with the hashes of their lemmas."""

    lemma: Array
