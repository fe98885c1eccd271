"""One version's files, read when first needed and kept as flat arrays."""

import weakref
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.arrays import Array, Columns
from relgrid.bundle.pinning import Version
from relgrid.bundle.tables import StoredLinks, TripleIndex
from relgrid.errors import RelgridError

_OPEN: weakref.WeakValueDictionary[tuple[Path, str], Store] = weakref.WeakValueDictionary()


class Store:
    def __init__(self, version: Version) -> None:
        self.version, self.manifest, self.key = version, version.manifest, version.key
        self.parts: dict[str, Part] = {}
        _OPEN[self.key] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.key, *self.version.__reduce__())

    def files(self, folder: str) -> list[str]:
        return sorted(name for name in self.manifest["files"] if name.startswith(f"{folder}/"))

    def read(self, name: str, columns: list[str] | None = None) -> pa.Table:
        try:
            with self.version.open(name, columns) as source:
                if source.size() != self.manifest["files"][name]["bytes"]:
                    raise OSError("its size has changed")
                return pq.ParquetFile(source, page_checksum_verification=True).read(columns)
        except (OSError, pa.ArrowException) as error:
            path = self.version.place / name
            raise RelgridError(
                f"{path} is missing or damaged ({error}). `relgrid verify` lists such files; "
                "copy or build the bundle again."
            ) from None

    def table(self, folder: str, columns: list[str] | None = None) -> pa.Table:
        if folder == "vectors" and not self.manifest["encoder"]:
            raise RelgridError("This bundle has no vectors. Build it without --encoder none.")
        if folder == "facts" and not self.manifest.get("facts"):
            raise RelgridError("This bundle has no facts. Build it with --facts FILE.")
        return pa.concat_tables([self.read(name, columns) for name in self.files(folder)])

    def part(self, name: str) -> Part:
        if name not in self.parts:
            self.parts[name] = Part(self, name)
        return self.parts[name]

    @cached_property
    def triples(self) -> pa.Table:
        return self.table("triples").combine_chunks()

    @cached_property
    def triple_index(self) -> TripleIndex:
        """Return triple_id, relation (its number in the manifest) and hops, for every triple."""
        table = self.table("triples", ["triple_id", "relation", "hops"])
        names = table["relation"].combine_chunks().dictionary_encode()
        number = {relation["name"]: n for n, relation in enumerate(self.manifest["relations"])}
        numbers = np.array([number[name] for name in names.dictionary.to_pylist()], np.int32)
        columns = {name: table[name].to_numpy() for name in ("triple_id", "hops")}
        return TripleIndex(columns, relation=numbers[names.indices.to_numpy()])

    @cached_property
    def facts(self) -> pa.Table:
        return self.table("facts").combine_chunks()

    @property
    def single_text(self) -> bool:
        """Return whether each example is one text, stored as both sides and linked within."""
        return bool(self.manifest["linker"].get("single_text"))

    @cached_property
    def symmetric(self) -> Array:
        return np.array([relation["symmetric"] for relation in self.manifest["relations"]])

    @cached_property
    def vector_ids(self) -> Array:
        return self.table("vectors", ["vector_id"])["vector_id"].to_numpy()

    @cached_property
    def vector_texts(self) -> pa.ChunkedArray:
        return self.table("vectors", ["text"])["text"]

    @cached_property
    def vectors(self) -> Array:
        rows, encoder = len(self.vector_ids), self.manifest["encoder"]
        assert encoder
        vectors, at = np.empty((rows, encoder["dimension"]), encoder["type"]), 0
        for name in self.files("vectors"):
            for chunk in self.read(name, ["embedding"])["embedding"].chunks:
                vectors[at : at + len(chunk)] = (
                    chunk.flatten().to_numpy().reshape(-1, vectors.shape[1])
                )
                at += len(chunk)
        pa.default_memory_pool().release_unused()
        vectors.flags.writeable = False
        return vectors


class Part:
    """One file of examples. It has no Python object per row, so forked workers copy nothing."""

    def __init__(self, store: Store, name: str, table: pa.Table | None = None) -> None:
        self.store, self.name = weakref.proxy(store), name
        table = store.read(name) if table is None else table
        self.columns = {column: table[column].combine_chunks() for column in table.column_names}
        self._nested = {
            column: _flat(self.columns[column])
            for column in ("premise_tokens", "hypothesis_tokens", "links", "facts")
            if column in self.columns
        }

    def __len__(self) -> int:
        return len(self.columns["id"])

    def rows(self, column: str, row: int) -> slice:
        return slice(*self._nested[column][0][row : row + 2].tolist())

    def items(self, column: str, row: int) -> Columns:
        return self._nested[column][1].take(self.rows(column, row))

    @cached_property
    def links(self) -> StoredLinks:
        """Return the links, with their rows in the triples and the vectors, and their relations."""
        links = StoredLinks(self._nested["links"][1])
        triple = self.store.triple_index.triple_id.searchsorted(links.triple_id).astype(np.int32)
        links = links.plus(triple=triple, relation=self.store.triple_index.relation[triple])
        if self.store.manifest["encoder"]:
            links["vector"] = self.store.vector_ids.searchsorted(links.vector_id).astype(np.int32)
        return links


class SplitFiles:
    """The files of one split, and the number of the first pair in each."""

    def __init__(self, store: Store, name: str) -> None:
        self.store, self.name = store, name
        self.files = store.files(f"examples/split={name}")
        sizes = (store.manifest["files"][file]["rows"] for file in self.files)
        self.starts = list(accumulate(sizes, initial=0))

    def __len__(self) -> int:
        return self.starts[-1]

    def read_part(self, file: str) -> Part:
        """Return one file's examples, without keeping them in the store."""
        return self.store.parts.get(file) or Part(self.store, file)


def _flat(lists: pa.ListArray) -> tuple[Array, Columns]:
    fields = zip(lists.type.value_type.names, lists.values.flatten(), strict=True)
    return lists.offsets.to_numpy(), Columns(
        {name: values.to_numpy(zero_copy_only=False) for name, values in fields}
    )


def _reopen(key: tuple[Path, str], pin: Callable[..., Version], arguments: Any) -> Store:
    return _OPEN.get(key) or Store(pin(*arguments))
