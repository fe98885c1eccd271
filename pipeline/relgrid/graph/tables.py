"""The tables of a compiled graph.

The terms are the words, in alphabetical order, and then the entities of the user's graphs and
their further names. A node is a term or, above the terms, a WordNet synset.
"""

from relgrid.arrays import Array, Columns


class Strings(Columns):
    """UTF-8, end to end. String n owns the bytes from `offsets[n]` up to `offsets[n + 1]`."""

    offsets: Array
    text: Array

    def at(self, numbers: Array) -> list[str]:
        text = self.text.data
        bounds = zip(
            self.offsets[numbers].tolist(), self.offsets[numbers + 1].tolist(), strict=True
        )
        return [str(text[start:stop], "utf-8") for start, stop in bounds]


class Terms(Strings):
    id: Array
    """The hash of a word's text, or of an entity's id."""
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


class Steps(ByTerm):
    """The edges of the user's graphs that a hierarchy is made of, with synonyms both ways."""

    relation: Array
    weight: Array
    source: Array


class EntityTerms(Columns):
    """The terms that follow the words: each entity under its preferred name, then other names."""

    node: Array
    """The entity's term."""
    source: Array


class NameRows(ByKey):
    """The names of the user's graphs, with the hashes of `text.names.NameKeys`."""

    stems: Array
    base: Array
    typed: Array
    cased: Array
    term: Array
    kind: Array
    language: Array
    """Its place in `Graph.languages`."""
    rules: Array


class NameWords(ByKey):
    """The stems that names have."""

    longest: Array
    """The most pieces that a name with this stem has."""


class Swaps(ByKey):
    """The stems that may stand in a name where a text has the stem `key`, or for 0 has none."""

    other: Array
    node: Array
    """Only while they are learned."""
