"""The user's own graph, in whichever format it comes."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from relgrid.errors import RelgridError
from relgrid.inputs.formats.layout import MissingColumn, Record
from relgrid.inputs.formats.records import READERS, name_parts, read_records, readable
from relgrid.runtime.cache import Cache, read_notes
from relgrid.runtime.digests import digest, require_unchanged
from relgrid.runtime.download import file_name, local_copy
from relgrid.sources import nodes
from relgrid.sources.files import DELIMITED, head_of, require_within_limit
from relgrid.sources.graph_writer import GraphWriter, writing_graph
from relgrid.sources.headerless import headerless_records, headerless_separator
from relgrid.sources.kgtk import is_kgtk, read_kgtk
from relgrid.sources.source import Source
from relgrid.sources.table_edges import INDUCED, LAYOUT, edge_tables, triple_records
from relgrid.sources.tidy_tables import read_tidy_edges
lazy from relgrid.sources.json_graphs import read_kgx_json, read_obo_graphs
lazy from relgrid.sources.obo import read_obo
lazy from relgrid.sources.rdf import read_rdf

VERSION = 6
_RDF = {".ttl": "ttl", ".turtle": "ttl", ".n3": "n3", ".nt": "nt", ".nq": "nq", ".trig": "trig"}
_XML_OR_TURTLE = (".owl", ".rdf", ".rdfs", ".skos", ".xml", ".owx", ".ofn", ".omn")
_XML = re.compile(r"\s*<(?:[?!]|[\w:.-]+(?:\s|>\s*<))")
_OWL_XML = re.compile(r"\s*(?:<[?!][^>]*>\s*|\]>\s*)*<(?:owl:)?Ontology\s")
_OTHER_OWL = re.compile(r"^(?:Prefix|Ontology)[(:]", re.M)
_JSON_KEY = re.compile(r'\s*\{(?:[^\[]*?[,\s])?"(graphs|nodes|edges)"\s*:\s*\[\s*[{\]]')


def pull_triples(location: str, cache: Cache, refresh: bool = False) -> Source:
    return _pull(location, cache, refresh, "triples", _read_graph)


def pull_nodes(location: str, cache: Cache, refresh: bool = False) -> Source:
    return _pull(location, cache, refresh, "nodes", nodes.read_nodes)


def _pull(
    location: str, cache: Cache, refresh: bool, flag: str, read: Callable[[Path, GraphWriter], None]
) -> Source:
    require_within_limit(Path(location).expanduser())
    with local_copy(location, cache, refresh, f"pass a copy with --{flag} FILE") as (path, sha256):

        def convert(folder: Path) -> dict[str, Any]:
            require_within_limit(path)
            with writing_graph(folder, path) as graph, readable(path):
                read(path, graph)
            if not (graph.edges.count or graph.labels.count):
                raise RelgridError(f"{path} has no {flag}. Add some, or leave out --{flag}.")
            require_unchanged(path, sha256)
            return graph.about | {"has_ids": graph.has_ids}

        tables = cache.entry("triples", digest(VERSION, flag, sha256), convert)
    notes, name = read_notes(tables), file_name(location)
    name = f"{name} ({notes['mark']})" if "mark" in notes else name
    return Source(name, notes.get("version"), sha256, notes.get("licence"), None, tables)


def _read_graph(path: Path, graph: GraphWriter) -> None:
    """Read a file by its extension and its first lines. A parser is imported when it is needed."""
    extension, head = name_parts(path)[1], head_of(path)
    if extension == ".obo":
        read_obo(path, graph)
    elif extension in _RDF or extension in _XML_OR_TURTLE:
        read_rdf(path, graph, _RDF.get(extension) or _owl_syntax(path, head))
    elif extension == ".json" and (key := _JSON_KEY.match(head)):
        (read_obo_graphs if key[1] == "graphs" else read_kgx_json)(path, graph)
    elif extension in DELIMITED and is_kgtk(head):
        read_kgtk(path, graph, head)
    elif extension in READERS or extension == ".graphml":
        _read_table(path, graph, head if extension in DELIMITED else "")
    else:
        known = ", ".join([".obo", ".owl", ".rdf", ".ttl", ".nt", ".graphml", *READERS])
        raise RelgridError(f"{path} is in no known format. Save it as {known}.")


def _owl_syntax(path: Path, head: str) -> str:
    if _OTHER_OWL.search(head):
        raise RelgridError(
            f"{path} is in functional or Manchester syntax. Save it as RDF/XML or Turtle, "
            "with Protégé or `robot convert`."
        )
    if _OWL_XML.match(head):
        return "owx"
    return "rdf" if _XML.match(head) else "ttl"


def _read_table(path: Path, graph: GraphWriter, head: str) -> None:
    if head and read_tidy_edges(path, LAYOUT, graph, None):
        return
    try:
        _write_records(triple_records(path, LAYOUT), path, graph)
    except MissingColumn:
        if graph.edges.count:
            raise
        if _has_nodes(path):
            nodes.read_nodes(path, graph)
        elif not (separator := headerless_separator(head, LAYOUT)):
            raise
        elif not read_tidy_edges(path, LAYOUT, graph, separator):
            _write_records(headerless_records(path, separator), path, graph)


def _has_nodes(path: Path) -> bool:
    try:
        record = next(read_records(path, nodes.LAYOUT), None)
    except MissingColumn:
        return False
    return record is not None and "category" in record.others


def _write_records(records: Iterable[Record], path: Path, graph: GraphWriter) -> None:
    induced: Counter[bool] = Counter()

    def counted() -> Iterator[Record]:
        for record in records:
            induced[record.others.get("source") == INDUCED] += 1
            yield record

    for table in edge_tables(counted(), path):
        graph.edges.extend(table)
    if induced[True]:
        graph.about["mark"] = f"partly {INDUCED}" if induced[False] else INDUCED
