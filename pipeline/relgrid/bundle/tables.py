"""A bundle's nested columns as flat arrays."""

from relgrid.arrays import Array, Columns


class Spans(Columns):
    """The characters of tokens."""

    start: Array
    end: Array


class StoredLinks(Columns):
    p_start: Array
    p_end: Array
    h_start: Array
    h_end: Array
    triple_id: Array
    vector_id: Array
    forward: Array
    score: Array
    relation: Array
    triple: Array
    vector: Array
    """These three are row numbers: in the manifest's relations, the triples and the vectors."""


class BatchLinks(StoredLinks):
    example: Array
    number: Array
    """The link's place among those of all the batch's examples."""


class FoundFacts(Columns):
    fact_id: Array
    score: Array


class TripleIndex(Columns):
    """What a link needs of each triple, in the order of `triple_id`."""

    triple_id: Array
    relation: Array
    hops: Array
