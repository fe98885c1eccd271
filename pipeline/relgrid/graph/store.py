"""A compiled graph on disk: one .npy file for each column of each table."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from relgrid.arrays import Array, C, offsets_of, rows_of
from relgrid.graph.tables import (
    Aliases,
    ByKey,
    ByTerm,
    Exceptions,
    Families,
    Lexicon,
    Neighbours,
    Reach,
    Senses,
    Spellings,
    Terms,
)
from relgrid.runtime.cache import read_notes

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
        stored: dict[str, dict[str, Array]] = defaultdict(dict)
        for path in folder.glob("*.npy"):
            table, column = path.stem.split(".")
            stored[table][column] = np.asarray(np.load(path, mmap_mode="r"))
        self.terms, self.aliases = Terms(stored["terms"]), Aliases(stored["aliases"])
        self.senses, self.reach = Senses(stored["senses"]), Reach(stored["reach"])
        self.families = Families(stored["families"])
        self.neighbours = Neighbours(stored["neighbours"])
        self.spellings, self.prefixes = Spellings(stored["spellings"]), ByKey(stored["prefixes"])
        self.lexicon, self.exceptions = Lexicon(stored["lexicon"]), Exceptions(stored["exceptions"])
        self.term_count = len(self.terms.id)
        self.has_foreign = bool(self.aliases)

    def texts(self, terms: Array) -> list[str]:
        offsets, text = self.terms.offsets, self.terms.text.data
        bounds = zip(offsets[terms].tolist(), offsets[terms + 1].tolist(), strict=True)
        return [str(text[start:stop], "utf-8") for start, stop in bounds]

    def rows(self, table: ByTerm, terms: Array) -> tuple[Array, Array]:
        """Return the terms' rows of a table, as (position in `terms`, row)."""
        owner, row = rows_of(table.offsets, terms)
        if not self.has_foreign:
            return owner, row
        heir, alias = rows_of(self.aliases.offsets, terms)
        at, lent = rows_of(table.offsets, self.aliases.node[alias])
        kept = self.aliases.senses[alias[at]] | (table.node[lent] < self.term_count)
        return np.concatenate([owner, heir[at[kept]]]), np.concatenate([row, lent[kept]])


def is_graph(folder: Path) -> bool:
    return (folder / "terms.id.npy").exists()


def save_terms(folder: Path, terms: "pa.LargeStringArray", ids: Array) -> None:
    offsets = np.frombuffer(terms.buffers()[1], np.int64, len(terms) + 1)
    text = np.frombuffer(terms.buffers()[2], np.uint8, offsets[-1])
    save_for_each_term(folder, Terms(offsets=offsets, text=text, id=ids))


def save_for_each_term(folder: Path, columns: Terms) -> None:
    for name, column in columns.items():
        _save(folder, "terms", name, column)


def save_by_term(folder: Path, table: str, rows: ByTerm, term_count: int) -> None:
    _save(folder, table, "offsets", offsets_of(np.bincount(rows.term, minlength=term_count)))
    order = rows.term.argsort(kind="stable")
    for name in rows.keys() - {"term"}:
        _save(folder, table, name, rows[name][order])


def save_by_key(folder: Path, table: str, rows: ByKey) -> None:
    for name, column in rows.take(rows.key.argsort(kind="stable")).items():
        _save(folder, table, name, column)


def narrow(rows: C) -> C:
    """Return the columns in their stored types."""
    return type(rows)({n: c.astype(_TYPES.get(n, c.dtype), copy=False) for n, c in rows.items()})


def _save(folder: Path, table: str, name: str, column: Array) -> None:
    np.save(
        folder / f"{table}.{name}.npy", column.astype(_TYPES.get(name, column.dtype), copy=False)
    )
