"""Encode those of a part's sentences that the vector cache lacks."""

import logging
import threading
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow.parquet as pq

from relgrid.encoding.models import Model
from relgrid.encoding.vector_cache import VectorCache
from relgrid.settings import EncoderSettings

if TYPE_CHECKING:
    from relgrid.encoding.encoder import Encoder

log = logging.getLogger("relgrid")
_one_at_a_time = threading.Lock()


def encode_part(part: Path, model: Model, settings: EncoderSettings, vectors: VectorCache) -> int:
    """Returns how many sentences were new. With none, torch is never imported."""
    sentences = pq.ParquetFile(part).read()
    with _one_at_a_time:
        new = sentences.filter(~vectors.has(sentences["vector_id"].to_numpy()))
        # A bundle without links still needs to know the vectors' size.
        if len(new) or vectors.dimension() is None:
            encoder = _encoder(model, EncoderSettings(**settings.part(EncoderSettings)))
            vectors.add(
                new["vector_id"].to_numpy(), lambda: encoder.encode(new["text"].to_pylist())
            )
    return len(new)


def describe_device(settings: EncoderSettings) -> str:
    from relgrid.encoding import devices

    return devices.describe(devices.choose_device(settings.device))


@lru_cache(maxsize=1)
def _encoder(model: Model, settings: EncoderSettings) -> "Encoder":
    from relgrid.encoding.encoder import Encoder

    encoder = Encoder(model, settings)
    log.info("Encoding on %s: %s", describe_device(settings), encoder.path)
    return encoder
