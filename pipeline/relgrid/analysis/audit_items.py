"""A split's labelled items as the audit sees them: pairs, or questions with their choices."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relgrid.arrays import Array, offsets_of
from relgrid.bundle.reader import Split
from relgrid.bundle.schema import CORRECT
from relgrid.text.tokens import folded_words

MAX_ITEMS = 20_000


@dataclass(frozen=True)
class Items:
    rows: pa.Table
    """premise, hypothesis, label"""
    relations: Array
    """[rows, 2 x relations]: the links of each relation in each direction."""
    sizes: Array
    """The rows of each item: 1 for a pair."""
    is_sample: bool

    @cached_property
    def starts(self) -> Array:
        return offsets_of(self.sizes)[:-1]

    @cached_property
    def labels(self) -> Array:
        return self.rows["label"].to_numpy().astype(str)

    @cached_property
    def hypotheses(self) -> list[list[str]]:
        return folded_words(self.rows["hypothesis"].to_pylist())

    @cached_property
    def premises(self) -> list[list[str]]:
        return folded_words(self.rows["premise"].to_pylist())

    def credit(self, scores: Array) -> Array:
        """Return, for each question, 1 if its best-scored choice is right. Ties share it."""
        best = scores == np.maximum.reduceat(scores, self.starts).repeat(self.sizes)
        right = np.add.reduceat(best & (self.labels == CORRECT), self.starts, dtype=float)
        return right / np.add.reduceat(best, self.starts, dtype=float)


def load_items(split: Split, questions: bool) -> Items | None:
    """Return up to MAX_ITEMS items, drawn with a fixed seed, or None if none has a label."""
    store = split.store
    labelled = pa.concat_tables(store.read(file, ["label"]) for file in split.files)["label"]
    starts = split.group_starts()
    sizes = np.diff(starts, append=len(split))
    usable = np.flatnonzero(labelled.is_valid().to_numpy()[starts] & ((sizes > 1) == questions))
    if not len(usable):
        return None
    chosen = np.zeros(len(starts), bool)
    chosen[np.random.default_rng(0).permutation(usable)[:MAX_ITEMS]] = True
    tables, counts = [], []
    width = 2 * len(store.symmetric)
    for file, mask in zip(
        split.files, np.split(chosen.repeat(sizes), split.starts[1:-1]), strict=True
    ):
        rows = store.read(file, ["premise", "hypothesis", "label", "links"]).filter(mask)
        links = pc.list_flatten(rows["links"])
        triple, forward = (pc.struct_field(links, n).to_numpy() for n in ("triple_id", "forward"))
        kind = (
            2 * store.triple_index.relation[store.triple_index.triple_id.searchsorted(triple)]
            + forward
        )
        cell = pc.list_parent_indices(rows["links"]).to_numpy() * width + kind
        counts.append(np.bincount(cell, minlength=len(rows) * width).reshape(-1, width))
        tables.append(rows.drop_columns("links"))
    return Items(
        pa.concat_tables(tables), np.concatenate(counts), sizes[chosen], len(usable) > MAX_ITEMS
    )
