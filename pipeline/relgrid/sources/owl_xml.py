"""OWL/XML, as Protégé saves it, turned into the RDF statements that say the same."""

from collections.abc import Iterator
from typing import IO, Any
from xml.etree.ElementTree import Element, iterparse

from pyoxigraph import BlankNode, Literal, NamedNode

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
_XML = "{http://www.w3.org/XML/1998/namespace}"
_BETWEEN_TWO = {
    "SubClassOf": f"{RDFS}subClassOf",
    "EquivalentClasses": f"{OWL}equivalentClass",
    "SameIndividual": f"{OWL}sameAs",
}
_RESTRICTIONS = ("ObjectSomeValuesFrom", "ObjectHasValue")

Statement = tuple[Any, str, Any]


def owl_statements(file: IO[bytes]) -> Iterator[Statement]:
    """Yield (subject, predicate, object). A malformed file raises SyntaxError."""
    events, depth = iterparse(file, ("start", "end")), 0
    _, root = next(events)
    axioms = _Axioms(root.get(f"{_XML}base") or root.get("ontologyIRI") or "file:///")
    for event, element in events:
        depth += 1 if event == "start" else -1
        if event == "end" and depth == 0:
            try:
                yield from axioms.read(element)
            except (ValueError, KeyError, RecursionError) as error:
                raise SyntaxError(f"its {_tag(element)} is malformed ({error})") from None
            root.clear()


class _Axioms:
    def __init__(self, base: str) -> None:
        self.base = base
        self.prefixes = {"rdf": RDF, "rdfs": RDFS, "owl": OWL}

    def read(self, axiom: Element) -> Iterator[Statement]:
        parts = [part for part in axiom if _tag(part) != "Annotation"]
        more: list[Statement] = []
        match _tag(axiom), [self._term(part, more) for part in parts]:
            case "Prefix", _:
                self.prefixes[axiom.attrib["name"]] = axiom.attrib["IRI"]
            case "Declaration", [entity]:
                yield entity, f"{RDF}type", NamedNode(OWL + _tag(parts[0]))
            case "ClassAssertion", [kind, member]:
                yield member, f"{RDF}type", kind
            case "AnnotationAssertion", [predicate, subject, Literal() as value]:
                yield subject, predicate.value, value
            case "ObjectPropertyAssertion", [NamedNode() as predicate, subject, value]:
                yield subject, predicate.value, value
            case tag, [first, *others] if tag in _BETWEEN_TWO:
                yield from ((first, _BETWEEN_TWO[tag], other) for other in others)
        yield from more

    def _term(self, element: Element, more: list[Statement]) -> Any:
        """Return what an element names. The statements that define an expression go to `more`."""
        tag, text = _tag(element), element.text or ""
        if tag == "Literal":
            return Literal(text, language=element.get(f"{_XML}lang") or None)
        if short := text if tag == "AbbreviatedIRI" else element.get("abbreviatedIRI"):
            prefix, _, local = short.strip().partition(":")
            return NamedNode(self.prefixes[prefix] + local)
        if iri := text.strip() if tag == "IRI" else element.get("IRI"):
            return NamedNode(iri if ":" in iri.partition("#")[0] else self.base + iri)
        node, parts = BlankNode(), [self._term(part, more) for part in element]
        if tag in _RESTRICTIONS:
            relation, value = parts
            more += [(node, f"{OWL}onProperty", relation), (node, f"{OWL}someValuesFrom", value)]
        elif tag == "ObjectIntersectionOf":
            cell = node
            for part in parts:
                more += [(cell, f"{RDF}first", part), (cell, f"{RDF}rest", cell := BlankNode())]
        return node


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]
