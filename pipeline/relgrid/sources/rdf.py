"""RDF in any common syntax: OWL ontologies, SKOS vocabularies and Wikidata's dumps."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import pyoxigraph

from relgrid.errors import RelgridError
from relgrid.sources.files import head_of, open_bytes
from relgrid.sources.graph_writer import (
    DESCRIPTION,
    DROPPED,
    NAME,
    PROPERTY,
    SCOPES,
    SYNONYM,
    GraphWriter,
    short_id,
)
from relgrid.sources.owl_xml import OWL, RDF, RDFS, Statement, owl_statements

SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
OBO = "http://purl.obolibrary.org/obo/"
WIKIBASE = "http://wikiba.se/ontology#"
MAX_ENTITY = 10_000

_TYPE, _SUBCLASS, _EQUIVALENT = f"{RDF}type", f"{RDFS}subClassOf", f"{OWL}equivalentClass"
_LABELS = {
    f"{RDFS}label": NAME, f"{SKOS}prefLabel": NAME, "http://schema.org/name": NAME,
    "https://schema.org/name": NAME, "http://xmlns.com/foaf/0.1/name": NAME,
    f"{SKOS}altLabel": SYNONYM, f"{SKOS}hiddenLabel": SYNONYM, f"{OBO}IAO_0000118": SYNONYM,
    "http://schema.org/alternateName": SYNONYM, "https://schema.org/alternateName": SYNONYM,
    f"{SKOS}definition": DESCRIPTION, f"{OBO}IAO_0000115": DESCRIPTION,
    "http://schema.org/description": DESCRIPTION,
    "http://purl.org/dc/terms/description": DESCRIPTION,
} | {f"{OBO_IN_OWL}has{scope.title()}Synonym": kind for scope, kind in SCOPES.items()}  # fmt: skip
_INDIRECT_LABELS = {f"{SKOS_XL}prefLabel": NAME, f"{SKOS_XL}altLabel": SYNONYM}
_KINDS = {
    **dict.fromkeys((f"{OWL}ObjectProperty", f"{OWL}DatatypeProperty", f"{RDF}Property"), PROPERTY),
    **dict.fromkeys(
        (
            f"{OWL}AnnotationProperty", f"{OWL}Ontology", f"{OWL}DeprecatedClass", f"{OWL}Axiom",
            f"{SKOS}ConceptScheme", f"{SKOS}Collection", f"{SKOS_XL}Label", f"{RDF}Statement",
            "http://purl.org/iso25964/skos-thes#ThesaurusArray", "http://schema.org/Article",
        ),
        DROPPED,
    ),
    f"{WIKIBASE}Property": PROPERTY,
}  # fmt: skip
_KNOWLEDGE = {
    _SUBCLASS, _EQUIVALENT, f"{OWL}sameAs", "http://purl.org/dc/terms/isPartOf",
    *(f"{SKOS}{name}" for name in ("broader", "narrower", "related", "exactMatch")),
    *(f"{SKOS}{name}Transitive" for name in ("broader", "narrower")),
}  # fmt: skip
_BOOKKEEPING = re.compile(
    "|".join(map(re.escape, (RDF, RDFS, OWL, SKOS, SKOS_XL, OBO_IN_OWL, WIKIBASE, f"{OBO}IAO_")))
    + r"|http://purl\.org/dc/|http://www\.w3\.org/(?:ns/prov|2001/XMLSchema)#"
    + r"|http://www\.wikidata\.org/(?:prop/(?!direct/)|entity/statement/|value/|reference/)"
)
"""Vocabularies that describe the file, and not the world."""
_PARTS = {f"{OWL}{name}" for name in ("onProperty", "someValuesFrom", "hasValue", "intersectionOf")}
_PARTS |= {f"{RDF}first", f"{RDF}rest", f"{SKOS_XL}literalForm"}
_ENTITY = re.compile(r"""<!ENTITY\s+(?:%\s*)?(\S+)\s+(?:(SYSTEM|PUBLIC)|"([^"]*)"|'([^']*)')""")


def read_rdf(path: Path, graph: GraphWriter, extension: str) -> None:
    """Read a file in the syntax that `extension` stands for. Imports are not followed."""
    graph.has_ids = True
    if extension in ("rdf", "owx"):
        _check_entities(path)
    reader, syntax = _Reader(graph), pyoxigraph.RdfFormat.from_extension(extension)
    try:
        with open_bytes(path) as file:
            for statement in _statements(file, syntax) if syntax else owl_statements(file):
                reader.add(*statement)
    except SyntaxError as error:
        problem = f"{path} is not valid {syntax.name if syntax else 'OWL/XML'}: {error.msg}"
        raise RelgridError(f"{problem}. Correct it, or fetch it again.") from None
    reader.finish()


def _statements(file: IO[bytes], syntax: pyoxigraph.RdfFormat) -> Iterator[Statement]:
    for quad in pyoxigraph.parse(file, syntax, base_iri="file:///", lenient=True):
        yield quad.subject, quad.predicate.value, quad.object


class _Reader:
    def __init__(self, graph: GraphWriter) -> None:
        self.graph = graph
        self.parts: dict[Any, dict[str, Any]] = defaultdict(dict)
        """Of restrictions, lists and labels, which may stand before or after their use."""
        self.later: list[tuple[str, str, Any]] = []
        self.concepts: set[str] = set()
        self.types: list[tuple[str, str]] = []
        """Those of a SKOS concept are its vocabulary's bookkeeping."""

    def add(self, subject: Any, predicate: str, value: Any) -> None:
        if predicate in _PARTS:
            self.parts[subject][predicate] = value
        elif not isinstance(subject, pyoxigraph.NamedNode):
            return
        elif isinstance(value, pyoxigraph.Literal):
            if predicate in _LABELS:
                node = short_id(subject.value)
                self.graph.label(node, _LABELS[predicate], value.value, value.language)
            elif predicate == f"{OWL}deprecated" and value.value.lower() in ("true", "1"):
                self.graph.flag(short_id(subject.value), DROPPED)
        elif isinstance(value, pyoxigraph.NamedNode) and predicate not in _INDIRECT_LABELS:
            self._between(subject.value, predicate, value.value)
        elif predicate in (_SUBCLASS, _EQUIVALENT, _TYPE, *_INDIRECT_LABELS):
            self.later.append((short_id(subject.value), predicate, value))

    def finish(self) -> None:
        for node, predicate, value in self.later:
            if predicate not in _INDIRECT_LABELS:
                for relation, tail in self._implied(value, _TYPE if predicate == _TYPE else "is_a"):
                    self._between(node, relation, tail)
            elif text := self.parts[value].get(f"{SKOS_XL}literalForm"):
                self.graph.label(node, _INDIRECT_LABELS[predicate], text.value, text.language)

        for node, kind in self.types:
            if node not in self.concepts:
                self.graph.edge(short_id(node), _TYPE, short_id(kind))

    def _between(self, head: str, predicate: str, tail: str) -> None:
        if predicate == _TYPE and tail in _KINDS:
            self.graph.flag(short_id(head), _KINDS[tail])
        elif predicate == _TYPE and tail == f"{SKOS}Concept":
            self.concepts.add(head)
        elif predicate == f"{OWL}versionIRI":
            self.graph.about["version"] = tail
        elif predicate == "http://purl.org/dc/terms/license":
            self.graph.about.setdefault("licence", tail)
        elif _BOOKKEEPING.match(head) or _BOOKKEEPING.match(tail):
            return
        elif predicate == _TYPE:
            self.types.append((head, tail))
        elif predicate in _KNOWLEDGE or not _BOOKKEEPING.match(predicate):
            self.graph.edge(short_id(head), short_id(predicate), short_id(tail))

    def _implied(self, expression: Any, membership: str) -> Iterator[tuple[str, str]]:
        """Yield the (relation, tail) that hold for every member of a class expression.

        "some" and "and" imply such edges. "only", "or" and "not" imply none.
        """
        waiting, seen = [expression], set()
        while waiting:
            if (item := waiting.pop()) in seen:
                continue
            seen.add(item)
            if isinstance(item, pyoxigraph.NamedNode):
                yield membership, item.value
                continue
            parts = self.parts.get(item, {})
            relation = parts.get(f"{OWL}onProperty")
            tail = parts.get(f"{OWL}someValuesFrom") or parts.get(f"{OWL}hasValue")
            if isinstance(relation, pyoxigraph.NamedNode) and isinstance(
                tail, pyoxigraph.NamedNode
            ):
                yield relation.value, tail.value
            inner = (f"{OWL}intersectionOf", f"{RDF}first", f"{RDF}rest")
            waiting += [parts[name] for name in inner if name in parts]


def _check_entities(path: Path) -> None:
    """Refuse XML entities that name another file, or that multiply each other."""
    sizes: dict[str, int] = {}
    for name, external, double, single in _ENTITY.findall(head_of(path)):
        value = double or single
        sizes[name] = len(value) + sum(sizes.get(n, 0) for n in re.findall(r"&([^;&]+);", value))
        if external or sizes[name] > MAX_ENTITY:
            problem = "names another file" if external else f"is over {MAX_ENTITY:,} characters"
            raise RelgridError(
                f"{path} has the XML entity {name}, which {problem}. Save the file as Turtle."
            )
