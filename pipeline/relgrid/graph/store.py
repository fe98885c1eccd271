"""A compiled graph on disk: one .npy file for each column of each table."""

from collections import defaultdict
from pathlib import Path

import numpy as np
lazy import pyarrow as pa

from relgrid.arrays import Array, Columns, offsets_of, rows_of
from relgrid.graph.tables import (
    Aliases,
    ByKey,
    ByTerm,
    EntityTerms,
    Exceptions,
    Families,
    Lexicon,
    NameRows,
    NameWords,
    Neighbours,
    Reach,
    Senses,
    Spellings,
    Steps,
    Strings,
    Swaps,
    Terms,
)
from relgrid.runtime.cache import read_notes

# Bits of `pos`. An edge between terms holds for any part of speech.
NOUN, VERB, ADJECTIVE, ADVERB, EDGE = 1, 2, 4, 8, 16
ANY = NOUN | VERB | ADJECTIVE | ADVERB | EDGE
NAMED = 64
"""A bit beside those: the mention stands for one of an entity's names, and takes Synonym."""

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
        # A graph that 0.2.0 stored has none of these, nor has one without a graph of the user's.
        self.names, self.name_words = NameRows(stored["names"]), NameWords(stored["name_words"])
        self.entities, self.steps = EntityTerms(stored["entities"]), Steps(stored["steps"])
        self.ids, self.descriptions = Strings(stored["ids"]), Strings(stored["descriptions"])
        self.swaps = Swaps(stored["swaps"])
        self.word_count: int = notes.get("words", self.term_count)
        self.languages: list[str] = notes.get("languages", [])

    def texts(self, terms: Array) -> list[str]:
        return self.terms.at(terms)

    def nodes(self, terms: Array) -> Array:
        """Return the terms, with each name of an entity replaced by that entity."""
        nodes, places = terms.copy(), (terms >= self.word_count).nonzero()[0]
        if len(places):
            nodes[places] = self.entities.node[terms[places] - self.word_count]
        return nodes

    def node_ids(self, terms: Array) -> list[str | None]:
        """Return the id that each term has in the user's graph, or None."""
        ids: list[str | None] = [None] * len(terms)
        places = ((terms >= self.word_count) & (terms < self.term_count)).nonzero()[0]
        if len(places):
            found = self.ids.at(self.nodes(terms[places]) - self.word_count)
            for place, text in zip(places.tolist(), found, strict=True):
                ids[place] = text or None
        return ids

    def count_by_source(self, masks: Array) -> list[int]:
        """Return how many of some links' `source` masks have each source's bit."""
        return [int(np.count_nonzero(masks & 1 << bit)) for bit in range(len(self.sources))]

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


def save_strings(folder: Path, table: str, strings: pa.LargeStringArray) -> None:
    offsets = np.frombuffer(strings.buffers()[1], np.int64, len(strings) + 1)
    text = np.frombuffer(strings.buffers()[2] or b"", np.uint8, offsets[-1])
    save_columns(folder, table, Strings(offsets=offsets, text=text))


def save_columns(folder: Path, table: str, columns: Columns) -> None:
    for name, column in columns.items():
        _save(folder, table, name, column)


def save_by_term(folder: Path, table: str, rows: ByTerm, term_count: int) -> None:
    offsets = offsets_of(np.bincount(rows.term, minlength=term_count))
    _save(folder, table, "offsets", offsets.astype(np.int32) if offsets[-1] < 2**31 else offsets)
    order = rows.term.argsort(kind="stable")
    for name in rows.keys() - {"term"}:
        _save(folder, table, name, rows[name][order])


def save_by_key(folder: Path, table: str, rows: ByKey) -> None:
    order = rows.key.argsort(kind="stable")
    for name, column in rows.items():
        _save(folder, table, name, column[order])


def narrow[C: Columns](rows: C) -> C:
    """Return the columns in their stored types."""
    return type(rows)({n: c.astype(_TYPES.get(n, c.dtype), copy=False) for n, c in rows.items()})


def _save(folder: Path, table: str, name: str, column: Array) -> None:
    np.save(
        folder / f"{table}.{name}.npy", column.astype(_TYPES.get(name, column.dtype), copy=False)
    )
