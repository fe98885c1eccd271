"""Encode those sentences that the vector cache lacks, on each device that there is."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from queue import LifoQueue
from typing import TYPE_CHECKING

import numpy as np
import pyarrow.parquet as pq

from relgrid.encoding.models import Model
from relgrid.encoding.vector_cache import VectorCache
from relgrid.settings import EncoderSettings

if TYPE_CHECKING:
    from relgrid.encoding.encoder import Encoder

log = logging.getLogger("relgrid")
# While transformers loads a model, it changes torch's defaults for every thread.
_loading = threading.Lock()


def count_new(merged: Path, vectors: VectorCache) -> dict[Path, int]:
    """The parts of sentences to encode, with how many each lacks."""
    parts = sorted((merged / "sentences").iterdir())
    ids = [pq.ParquetFile(part).read(["vector_id"])["vector_id"].to_numpy() for part in parts]
    vectors.check(np.concatenate(ids))
    lacking = (int((~vectors.has(of_part)).sum()) for of_part in ids)
    new = {part: count for part, count in zip(parts, lacking, strict=True) if count}
    # A bundle without links still needs to know the vectors' size.
    return new if new or vectors.dimension() else {parts[0]: 0}


def encode_part(part: Path, model: Model, settings: EncoderSettings, vectors: VectorCache) -> None:
    with _free_encoder(model, settings) as encoder:
        sentences = pq.ParquetFile(part).read()
        new = sentences.filter(~vectors.has(sentences["vector_id"].to_numpy()))
        if len(new) or vectors.dimension() is None:
            vectors.add(
                new["vector_id"].to_numpy(), lambda: encoder.encode(new["text"].to_pylist())
            )


def local_devices(settings: EncoderSettings) -> list[str]:
    """Imports torch."""
    from relgrid.encoding.devices import choose_devices

    return list(map(str, choose_devices(settings.device)))


def describe_devices(settings: EncoderSettings) -> str:
    from relgrid.encoding.devices import choose_devices, describe

    return ", ".join(map(describe, choose_devices(settings.device)))


@contextmanager
def _free_encoder(model: Model, settings: EncoderSettings) -> Iterator["Encoder"]:
    """A device loads the model once, and only when the others are busy."""
    from relgrid.encoding.encoder import Encoder

    with _loading:
        free = _slots(model, settings)
    slot = free.get()
    try:
        if isinstance(slot, str):
            with _loading:
                slot = Encoder(model, settings.model_copy(update={"device": slot}))
            log.info("Encoding on %s: %s", slot.device, slot.path)
        yield slot
    finally:
        free.put(slot)


@lru_cache(maxsize=1)
def _slots(model: Model, settings: EncoderSettings) -> "LifoQueue[str | Encoder]":
    free: LifoQueue[str | Encoder] = LifoQueue()
    for device in reversed(local_devices(settings)):
        free.put(device)
    return free
