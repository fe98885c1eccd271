"""The encoder that made a bundle's vectors, found again for new sentences."""

import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from relgrid.arrays import Array
from relgrid.bundle.manifest_types import EncoderEntry
from relgrid.errors import RelgridError
from relgrid.runtime.hub import Pretrained, find_model
from relgrid.settings.encoder import EncoderSettings
from relgrid.settings.machine import MachineSettings
lazy from relgrid.encoding.encoder import Encoder

REMEMBERED_VECTORS = 20_000
_SHA_256_LENGTH = 64


def stored_encoder(about: EncoderEntry, folder: str | None) -> Pretrained:
    """Return the model that a manifest names: from the hub, or from a folder with its digest."""
    if len(about["revision"]) < _SHA_256_LENGTH:
        return find_model(about["name"], about["revision"])
    path = Path(folder or about["name"]).expanduser().absolute()
    if not path.is_dir() or (model := find_model(str(path))).revision != about["revision"]:
        raise RelgridError(
            f"The links were encoded by the model in a folder {about['name']!r}, and {path} is "
            "not that model. Pass its folder with --encoder, or as encoder= in Python."
        )
    return model


class ResidentEncoder:
    """Loads when first used, and remembers recent vectors in memory. Threads may share one."""

    def __init__(
        self, about: EncoderEntry, folder: str | None = None, machine: MachineSettings | None = None
    ) -> None:
        self.about, self.folder, self.machine = about, folder, machine or MachineSettings()
        self._known: dict[str, Array] = {}
        self._lock = threading.Lock()

    def vectors_of(self, texts: Sequence[str]) -> Array:
        """Return [texts, dimension], in the type that the bundle stores."""
        with self._lock:
            if len(self._known) > REMEMBERED_VECTORS:
                self._known.clear()
            if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
                self._known.update(zip(new, self._encoder.encode(new), strict=True))
            vectors = [self._known[text] for text in texts]
        return np.array(vectors, self.about["type"]).reshape(len(texts), self.about["dimension"])

    @cached_property
    def _encoder(self) -> Encoder:
        settings = self.machine.narrowed(EncoderSettings)
        return Encoder(stored_encoder(self.about, self.folder), settings, is_repeatable=False)
