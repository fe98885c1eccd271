"""Pull the files of free-text facts, and give each row of a shard its best ones."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.arrays import Array
from relgrid.building.link_step import struct_lists
from relgrid.bundle import schema
from relgrid.bundle.manifest_types import FactsEntry, InputEntry
from relgrid.bundle.writer import part_path, write_table
from relgrid.encoding.cached import Encoding
from relgrid.errors import RelgridError
from relgrid.retrieval.reading import read_facts
from relgrid.runtime.cache import Cache, read_notes
from relgrid.runtime.digests import digest, require_unchanged
from relgrid.runtime.download import file_name, local_copy
from relgrid.settings.encoder import FactSettings
from relgrid.text.ids import text_ids
lazy from relgrid.retrieval.search import FactIndex

VERSION = 1
MAX_FACTS = 2_000_000
_indexing = threading.Lock()


@dataclass(frozen=True)
class Facts:
    entry: Path
    """With `sentences.parquet`, as a linked shard has it."""
    files: tuple[tuple[str, str], ...]
    top: int
    search: Literal["both", "words", "vectors"]

    def describe(self) -> FactsEntry:
        files: list[InputEntry] = [{"name": name, "sha256": sha256} for name, sha256 in self.files]
        return {"files": files, "top": self.top, "search": self.search, "version": VERSION}

    def load(self) -> pa.Table:
        return pq.ParquetFile(self.entry / "sentences.parquet").read()

    def write(self, folder: Path) -> int:
        ids, texts = self.load().columns
        write_table(pa.table([ids, texts, ids], schema=schema.FACTS), part_path(folder, 0))
        return len(ids)


def pull_facts(settings: FactSettings, cache: Cache, refresh: bool = False) -> Facts:
    entries, files = [], []
    for location in settings.facts:
        with local_copy(location, cache, refresh, "pass a copy with --facts") as (
            path,
            sha256,
        ):
            entries.append(cache.entry("facts", digest(VERSION, sha256), _reader(path, sha256)))
            files.append((file_name(location), sha256))

    def join(folder: Path) -> None:
        parts = (pq.ParquetFile(entry / "sentences.parquet").read() for entry in entries)
        _store([text for part in parts for text in part["text"].to_pylist()], folder)

    if len(entries) > 1:
        entries = [cache.entry("facts", digest([entry.name for entry in entries]), join)]
    return Facts(entries[0], tuple(files), settings.top_facts, settings.fact_search)


def retrieve_shard(linked: Path, facts: Facts, encoding: Encoding | None, cache: Cache) -> Path:
    """Return an entry like `linked`, whose examples have their facts. A query is the whole pair."""
    encoding = None if facts.search == "words" else encoding

    def make(folder: Path) -> Any:
        examples = pq.ParquetFile(linked / "examples.parquet").read()
        sides = (examples[side].to_pylist() for side in ("premise", "hypothesis"))
        queries = list(map(_query, *sides, strict=True))
        with _indexing:
            ids, index = _index(facts, encoding)
        vectors = encoding.vectors_of(queries) if encoding else None
        numbers, scores = index.best(queries, vectors, facts.top)
        kept = scores > 0 if facts.search == "words" else np.ones(scores.shape, bool)
        found = struct_lists(kept.sum(1), [ids[numbers[kept]], scores[kept]], schema.FOUND_FACT)
        write_table(examples.append_column("facts", found), folder / "examples.parquet")
        return read_notes(linked)

    model = encoding and encoding.vectors.kind
    key = digest(VERSION, linked.name, facts.entry.name, facts.top, facts.search, model)
    return cache.entry("retrieved", key, make)


def _query(premise: str, hypothesis: str) -> str:
    """Return the text that retrieves a pair's facts.

    An encoder cuts a long text's end, and that must not be the hypothesis.
    """
    return f"{premise} {hypothesis}" if len(premise) < 500 else f"{hypothesis} {premise}"


@lru_cache(maxsize=1)
def _index(facts: Facts, encoding: Encoding | None) -> tuple[Array, FactIndex]:
    table = facts.load()
    texts = table["text"].to_pylist()
    vectors = encoding.vectors_of(texts) if encoding else None
    return table["vector_id"].to_numpy(), FactIndex(texts, vectors, facts.search != "vectors")


def _reader(path: Path, sha256: str) -> Callable[[Path], None]:
    def read(folder: Path) -> None:
        _store(list(islice(read_facts(path), MAX_FACTS + 1)), folder)
        require_unchanged(path, sha256)

    return read


def _store(texts: list[str], folder: Path) -> None:
    if len(texts) > MAX_FACTS:
        raise RelgridError(f"The limit is {MAX_FACTS:,} facts. Pass fewer with --facts.")
    ids, first = np.unique(text_ids(texts), return_index=True)
    table = pa.table({"vector_id": ids, "text": pa.array(texts, pa.string()).take(first)})
    pq.write_table(table, folder / "sentences.parquet")
