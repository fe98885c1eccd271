"""Link one shard of pairs, and store its examples, triples and sentences."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.arrays import Array, distinct, offsets_of, rows_of
from relgrid.bundle import schema
from relgrid.bundle.writer import write_table
from relgrid.errors import RelgridError
from relgrid.graph.store import Graph
from relgrid.inputs.shards import Shard
from relgrid.inputs.tables.wording import Span, join_rows
from relgrid.linking.links import Linked, LinkFinder
from relgrid.linking.rows import best_rows
from relgrid.linking.spec import LinkSpec
from relgrid.linking.tables import TooManyLinks
from relgrid.linking.verbalized import Verbalized, verbalize
from relgrid.runtime.cache import Cache
from relgrid.runtime.digests import digest

UNKNOWN_WORDS = 1_000
Premise = tuple[str, list[Span] | None]


def link_key(shard: Shard, spec: LinkSpec) -> str:
    return digest(
        spec.version, shard.key, spec.graph["digest"], spec.settings.model_dump(), spec.relations
    )


def link_shard(shard: Shard, graph: Path, spec: LinkSpec, cache: Cache) -> Path:
    def make(folder: Path) -> dict[str, Any]:
        pairs = shard.load()
        try:
            return _link(spec.finder(_open(graph, graph.stat().st_ctime_ns)), pairs, folder)
        except TooManyLinks as error:
            raise RelgridError(
                f"Split {shard.split}, id {pairs['id'][error.pair]}: {error}"
            ) from None

    return cache.entry("links", link_key(shard, spec), make)


def warm_up() -> None:
    """Load what a new worker needs. pyarrow imports much on its first conversion."""
    pa.array([""])


@lru_cache(maxsize=1)
def _open(graph: Path, _made: int) -> Graph:
    """Open a graph once for each process, unless its folder has been made again."""
    return Graph(graph)


def keep_top_rows(
    finder: LinkFinder,
    premises: Sequence[Premise],
    hypotheses: Sequence[str],
    languages: Sequence[str],
) -> list[Premise]:
    linked = finder.context_free.link([text for text, _ in premises], hypotheses, languages)
    starts = [[start for start, _ in rows or ()] for _, rows in premises]
    return [
        join_rows([text[slice(*rows[row])] for row in chosen]) if rows else (text, rows)
        for (text, rows), chosen in zip(
            premises, best_rows(linked, starts, finder.settings.top_rows), strict=True
        )
    ]


def _link(finder: LinkFinder, pairs: pa.Table, folder: Path) -> dict[str, Any]:
    tables, notes = link_tables(finder, pairs)
    write_table(tables.pop("examples"), folder / "examples.parquet")
    for name, table in tables.items():
        pq.write_table(
            table,
            folder / f"{name}.parquet",
            compression="lz4",
            use_dictionary=["relation"],
            write_statistics=False,
        )
    return notes


def link_tables(finder: LinkFinder, pairs: pa.Table) -> tuple[dict[str, pa.Table], dict[str, Any]]:
    """Return the tables "examples", "triples" and "sentences", and the shard's counts."""
    columns = dict(zip(pairs.column_names, pairs.columns, strict=True))
    premises, hypotheses = columns["premise"].to_pylist(), columns["hypothesis"].to_pylist()
    languages = columns["language"].to_pylist() if finder.settings.foreign else []
    if finder.settings.top_rows and "premise_rows" in columns:
        rows = [
            found and [(row["start"], row["end"]) for row in found]
            for found in columns["premise_rows"].to_pylist()
        ]
        premises, kept = zip(
            *keep_top_rows(finder, list(zip(premises, rows, strict=True)), hypotheses, languages),
            strict=True,
        )
        columns["premise"] = pa.array(premises, pa.string())
        columns["premise_rows"] = pa.array(kept, schema.OPTIONAL_COLUMNS["premise_rows"])
    linked = finder.link(premises, hypotheses, languages)
    words = verbalize(finder, linked)
    links = linked.links.plus(vector_id=words.vector_ids[words.reading])
    counts = np.bincount(links.pair, minlength=len(pairs))
    made = {
        "premise_tokens": _tokens(linked, linked.premise),
        "hypothesis_tokens": _tokens(linked, linked.hypothesis),
        "links": struct_lists(counts, [links[name] for name in schema.LINK.names], schema.LINK),
    }
    texts = {name: columns.pop(name) for name in schema.TEXT_COLUMNS}
    first = distinct(words.vector_ids)[0]
    sentences = {
        "vector_id": words.vector_ids[first],
        "text": pa.array(words.texts, pa.string()).take(first),
    }
    tables = {
        "examples": pa.table(texts | made | columns),
        "triples": _triples(words, finder.graph),
        "sentences": pa.table(sentences),
    }
    return tables, {
        "counts": {
            "pairs": len(pairs),
            "linked_pairs": int((counts > 0).sum()),
            "links": links.size,
            "questions": len(pairs["group"].drop_null().unique()) if "group" in columns else 0,
        },
        "source_links": finder.graph.count_by_source(links.source),
        "languages": {
            code: {
                "pairs": total,
                "linked_pairs": int((counts[np.array(languages) == code] > 0).sum()),
            }
            for code, total in Counter(languages).items()
        },
        "unknown_words": dict(Counter(linked.grounding.unknown_words()).most_common(UNKNOWN_WORDS)),
    }


def _tokens(linked: Linked, texts: Array) -> pa.Array:
    tokens = linked.grounding.tokens
    rows = rows_of(tokens.offsets, texts)[1]
    return struct_lists(
        np.diff(tokens.offsets)[texts], [tokens.starts[rows], tokens.ends[rows]], schema.SPAN
    )


def struct_lists(counts: Array, columns: list[Array], kind: pa.StructType) -> pa.Array:
    arrays = [
        pa.array(column).cast(field.type, safe=False)
        for column, field in zip(columns, kind, strict=True)
    ]
    return pa.ListArray.from_arrays(
        offsets_of(counts).astype(np.int32), pa.StructArray.from_arrays(arrays, fields=list(kind))
    )


def _triples(words: Verbalized, graph: Graph) -> pa.Table:
    triples = words.triples
    columns = [
        triples.triple_id, words.heads, words.relations, words.tails, *words.languages,
        triples.weight, triples.hops, words.via, words.sources, words.sentences,
    ]  # fmt: skip
    table = pa.table(columns, schema=schema.TRIPLES)
    optional = {
        "head_id": graph.node_ids(triples.head),
        "tail_id": graph.node_ids(triples.tail),
        "backward_sentence": words.backward_sentences,
    }
    for name, texts in optional.items():
        if texts is not None:
            table = table.append_column(name, pa.array(texts, pa.string()))
    return table
