"""The relation that a published graph's predicate stands for."""

import re
from collections.abc import Container, Mapping

from relgrid.verbalize.relations import relation_key, relation_table

_MEANINGS = {
    "IsA": "is_a subclass_of broader broaderTransitive P279",
    "InstanceOf": "instance_of P31",
    "PartOf": "part_of isPartOf BFO:0000050 P361",
    "Synonym": "same_as exactMatch equivalentClass equivalent_to",
    "RelatedTo": "related related_to",
    "Antonym": "opposite_of P461",
    "has part": "BFO:0000051 P527",
}
_BY_KEY = {relation_key(p): name for name, usual in _MEANINGS.items() for p in usual.split()}
_BY_KEY |= dict.fromkeys(
    map(relation_key, ("rdf:type", "http://www.w3.org/1999/02/22-rdf-syntax-ns#type")), "InstanceOf"
)
_FROM_ABOVE = {"narrower", "narrowertransitive", "superclassof"}
_OPAQUE = re.compile(r"(?:.*[:/#_])?[A-Za-z]{0,3}\d+")
"""A predicate that has no words to make a sentence from: P921, RO:0002434."""


def special_predicates(templates: str) -> list[str]:
    """Return the keys of the user's own relations that `relation_of` might otherwise rename."""
    built_in = {relation.name for relation in relation_table()}
    return sorted(
        relation_key(name)
        for name in {relation.name for relation in relation_table(templates=templates)} - built_in
        if re.search(r"[/#:\d]", name) or relation_key(name) in {*_BY_KEY, *_FROM_ABOVE}
    )


def relation_of(
    predicate: str, labels: Mapping[str, str], keeps: Container[str], has_ids: bool
) -> tuple[str, bool]:
    """Return the relation's name, and whether its head is the edge's tail.

    `keeps` has the keys of the predicates that the user's templates word.
    """
    if relation_key(predicate) in keeps:
        return predicate, False
    label = labels.get(predicate)
    for name in filter(None, (predicate, re.split(r"[/#:]", predicate)[-1], label)):
        if (key := relation_key(name)) in _BY_KEY:
            return _BY_KEY[key], False
        if key in _FROM_ABOVE:
            return "IsA", True
    return label or ("RelatedTo" if has_ids and _OPAQUE.fullmatch(predicate) else predicate), False
