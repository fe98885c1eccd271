"""The user's graphs, joined on their ids, with each end of an edge taken as an id or as a name."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from relgrid.arrays import Array, Columns, stack
from relgrid.graph.foreign import under_asked_codes
from relgrid.runtime.cache import read_notes
from relgrid.sources.graph_writer import DESCRIPTION, DROPPED, LABELS_FILE, NAME, PROPERTY
from relgrid.sources.predicates import relation_of
from relgrid.sources.source import EDGES_FILE, Source
from relgrid.text.languages import ENGLISH, known_language

_IRI = r"^(https?://|urn:)\S+$"
_ID = r"^([\w.-]+:\S+|[QP]?\d+|/[mg]/\w+|[A-Za-z_]{1,8}\d{5,}|[0-9a-f-]{32,36})$"


class Edges(Columns):
    head: Array
    tail: Array
    relation: Array
    weight: Array


class Labels(Columns):
    row: Array
    """Its place in `OwnGraphs.texts`."""
    key: Array
    kind: Array
    language: Array
    """Its place in `OwnGraphs.languages`, or -1 for a language that was not asked for."""
    source: Array


@dataclass
class OwnGraphs:
    keys: pa.Array
    """Each distinct id or name that an edge or a label has. The tables refer to these by place."""
    is_id: Array
    is_used: Array
    """False for what is obsolete, an annotation or a relation."""
    edges: dict[int, Edges]
    """By the source's number."""
    relations: list[str]
    labels: Labels
    texts: pa.Array
    languages: list[str]
    """First "" for a label without a tag, then English, then the others that were asked for."""

    def nodes_of(self, source: int) -> Array:
        """Return whether the source has each key as a node."""
        edges = self.edges[source]
        found = np.zeros(len(self.keys), bool)
        for keys in (edges.head, edges.tail, self.labels.key[self.labels.source == source]):
            found[keys] = True
        return found & self.is_used


def is_own(source: Source) -> bool:
    return (source.tables / LABELS_FILE).exists()


def read_own_graphs(
    sources: Mapping[int, Source], foreign: Sequence[str], worded: Container[str]
) -> OwnGraphs:
    """Read the sources. `worded` has the keys of the predicates that templates word."""
    edge_tables = [
        under_asked_codes(_read(source.tables / EDGES_FILE, "relation"), foreign)
        for source in sources.values()
    ]
    label_tables = [_read(source.tables / LABELS_FILE, "language") for source in sources.values()]
    ends = [table[side] for table in edge_tables for side in ("head", "tail")]
    keys, numbers = number_texts([*ends, *(table["id"] for table in label_tables)])
    del ends
    edge_tables = [table.select(["relation", "weight"]) for table in edge_tables]
    languages = ["", ENGLISH, *foreign]
    labels = stack(
        [
            Labels(
                key=key, kind=table["kind"].to_numpy(), language=_languages(table, languages)
            ).plus(source=np.uint8(number))
            for number, table, key in zip(
                sources, label_tables, numbers[2 * len(sources) :], strict=True
            )
        ]
    )
    labels.row = np.arange(labels.size, dtype=np.int32)
    texts = pa.concat_tables(t.select(["text"]) for t in label_tables)["text"]
    del label_tables
    own = OwnGraphs(
        keys, matches(keys, _IRI), np.ones(len(keys), bool), {}, [], labels,
        texts.cast(pa.large_string()).combine_chunks(), languages,
    )  # fmt: skip
    own.is_id[labels.key] = True
    own.is_used[labels.key[labels.kind >= PROPERTY]] = False
    looks_like_id = own.is_id | matches(keys, _ID)
    for place, (number, source) in enumerate(sources.items()):
        table = edge_tables[place]
        edges = Edges(head=numbers[2 * place], tail=numbers[2 * place + 1])
        edges.weight = table["weight"].to_numpy()
        is_end = np.zeros(len(keys), bool)
        is_end[edges.head] = is_end[edges.tail] = True
        if has_ids := read_notes(source.tables)["has_ids"]:
            own.is_id |= is_end
        elif has_ids := bool(2 * (is_end & looks_like_id).sum() > is_end.sum()):
            own.is_id |= is_end & looks_like_id
        own.edges[number] = _with_relations(own, edges, table["relation"], worded, has_ids)
    return own


def number_texts(columns: Sequence[pa.ChunkedArray]) -> tuple[pa.Array, list[Array]]:
    """Return the distinct texts of some columns, and each column as places among them."""
    chunks = [chunk for column in columns for chunk in column.chunks]
    encoded = pa.chunked_array(chunks, pa.string()).dictionary_encode()
    if not len(encoded):
        return pa.array([], pa.string()), [np.zeros(0, np.int32) for _ in columns]
    places = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
    bounds = np.cumsum([len(column) for column in columns])[:-1]
    return encoded.chunks[-1].dictionary, np.split(places, bounds)


def matches(texts: pa.Array, pattern: str) -> Array:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def _read(file: Path, repeated: str) -> pa.Table:
    return pq.ParquetFile(file, read_dictionary=[repeated]).read()


def _languages(labels: pa.Table, wanted: list[str]) -> Array:
    tags = labels["language"].combine_chunks()

    def place(tag: str) -> int:
        code = tag.partition("-")[0].lower()
        if code in ("mul", "und"):
            return 0
        if code not in wanted and len(wanted) > 2:
            code = known_language(code) or code
        return wanted.index(code) if code in wanted else -1

    return np.array(list(map(place, tags.dictionary.to_pylist())), np.int8)[tags.indices.to_numpy()]


def _with_relations(
    own: OwnGraphs, edges: Edges, column: pa.ChunkedArray, worded: Container[str], has_ids: bool
) -> Edges:
    """Return the edges that are knowledge, each with its relation and in that one's direction."""
    encoded = column.combine_chunks()
    is_predicate = pc.is_in(own.keys, encoded.dictionary).to_numpy(zero_copy_only=False)
    about = own.labels.where(is_predicate[own.labels.key])
    names = about.where((about.kind < DESCRIPTION) & (about.language >= 0) & (about.language < 2))
    names = names.take(np.argsort(names.kind != NAME, kind="stable")[::-1])
    predicates, texts = own.keys.take(names.key), own.texts.take(names.row)
    labels = dict(zip(predicates.to_pylist(), texts.to_pylist(), strict=True))
    annotations = set(own.keys.take(about.key[about.kind == DROPPED]).to_pylist())
    meanings = []
    for predicate in encoded.dictionary.to_pylist():
        name, is_reversed = relation_of(predicate, labels, worded, has_ids)
        if predicate in annotations and name != "IsA":
            meanings.append((-1, False))
        else:
            meanings.append((len(own.relations), is_reversed))
            own.relations.append(name)
    relation, reverse = np.array(meanings, np.int32).reshape(-1, 2).T
    places = encoded.indices.to_numpy()
    turned = (reverse > 0)[places].nonzero()[0]
    edges.head[turned], edges.tail[turned] = edges.tail[turned], edges.head[turned]
    edges.relation = relation[places]
    kept = own.is_used[edges.head] & own.is_used[edges.tail] & (edges.relation >= 0)
    return edges if kept.all() else edges.where(kept)
