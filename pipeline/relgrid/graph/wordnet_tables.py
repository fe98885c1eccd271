"""WordNet's Parquet tables as arrays."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from relgrid.arrays import Array, Columns, join, stack
from relgrid.errors import RelgridError
from relgrid.graph.store import ADJECTIVE, ADVERB, NOUN, VERB
from relgrid.graph.tables import (
    Exceptions,
    Lexicon,
)
from relgrid.text.ids import text_ids
from relgrid.text.terms import as_term, fold

_NEEDS_FOLDING = r"[^a-z0-9 ]|^ | $|  |\b(a|an|the|to) "


class WordSenses(Columns):
    """A row for each word of each synset."""

    synset: Array
    rank: Array
    count: Array
    is_name: Array
    is_phrase: Array
    term: Array
    pos: Array
    score: Array
    used: Array


class SynsetPaths(Columns):
    """Ways from one synset to another. WordNet's lexical pointers join senses instead."""

    source: Array
    target: Array
    hops: Array
    branch: Array


class WordNet:
    def __init__(self, folder: Path) -> None:
        self._pointer_file = pq.ParquetFile(folder / "pointers.parquet")
        synsets, self._senses, self._exceptions = (
            pq.ParquetFile(folder / f"{name}.parquet").read()
            for name in ("synsets", "senses", "exceptions")
        )
        self.pos = _bits(synsets["pos"])
        self.satellite: Array = synsets["satellite"].to_numpy()
        self._synset_keys = _synset_keys(synsets)
        lemmas = self._senses["lemma"]
        self.senses = WordSenses(
            {name: self._senses[name].to_numpy() for name in ("synset", "rank", "count")},
            is_name=pc.match_substring_regex(lemmas, "[A-Z]").to_numpy(),
            is_phrase=pc.match_substring(lemmas, "_").to_numpy(),
        )
        lower = pc.replace_substring(pc.ascii_lower(lemmas), "_", " ").combine_chunks()
        lower = pc.replace_substring(lower, "-", " ")
        unusual = pc.match_substring_regex(lower, _NEEDS_FOLDING)
        spelled = pa.array(map(_term, lemmas.filter(unusual).to_pylist()), pa.string())
        self.terms: list[str] = pc.replace_with_mask(lower, unusual, spelled).to_pylist()
        """One for each sense."""
        self.counts = {"nodes": synsets.num_rows, "edges": self._pointer_file.metadata.num_rows}

    def is_common(self, word: str) -> bool:
        """Return whether a lower-case word is an ordinary one, or a form of one."""
        cuts = (word.removesuffix(ending) for ending in ("s", "es", "d", "ed", "ing"))
        return not self._common.isdisjoint(cuts)

    @cached_property
    def _pointers(self) -> pa.Table:
        return self._pointer_file.read()

    @cached_property
    def _common(self) -> set[str]:
        lemmas = self._senses["lemma"]
        words = lemmas.filter(~(self.senses.is_name | self.senses.is_phrase)[: len(lemmas)])
        return {*words.to_pylist(), *self._exceptions["form"].to_pylist()}

    def add_words(self, name: str, path: Path) -> slice:
        """Add another language's words as further senses, and return their places."""
        words = pq.ParquetFile(path).read()
        row, synset = join(_synset_keys(words), self._synset_keys)
        if len(row) < 0.9 * len(words):
            raise RelgridError(
                f"{name} names synsets that this WordNet lacks. Its offsets must be those of "
                "Princeton's WordNet 3.0, which is the built-in one."
            )
        added = WordSenses(synset=synset).plus(rank=1, count=0, is_name=False, is_phrase=False)
        self.senses = stack([self.senses, added])
        self.terms += words["term"].take(row).to_pylist()
        return slice(len(self.terms) - len(row), len(self.terms))

    def pointers(self, *kinds: str) -> SynsetPaths:
        rows = self._pointers.filter(pc.is_in(self._pointers["kind"], pa.array(kinds)))
        return SynsetPaths({name: rows[name].to_numpy() for name in ("source", "target")})

    def lexicon(self) -> Lexicon:
        """Return each word's parts of speech."""
        keys, number = np.unique(text_ids(self.terms), return_inverse=True)
        pos = np.zeros(len(keys), np.uint8)
        np.bitwise_or.at(pos, number, self.pos[self.senses.synset])
        return Lexicon(key=keys, pos=pos)

    def exceptions(self) -> Exceptions:
        forms, lemmas = (
            text_ids(map(fold, self._exceptions[name].to_pylist())) for name in ("form", "lemma")
        )
        return Exceptions(key=forms, lemma=lemmas, pos=_bits(self._exceptions["pos"]))


def _term(lemma: str) -> str:
    # As a ConceptNet term, "to boot" would lend its senses to "boot".
    folded = fold(lemma)
    return term if " " in folded and " " in (term := as_term(lemma)) else folded


def _synset_keys(table: pa.Table) -> Array:
    return table["offset"].to_numpy().astype(np.int64) * 17 + _bits(table["pos"])


def _bits(letters: pa.ChunkedArray) -> Array:
    places = pc.index_in(letters, pa.array(list("nvar"))).to_numpy()
    return np.array([NOUN, VERB, ADJECTIVE, ADVERB], np.uint8)[places]
