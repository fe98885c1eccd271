"""A built-in relation's sentence in good English, by the templates of fluent.csv."""

import csv
import re
from functools import cache, lru_cache
from pathlib import Path

from relgrid.verbalize.grammar import FORMS, Term, bare, noun, parts_of
from relgrid.verbalize.relations import Relation, relation_table
from relgrid.verbalize.sentences import sentence
from relgrid.verbalize.usage import usage

_SLOT = re.compile(r"{(head|tail):?(\w*)}")
_PLURAL_VERBS = {"is": "are", "has": "have", "does": "do", "was": "were", "can": "can"}
_BETWEEN_NAMES = ("PartOf", "MemberOf", "CoHyponym", "Synonym", "DerivedFrom")
_RARE = 5


@lru_cache(maxsize=20_000)
def fluent_sentence(
    relation: Relation, head: str, tail: str, forward: bool, parts: str = ""
) -> str:
    """Return a triple's sentence. `parts` are the parts of speech in which it is known to hold.

    A relation that the user worded keeps its own template.
    """
    if relation not in _built_in() or relation.name not in _templates():
        return sentence(relation, head, tail, forward)
    terms = _terms(relation.name, head, tail, parts)
    name = _wording(relation.name, terms, parts)
    template = _templates()[name][0 if forward or relation.symmetric else 1]
    are_things = [term.part in ("n", "v") for term in terms]
    if relation.symmetric and not all(are_things) and (any(are_things) or name == "RelatedTo"):
        template = template.replace(":thing", ":word")
    if relation.symmetric and not forward:
        terms = terms[::-1]
    by_slot = dict(zip(("head", "tail"), terms, strict=True))
    first = _SLOT.match(template)
    if first and first[2] not in ("", "word") and by_slot[first[1]].is_plural:
        verb, _, rest = template[first.end() + 1 :].partition(" ")
        template = f"{first[0]} {_PLURAL_VERBS.get(verb, verb.removesuffix('s'))} {rest}"
    return _SLOT.sub(lambda slot: FORMS[slot[2]](by_slot[slot[1]]), template)


def _terms(relation: str, head: str, tail: str, known: str) -> tuple[Term, Term]:
    """Return the two terms, in one part of speech where they share one."""
    own = parts_of(head), parts_of(tail)
    shared = [part for part in own[0] if part in own[1] and (not known or part in known)]
    if not known and relation != "IsA" and own[0][:1] != own[1][:1]:
        shared = []
    if shared and (known or relation in ("IsA", "Antonym", "DistinctFrom", "SimilarTo")):
        part = min(shared, key=lambda part: own[0].index(part) + own[1].index(part))
        terms = [Term(head, part), Term(tail, part)]
    else:
        terms = [Term(head, own[0][:1]), Term(tail, own[1][:1])]
    if relation in _BETWEEN_NAMES and any(bare(term) != term.text for term in terms):
        # Beside Asia or Turkish, "turkey" is the country.
        for number, term in enumerate(terms):
            if (found := usage(term.text)) and found.name and found.uses < _RARE:
                terms[number] = term._replace(is_name=True)
    return terms[0], terms[1]


def _wording(relation: str, terms: tuple[Term, Term], known: str) -> str:
    """Return the relation whose template suits. ConceptNet's IsA also joins verbs, and names."""
    head, tail = terms
    if relation == "IsA" and head.part == tail.part == "v":
        return "MannerOf"
    is_name = noun(head).removeprefix("the ")[:1].isupper()
    return "InstanceOf" if relation == "IsA" and is_name and not known else relation


@cache
def _built_in() -> frozenset[Relation]:
    return frozenset(relation_table())


@cache
def _templates() -> dict[str, tuple[str, str]]:
    with Path(__file__).with_name("fluent.csv").open(encoding="utf-8") as file:
        return {row["name"]: (row["forward"], row["backward"]) for row in csv.DictReader(file)}
