"""Tables that give names to a graph's ids."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from relgrid.errors import row_error
from relgrid.inputs.formats.layout import Layout, MissingColumn, cell_text
from relgrid.inputs.formats.records import name_parts, read_records
from relgrid.inputs.formats.text import read_lines
from relgrid.sources.files import DELIMITED, head_of
from relgrid.sources.graph_writer import DESCRIPTION, DROPPED, NAME, SYNONYM, GraphWriter, short_id
from relgrid.sources.tidy_tables import read_tidy_nodes

LAYOUT = Layout(
    {
        "id": ("id", "node_id", "node", "identifier", "curie", "iri", "uri", "id:ID", ":ID"),
        "name": ("name", "label", "node_name", "preferred_label", "title"),
        "synonym": ("synonym", "synonyms", "alias", "aliases", "exact_synonym"),
        "description": ("description", "definition"),
        "deprecated": ("deprecated", "obsolete", "is_obsolete"),
    },
    required=("id", "name"),
    remedy="Give the file a header with id, name and, if you like, synonym and description.",
)


def read_nodes(path: Path, graph: GraphWriter) -> None:
    if name_parts(path)[1] in DELIMITED and read_tidy_nodes(path, LAYOUT, graph):
        return
    for row, cells in _rows(path):
        try:
            write_node(cells, graph)
        except ValueError as error:
            raise row_error(path, row, error) from None


def write_node(cells: dict[str, Any], graph: GraphWriter) -> None:
    if not (node := (cell_text(cells["id"]) or "").strip()):
        raise ValueError("the id is empty. Fill it in, or delete the row.")
    node = short_id(node) if node.startswith("http") else node
    if is_true(cells.get("deprecated")):
        graph.flag(node, DROPPED)
    if (name := cell_text(cells.get("name")) or "") != node or ":" not in node:
        graph.label(node, NAME, name)
    graph.label(node, DESCRIPTION, cell_text(cells.get("description")) or "")
    synonyms = cells.get("synonym")
    if not isinstance(synonyms, list):
        synonyms = (cell_text(synonyms) or "").split("|")
    for synonym in synonyms:
        graph.label(node, SYNONYM, cell_text(synonym) or "")


def is_true(value: Any) -> bool:
    return bool(value) and str(value).strip().lower() in ("true", "1", "yes")


def nodes_beside(edges: Path) -> Path | None:
    """Return the nodes file that KGX keeps beside an edges file: x_nodes.tsv for x_edges.tsv."""
    before, found, after = edges.name.rpartition("edges")
    if not found or not (nodes := edges.with_name(f"{before}nodes{after}")).is_file():
        return None
    try:
        next(read_records(nodes, LAYOUT), None)
    except MissingColumn:
        return None
    return nodes


def _rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield (row, cells). Without a header, a row is an id and its names, as in Wikidata5M."""
    try:
        for record in read_records(path, LAYOUT):
            yield record.row, record.roles
    except MissingColumn:
        is_text = name_parts(path)[1] in DELIMITED
        first = head_of(path).partition("\n")[0].split("\t") if is_text else []
        if len(first) < 2 or not any(map(str.isdigit, first[0])):
            raise
        for row, line in enumerate(read_lines(path), 1):
            if line.strip():
                node, *names = line.split("\t")
                yield row, {"id": node, "name": "".join(names[:1]), "synonym": names[1:]}
