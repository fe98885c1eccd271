"""Edges from a table with a header, from GraphML and from networkx."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import pyarrow as pa

from relgrid.errors import RelgridError, row_error
from relgrid.inputs.formats.archives import require_small
from relgrid.inputs.formats.layout import Header, Layout, Record, cell_text, name_key
from relgrid.inputs.formats.records import name_parts, read_records, readable
from relgrid.sources.graph_writer import BATCH, short_id
from relgrid.sources.nodes import is_true
from relgrid.sources.source import EDGES
from relgrid.text.folding import fold_in
from relgrid.text.languages import ENGLISH, language_code, prefix, split_term
from relgrid.text.terms import as_term
from relgrid.verbalize.relations import relation_key, relation_table

INDUCED = "induced"
"""In a column named source, it marks the triples that a model supplied."""
_ENDS = (
    ("head", "tail"), ("subject", "object"), ("node1", "node2"), ("sub_label", "obj_label"),
    ("word1", "word2"), ("source", "target"), ("src", "dst"), ("source", "destination"),
)  # fmt: skip
_RANGES = (("from", "to"), ("start", "end"))
"""Names of an edge's ends that are also those of its dates."""
_EDGE_TYPES = {"directed", "undirected", "mutual"}
"""What Gephi's column Type holds."""
_EDGE_ID = re.compile(r"(.*::)?(e|edge|link|id)?[\W_]?\d+|[0-9a-f-]{32,36}", re.I)


class _TripleLayout(Layout):
    """Takes head and tail from two names that belong together, where the header has such."""

    def match(self, header: Sequence[str]) -> dict[str, int]:
        names = dict(self.names)
        for head, tail in _pairs_in(header, _ENDS)[:1]:
            names |= {"head": (head,), "tail": (tail,)}
            if head == "subject":  # KGX has the predicate, and as `relation` its source's code.
                names["relation"] = ("predicate", *names["relation"])
        return Layout(names, self.required, self.remedy).match(header)

    def bind(self, path: Path, row: int, header: Sequence[str]) -> Header:
        if not _pairs_in(header, _ENDS) and len(_pairs_in(header, _RANGES)) > 1:
            problem = "from and to, or start and end, may be the nodes. Name those head and tail."
            raise row_error(path, row, problem)
        return super().bind(path, row, header)


def _pairs_in(header: Sequence[str], pairs: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    keys = set(map(name_key, header))
    return [pair for pair in pairs if keys.issuperset(map(name_key, pair))]


LAYOUT = _TripleLayout(
    {
        "head": (
            "head", "subject", "node1", "sub_label", "sub", "word1", "from", "start", "source",
        ),
        "relation": (
            "relation", "predicate", "rel", "label", "type", "predicate_id", "pred", "kind",
        ),
        "tail": ("tail", "object", "node2", "obj_label", "word2", "target", "to", "end"),
        "weight": ("weight", "score", "confidence"),
    },
    required=("head", "relation", "tail"),
    remedy="Give the file a header with head, relation, tail and, if you like, weight.",
)  # fmt: skip


def triple_records(path: Path, layout: Layout) -> Iterator[Record]:
    if name_parts(path)[1] == ".graphml":
        return _graphml(path)
    return map(_without_edge_type, read_records(path, layout))


def _without_edge_type(record: Record) -> Record:
    """Return a row of Gephi's with its Label or Kind as the relation, and else RelatedTo."""
    relation = record.roles.get("relation")
    if "relation" in record.roles and (not relation or _is_edge_type(relation)):
        columns = record.others | {record.columns["relation"]: relation}
        if _is_edge_type(_attribute(columns, ["type"], None)):
            record.roles["relation"] = _named_relation(columns) or "RelatedTo"
    return record


def _is_edge_type(value: Any) -> bool:
    return isinstance(value, str) and value.strip().lower() in _EDGE_TYPES


def _named_relation(attributes: dict[Any, Any]) -> Any:
    named = {n: v for n, v in attributes.items() if cell_text(v) and not _is_edge_type(v)}
    return _attribute(named, map(name_key, LAYOUT.names["relation"]), None)


def edge_tables(records: Iterable[Record], origin: Path | str) -> Iterator[pa.Table]:
    def edges() -> Iterator[tuple[str, str, str, float]]:
        for row, cells, others, _ in records:
            if others and is_true(others.get("negated")):
                continue
            try:
                head, relation, tail = (read_name(cells, role) for role in LAYOUT.required)
                yield (
                    _node(head),
                    short_id(relation.removeprefix("/r/")),
                    _node(tail),
                    read_weight(cells.get("weight")),
                )
            except (ValueError, RelgridError) as error:
                raise row_error(origin, row, error) from None

    stream = edges()
    while batch := list(islice(stream, BATCH)):
        yield pa.table(list(map(list, zip(*batch, strict=True))), schema=EDGES)


def graph_records(graph: Any, origin: Path | str) -> Iterator[Record]:
    """Yield the edges of a networkx graph.

    A relation is an attribute, else a key, else RelatedTo.
    """
    one_way = {relation_key(r.name) for r in relation_table() if not r.symmetric}
    names = {
        node: _attribute(data, ("label", "name"), node) for node, data in graph.nodes(data=True)
    }
    edges = graph.edges(data=True, keys=True) if graph.is_multigraph() else graph.edges(data=True)
    for row, (head, tail, *keys, data) in enumerate(edges, 1):
        words = (key for key in keys if isinstance(key, str) and not _EDGE_ID.fullmatch(key))
        relation = _named_relation(data) or next(words, "RelatedTo")
        if not graph.is_directed() and relation_key(str(relation)) in one_way:
            problem = f"{relation} has a direction, and this graph has none. Use a directed graph."
            raise row_error(origin, row, problem)
        cells = {"head": names[head], "relation": relation, "tail": names[tail]}
        yield Record(row, cells | {"weight": _attribute(data, LAYOUT.names["weight"], None)}, {})


def _graphml(path: Path) -> Iterator[Record]:
    import networkx

    with readable(path):
        require_small(path, "Export its edges as CSV.")
    try:
        graph = networkx.read_graphml(path, force_multigraph=True)
    except (ParseError, networkx.NetworkXError, ValueError, KeyError, EOFError) as error:
        raise RelgridError(f"{path} is not valid GraphML: {error}. Export it again.") from None
    return graph_records(graph, path)


def _attribute(data: dict[Any, Any], names: Iterable[str], default: Any) -> Any:
    values = {name_key(str(name)): value for name, value in data.items()}
    return next((values[name] for name in names if name in values), default)


def read_name(cells: dict[str, Any], role: str) -> str:
    if isinstance(cells[role], list | dict):
        raise ValueError(f"the {role} is not text. Write one triple a row.")
    if text := (cell_text(cells[role]) or "").strip():
        return text
    raise ValueError(f"the {role} is empty. Fill it in, or delete the row.")


def _node(text: str) -> str:
    """Return a name or id as written, and ConceptNet's address of a term as that term."""
    if not text.startswith(("/c/", "http")):
        return text
    language, words = split_term(text)
    if words is text:
        return short_id(text)
    language, words = language_code(language), words.partition("/")[0]
    return as_term(words) if language == ENGLISH else prefix(language) + fold_in(language, words)


def read_weight(value: Any) -> float:
    if not (text := (cell_text(value) or "").strip()):
        return 1.0
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError(
            f"the weight {text!r} may have a decimal or a thousands comma. Use a point."
        )
    try:
        weight = float(text.replace(",", "."))
    except ValueError:
        weight = math.nan
    if not 0 <= weight < 1e38:
        raise ValueError(f"the weight is {text!r}. Write a number of 0 or more, or nothing.")
    return weight
