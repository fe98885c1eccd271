"""The user's own graph: a table of triples, or GraphML."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import pyarrow as pa

from relgrid.bundle.manifest import require_unchanged
from relgrid.cache import Cache, digest, read_notes
from relgrid.errors import RelgridError
from relgrid.languages import ENGLISH, language_code, prefix, split_term
from relgrid.records import name_parts, read_records
from relgrid.records.layout import Layout, Record, cell_text, name_key, row_error
from relgrid.relations import relation_key, relation_table
from relgrid.sources.download import file_name, obtain
from relgrid.sources.source import EDGES, Source, write_edges
from relgrid.words import as_term, fold

VERSION = 1
INDUCED = "induced"
"""In a column named source, it marks the triples that a model supplied."""
LAYOUT = Layout(
    {
        "head": (
            "head", "subject", "start", "source", "from", "node1", "sub_label", "sub", "word1",
        ),
        "relation": ("relation", "predicate", "rel", "label", "type", "predicate_id", "pred"),
        "tail": ("tail", "object", "end", "target", "to", "node2", "obj_label", "word2"),
        "weight": ("weight", "score", "confidence"),
    },
    required=("head", "relation", "tail"),
    remedy="Give the file a header with head, relation, tail and, if you like, weight.",
)  # fmt: skip


def pull_triples(location: str, cache: Cache, refresh: bool = False) -> Source:
    with obtain(location, cache, refresh, "pass a copy with --triples FILE") as (path, sha256):

        def convert(folder: Path) -> str | None:
            induced: Counter[bool] = Counter()

            def counted(record: Record) -> Record:
                induced[record.others.get("source") == INDUCED] += 1
                return record

            records = map(counted, triple_records(path, LAYOUT))
            if not write_edges(folder, edge_tables(records, path)):
                raise RelgridError(f"{path} has no triples. Add some, or leave out --triples.")
            require_unchanged(path, sha256)
            return "partly " * bool(induced[False]) + INDUCED if induced[True] else None

        tables = cache.entry("triples", digest(VERSION, sha256), convert)
    mark = read_notes(tables)
    name = file_name(location) + f" ({mark})" * bool(mark)
    return Source(name, None, sha256, None, None, tables)


def triple_records(path: Path, layout: Layout) -> Iterator[Record]:
    return _graphml(path) if name_parts(path)[1] == ".graphml" else read_records(path, layout)


def edge_tables(records: Iterable[Record], origin: Path | str) -> Iterator[pa.Table]:
    def edges() -> Iterator[tuple[str, str, str, float]]:
        for row, cells, *_ in records:
            try:
                head, relation, tail = (read_name(cells, role) for role in LAYOUT.required)
                yield (
                    _term(head),
                    relation.removeprefix("/r/"),
                    _term(tail),
                    _weight(cells.get("weight")),
                )
            except (ValueError, RelgridError) as error:
                raise row_error(origin, row, error) from None

    stream = edges()
    while batch := list(islice(stream, 65_536)):
        yield pa.table(list(map(list, zip(*batch, strict=True))), schema=EDGES)


def graph_records(graph: Any, origin: Path | str) -> Iterator[Record]:
    """The edges of a networkx graph. An edge that names no relation is RelatedTo."""
    one_way = {relation_key(r.name) for r in relation_table() if not r.symmetric}
    names = {
        node: _attribute(data, ("label", "name"), node) for node, data in graph.nodes(data=True)
    }
    for row, (head, tail, data) in enumerate(graph.edges(data=True), 1):
        relation = _attribute(data, LAYOUT.names["relation"], "RelatedTo")
        if not graph.is_directed() and relation_key(str(relation)) in one_way:
            problem = f"{relation} has a direction, and this graph has none. Use a directed graph."
            raise row_error(origin, row, problem)
        cells = {"head": names[head], "relation": relation, "tail": names[tail]}
        yield Record(row, cells | {"weight": _attribute(data, LAYOUT.names["weight"], None)}, {})


def _graphml(path: Path) -> Iterator[Record]:
    import networkx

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


@lru_cache(maxsize=65_536)
def _term(text: str) -> str:
    language, words = split_term(text)
    if words is not text:
        language, words = language_code(language), words.partition("/")[0]
    return as_term(words) if language == ENGLISH else prefix(language) + fold(words)


def _weight(value: Any) -> float:
    text = (cell_text(value) or "").strip() or "1"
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
