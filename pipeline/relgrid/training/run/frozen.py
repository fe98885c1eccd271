"""A backbone that is fine-tuned once and then frozen, with its outputs in the cache."""

from pathlib import Path

import numpy as np
import torch
from xxhash import xxh3_128_hexdigest

from relgrid.runtime.cache import Cache
from relgrid.runtime.digests import digest
from relgrid.runtime.hardware import Hardware
from relgrid.settings.training import BackboneSettings, DataSettings, ProcessSettings, TrainSettings
from relgrid.training.data.pairs import Pairs
from relgrid.training.layers.backbone import Backbone
from relgrid.training.run.scoring import outputs

VERSION = 1


def tuning_settings(settings: TrainSettings) -> TrainSettings:
    """Return the settings that fine-tune a backbone before it is frozen.

    With all the data, every seed shares one tuning. A sample needs its own.
    """
    shared = settings.part(DataSettings) | settings.part(BackboneSettings)
    shared |= settings.part(ProcessSettings) | {"overwrite": False, "with_graph": False}
    return TrainSettings(
        **shared | {"seed": settings.seed if settings.fraction < 1 else 0},
        bundle=settings.bundle,
        model="transformer",
        epochs=settings.tuning_epochs,
        batch_size=settings.batch_size,
        optimizer=settings.optimizer,
        reward=settings.reward,
    )


def new_weights_digest(backbone: Backbone) -> str:
    """Return a digest of the layers below the head that the seed drew, such as a new pooler."""
    layers = (layer for layer in backbone.new_layers if layer is not backbone.head)
    weights = (values.detach().cpu().numpy() for layer in layers for values in layer.parameters())
    return digest([xxh3_128_hexdigest(values.tobytes()) for values in weights])


def attach_outputs(
    backbone: Backbone, pairs: Pairs, hardware: Hardware, batch_size: int, cache: Cache, key: str
) -> None:
    """Give the pairs the backbone's cached outputs. `key` stands for its weights and the bundle."""

    def compute(folder: Path) -> None:
        pooled = np.empty((len(pairs), backbone.size), np.float32)
        for places, _, output in outputs(backbone, pairs, hardware, batch_size):
            pooled[places] = output.float().cpu().numpy()
        np.save(folder / "pooled.npy", pooled)

    which = pairs.split.name, pairs.rows.tolist(), backbone.max_length, hardware.half
    entry = cache.entry("outputs", digest(VERSION, key, which), compute)
    pairs.pooled = torch.from_numpy(np.load(entry / "pooled.npy"))
