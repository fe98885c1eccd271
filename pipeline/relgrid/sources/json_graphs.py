"""Graphs that are one JSON object: OBO Graphs, and KGX's lists of nodes and edges."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ijson

from relgrid.errors import RelgridError
from relgrid.sources.files import open_bytes
from relgrid.sources.graph_writer import (
    DESCRIPTION,
    DROPPED,
    NAME,
    PROPERTY,
    RELATED,
    SCOPES,
    GraphWriter,
    short_id,
)
from relgrid.sources.nodes import is_true, write_node

_SYNONYMS = {f"has{scope.title()}Synonym": kind for scope, kind in SCOPES.items()}


def read_obo_graphs(path: Path, graph: GraphWriter) -> None:
    graph.has_ids = True
    for version in _items(path, "graphs.item.meta.version"):
        graph.about["version"] = str(version)
        break
    try:
        for node in _items(path, "graphs.item.nodes.item"):
            _read_node(node, graph)
        for edge in _items(path, "graphs.item.edges.item"):
            graph.edge(*(short_id(edge[key]) for key in ("sub", "pred", "obj")))
        for axiom in _items(path, "graphs.item.logicalDefinitionAxioms.item"):
            defined = short_id(axiom["definedClassId"])
            for genus in axiom.get("genusIds") or ():
                graph.edge(defined, "is_a", short_id(genus))
            for some in filter(None, axiom.get("restrictions") or ()):
                graph.edge(defined, short_id(some["propertyId"]), short_id(some["fillerId"]))
    except (KeyError, TypeError, AttributeError) as error:
        raise _malformed(path, "OBO Graphs", error) from None


def read_kgx_json(path: Path, graph: GraphWriter) -> None:
    graph.has_ids = True
    try:
        for node in _items(path, "nodes.item"):
            write_node(node, graph)
        for edge in _items(path, "edges.item"):
            if not is_true(edge.get("negated")):
                graph.edge(*(str(edge[key]) for key in ("subject", "predicate", "object")))
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise _malformed(path, "KGX", error) from None


def _read_node(node: dict[str, Any], graph: GraphWriter) -> None:
    key, meta = short_id(node["id"]), node.get("meta") or {}
    if node.get("type") == "PROPERTY":
        graph.flag(key, PROPERTY)
    if meta.get("deprecated") or node.get("propertyType") == "ANNOTATION":
        graph.flag(key, DROPPED)
    graph.label(key, NAME, node.get("lbl") or "")
    graph.label(key, DESCRIPTION, (meta.get("definition") or {}).get("val") or "")
    for synonym in meta.get("synonyms") or ():
        graph.label(key, _SYNONYMS.get(synonym.get("pred"), RELATED), synonym.get("val") or "")


def _items(path: Path, place: str) -> Iterator[Any]:
    with open_bytes(path) as file:
        try:
            yield from ijson.items(file, place)
        except ijson.JSONError as error:
            problem = str(error).partition("\n")[0]
            raise RelgridError(f"{path} is not valid JSON: {problem}. Fetch it again.") from None


def _malformed(path: Path, standard: str, error: Exception) -> RelgridError:
    problem = f"has no {error}" if isinstance(error, KeyError) else "has a value of the wrong type"
    return RelgridError(
        f"{path} is not {standard} JSON: a node or edge {problem}. Export it again."
    )
