"""Encode those sentences that the vector cache lacks, on each device that there is."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from queue import LifoQueue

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
lazy from relgrid.encoding.encoder import Encoder
lazy from relgrid.runtime.devices import choose_devices, describe

PARTS_A_GPU = 4
"""While a GPU computes one part, threads tokenize and store the others."""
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
    def of(cls, model: Pretrained, settings: Settings, cache: Cache) -> Encoding:
        own = settings.narrowed(EncoderSettings)
        return cls(model, own, VectorCache(cache, model, own.precision, own.vector_type))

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
        """Return the texts' vectors, [texts, dimension] in float32, through the cache."""
        ids, first, places = np.unique(text_ids(texts), return_index=True, return_inverse=True)
        self.vectors.check(ids)
        if not self.vectors.has(ids).all():
            self._add(ids, pa.array(texts, pa.string()).take(first))
        return self.vectors.get(ids)[places].astype(np.float32, copy=False)

    def _add(self, ids: Array, texts: pa.Array) -> None:
        with _free_encoder(self.model, self.settings) as encoder:
            new = ~self.vectors.has(ids)
            if new.any() or self.vectors.dimension() is None:
                encode = partial(encoder.encode, texts.filter(new), self.settings.vector_type)
                self.vectors.add(ids[new], encode)


def local_devices(settings: EncoderSettings) -> list[str]:
    """Return a device's name for each part that can be encoded at once. This imports torch."""
    chosen = choose_devices(settings.device)
    gpus = [device for device in chosen if device.type == "cuda"]
    return list(map(str, chosen + gpus * (PARTS_A_GPU - 1)))


def describe_devices(settings: EncoderSettings) -> str:
    return ", ".join(map(describe, choose_devices(settings.device)))


@contextmanager
def _free_encoder(model: Pretrained, settings: EncoderSettings) -> Iterator[Encoder]:
    """Yield the encoder of a device that has room for another part.

    A device loads the model once, and only when the others are busy.
    """
    with _loading:
        free, loaded = _slots(model, settings)
    device = free.get()
    try:
        with _loading:
            if device not in loaded:
                loaded[device] = encoder = Encoder(model, settings, device)
                log.info("Encoding on %s: %s", encoder.device, encoder.path)
        yield loaded[device]
    finally:
        free.put(device)


@lru_cache(maxsize=1)
def _slots(
    model: Pretrained, settings: EncoderSettings
) -> tuple[LifoQueue[str], dict[str, Encoder]]:
    free: LifoQueue[str] = LifoQueue()
    for device in reversed(local_devices(settings)):
        free.put(device)
    return free, {}
