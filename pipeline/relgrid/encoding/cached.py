"""Encode those sentences that the vector cache lacks, on each device that there is."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from queue import LifoQueue
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.arrays import Array
from relgrid.bundle.manifest_types import EncoderEntry
from relgrid.encoding.vector_cache import VectorCache
from relgrid.runtime.cache import Cache
from relgrid.runtime.hub import Pretrained
from relgrid.settings.base import Settings
from relgrid.settings.encoder import EncoderSettings
from relgrid.text.ids import text_ids

if TYPE_CHECKING:
    from relgrid.encoding.encoder import Encoder

log = logging.getLogger("relgrid")
# While transformers loads a model, it changes torch's defaults for every thread.
_loading = threading.Lock()


@dataclass(frozen=True)
class Encoding:
    """A model, how to run it, and the cache of its vectors. It can be sent to a worker."""

    model: Pretrained
    settings: EncoderSettings
    vectors: VectorCache = field(compare=False)

    @classmethod
    def of(cls, model: Pretrained, settings: Settings, cache: Cache) -> "Encoding":
        own = settings.narrowed(EncoderSettings)
        return cls(model, own, VectorCache(cache, model, own.precision))

    def describe(self) -> EncoderEntry:
        return {
            "name": self.model.name,
            "revision": self.model.revision,
            "precision": self.settings.precision,
            "type": self.settings.vector_type,
        }

    def count_new(self, merged: Path) -> dict[Path, int]:
        """Return the parts of sentences to encode, with how many each lacks."""
        parts = sorted((merged / "sentences").iterdir())
        ids = [pq.ParquetFile(part).read(["vector_id"])["vector_id"].to_numpy() for part in parts]
        self.vectors.check(np.concatenate(ids))
        lacking = (int((~self.vectors.has(of_part)).sum()) for of_part in ids)
        new = {part: count for part, count in zip(parts, lacking, strict=True) if count}
        # A bundle without links still needs to know the vectors' size.
        return new if new or self.vectors.dimension() else {parts[0]: 0}

    def encode_part(self, part: Path) -> None:
        sentences = pq.ParquetFile(part).read()
        self._add(sentences["vector_id"].to_numpy(), sentences["text"])

    def vectors_of(self, texts: Sequence[str]) -> Array:
        """Return the texts' vectors, [texts, dimension], through the cache."""
        ids, first, places = np.unique(text_ids(texts), return_index=True, return_inverse=True)
        self.vectors.check(ids)
        if not self.vectors.has(ids).all():
            self._add(ids, pa.array(texts, pa.string()).take(first))
        return self.vectors.get(ids)[places]

    def _add(self, ids: Array, texts: pa.Array) -> None:
        with _free_encoder(self.model, self.settings) as encoder:
            new = ~self.vectors.has(ids)
            if new.any() or self.vectors.dimension() is None:
                self.vectors.add(ids[new], lambda: encoder.encode(texts.filter(new).to_pylist()))


def local_devices(settings: EncoderSettings) -> list[str]:
    """Return the names of the devices to encode on. This imports torch."""
    from relgrid.runtime.devices import choose_devices

    return list(map(str, choose_devices(settings.device)))


def describe_devices(settings: EncoderSettings) -> str:
    from relgrid.runtime.devices import choose_devices, describe

    return ", ".join(map(describe, choose_devices(settings.device)))


@contextmanager
def _free_encoder(model: Pretrained, settings: EncoderSettings) -> Iterator["Encoder"]:
    """Yield an encoder that no other thread is using.

    A device loads the model once, and only when the others are busy.
    """
    from relgrid.encoding.encoder import Encoder

    with _loading:
        free = _slots(model, settings)
    slot = free.get()
    try:
        if isinstance(slot, str):
            with _loading:
                slot = Encoder(model, settings, slot)
            log.info("Encoding on %s: %s", slot.device, slot.path)
        yield slot
    finally:
        free.put(slot)


@lru_cache(maxsize=1)
def _slots(model: Pretrained, settings: EncoderSettings) -> "LifoQueue[str | Encoder]":
    free: LifoQueue[str | Encoder] = LifoQueue()
    for device in reversed(local_devices(settings)):
        free.put(device)
    return free
