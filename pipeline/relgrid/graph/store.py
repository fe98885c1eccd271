"""A compiled graph on disk: one .npy file for each column of each table.

A node is a term (numbered in alphabetical order) or, above the terms, a WordNet synset.

By term:
    senses      node, pos, score                  the term itself, and its synsets
    reach       node, pos, score, relation, hops, weight, source
                head RELATION tail holds where the head reaches one of the tail's senses
    families    node, pos, score, branch, hops    siblings share a node through different branches
    neighbours  node, score, step, weight, source the middle terms of bridges
    aliases     node, senses                      a foreign term has this term's rows as well as its
                                                  own: all, or without `senses` those between terms

By the sorted hash `key`:
    spellings   term                              words and phrases
    prefixes                                      the beginnings of phrases
    lexicon     pos                               dictionary words
    exceptions  lemma, pos                        irregular forms, and their lemmas' hashes
"""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from relgrid.arrays import Array, Columns, find_all, offsets_of, rows_of
from relgrid.cache import read_notes

if TYPE_CHECKING:
    import pyarrow as pa

# Bits of `pos`. An edge between terms holds for any part of speech.
NOUN, VERB, ADJECTIVE, ADVERB, EDGE = 1, 2, 4, 8, 16
ANY = NOUN | VERB | ADJECTIVE | ADVERB | EDGE

_TYPES = {
    "node": np.int32, "branch": np.int32, "term": np.int32, "relation": np.int32, "step": np.int32,
    "pos": np.uint8, "source": np.uint8, "hops": np.int8, "score": np.float32, "weight": np.float32,
}  # fmt: skip


class Graph:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        notes = read_notes(folder)
        self.method: str = notes["method"]
        self.relations: list[str] = notes["relations"]
        self.sources: list[str] = [source["name"] for source in notes["sources"]]
        self.wordnet: int = notes["wordnet"]
        """WordNet's number among the sources."""
        self.folds_by_language: bool = notes.get("folds_by_language", False)
        """A graph that 0.2.0 stored has every language's terms folded as English is."""
        self.tables: dict[str, Columns] = defaultdict(Columns)
        for path in folder.glob("*.npy"):
            table, column = path.stem.split(".")
            self.tables[table][column] = np.asarray(np.load(path, mmap_mode="r"))
        self.term_ids = self.tables["terms"].id
        self.term_count = len(self.term_ids)
        self.has_foreign = "aliases" in self.tables

    def texts(self, terms: Array) -> list[str]:
        offsets, text = self.tables["terms"].offsets, self.tables["terms"].text.data
        bounds = zip(offsets[terms].tolist(), offsets[terms + 1].tolist(), strict=True)
        return [str(text[start:stop], "utf-8") for start, stop in bounds]

    def rows(self, table: str, terms: Array) -> tuple[Array, Array]:
        """The rows of the terms, as (position in `terms`, row)."""
        columns = self.tables[table]
        owner, row = rows_of(columns.offsets, terms)
        if not self.has_foreign:
            return owner, row
        aliases = self.tables["aliases"]
        heir, alias = rows_of(aliases.offsets, terms)
        at, lent = rows_of(columns.offsets, aliases.node[alias])
        kept = aliases.senses[alias[at]] | (columns.node[lent] < self.term_count)
        return np.concatenate([owner, heir[at[kept]]]), np.concatenate([row, lent[kept]])

    def find(self, table: str, keys: Array) -> tuple[Array, Array]:
        """The rows with these hashes, as (position in `keys`, row)."""
        return find_all(self.tables[table].key, keys)


def is_graph(folder: Path) -> bool:
    return (folder / "terms.id.npy").exists()


def save_terms(folder: Path, terms: "pa.LargeStringArray", ids: Array) -> None:
    offsets = np.frombuffer(terms.buffers()[1], np.int64, len(terms) + 1)
    text = np.frombuffer(terms.buffers()[2], np.uint8, offsets[-1])
    save_for_each_term(folder, Columns(offsets=offsets, text=text, id=ids))


def save_for_each_term(folder: Path, columns: Columns) -> None:
    for name, column in columns.items():
        _save(folder, "terms", name, column)


def save_by_term(folder: Path, table: str, rows: Columns, term_count: int) -> None:
    _save(folder, table, "offsets", offsets_of(np.bincount(rows.term, minlength=term_count)))
    order = rows.term.argsort(kind="stable")
    for name in rows.keys() - {"term"}:
        _save(folder, table, name, rows[name][order])


def save_by_key(folder: Path, table: str, rows: Columns) -> None:
    for name, column in rows.take(rows.key.argsort(kind="stable")).items():
        _save(folder, table, name, column)


def narrow(rows: Columns) -> Columns:
    """The columns in their stored types."""
    return Columns({n: c.astype(_TYPES.get(n, c.dtype), copy=False) for n, c in rows.items()})


def _save(folder: Path, table: str, name: str, column: Array) -> None:
    np.save(
        folder / f"{table}.{name}.npy", column.astype(_TYPES.get(name, column.dtype), copy=False)
    )
