"""Some of a split's pairs, served to one model in batches of similar length."""

import logging
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from relgrid.arrays import Array, chunks_of, rows_of
from relgrid.bundle.example import Example
from relgrid.bundle.reader import Bundle
from relgrid.training.data.ablation import examples_of
from relgrid.training.layers.classifier import Classifier

BLUR = 0.05
"""Lengths are sorted with this much noise, so that a pair has new batch mates in each epoch."""
log = logging.getLogger("relgrid")


class Pairs:
    """A batch is an array of places, from 0 to `len(pairs)`. An item is a pair or a question."""

    def __init__(
        self, bundle: Bundle, split: str, model: Classifier, reads: str, rows: Array | None = None
    ) -> None:
        self.split, self.backbone = bundle[split], model.backbone
        self.source = examples_of(self.split, reads)
        self.rows = np.arange(len(self.split)) if rows is None else rows
        starts = np.flatnonzero(np.isin(self.rows, self.split.group_starts()))
        self.offsets, self.items = np.append(starts, len(self.rows)), len(starts)
        self.collate = model.collator(bundle)
        self.pooled: Tensor | None = None
        """[pairs, size], where a frozen backbone's outputs are known."""

    def __len__(self) -> int:
        return len(self.rows)

    def places(self, items: Array) -> Array:
        return rows_of(self.offsets, items)[1]

    def examples(self, places: Array) -> list[Example]:
        return [self.source[row] for row in self.rows[places].tolist()]

    def inputs(self, places: Array) -> dict[str, Tensor]:
        batch = self.collate(self.examples(places))
        if self.pooled is not None:
            batch["pooled"] = self.pooled[torch.from_numpy(places)]
        return batch

    def sorted_batches(self, size: int) -> list[Array]:
        """Return batches of places, the longest first, so that a lack of memory shows at once."""
        return chunks_of((-self._lengths()).argsort(kind="stable"), size)

    def shuffled_batches(self, size: int, seed: tuple[int, ...]) -> list[Array]:
        """Return an epoch's batches, of items and not of places."""
        random = np.random.default_rng(seed)
        longest = np.maximum.reduceat(self._lengths(), self.offsets[:-1])
        blurred = longest * random.uniform(1 - BLUR, 1 + BLUR, self.items)
        batches = chunks_of(blurred.argsort(), size)
        return [batches[number] for number in random.permutation(len(batches))]

    def _lengths(self) -> Array:
        """Return each pair's length, in the unit that costs the time."""
        return self._subwords if self.backbone and self.pooled is None else self._words

    @cached_property
    def _words(self) -> Array:
        return np.array([example.shape[0] for example in chain.from_iterable(self._chunks())])

    @cached_property
    def _subwords(self) -> Array:
        assert self.backbone
        lengths = np.concatenate(
            [
                self.backbone.lengths([e.premise for e in chunk], [e.hypothesis for e in chunk])
                for chunk in self._chunks()
            ]
        )
        if cut := (lengths > self.backbone.max_length).sum():
            log.warning(
                "%d of %d pairs of %s are cut to %d subwords. See --max-length and --top-rows.",
                cut, len(self), self.split.name, self.backbone.max_length,
            )  # fmt: skip
        return lengths

    def _chunks(self) -> Iterator[list[Example]]:
        return map(self.examples, chunks_of(np.arange(len(self)), 1024))
