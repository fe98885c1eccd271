"""The sentence encoder that the discourse-marker task pretrains."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from relgrid.bundle.example import Example
from relgrid.bundle.subwords import SIDES
from relgrid.bundle.tensors import Batch
from relgrid.errors import RelgridError
from relgrid.training.layers.bilstm import BiLSTM, highest
from relgrid.training.layers.blueprint import WEIGHTS, Blueprint
from relgrid.training.layers.words import TextVectors
from relgrid.training.run_folder import finished_model, read_record

FOLDER, PREFIX = "sentence-encoder", "sentences.lstm."
"""A model keeps its `SentenceEncoder` in the attribute `sentences`."""


class SentenceEncoder(nn.Module):
    """New, or as --marker-run left it, with that run's word vectors and size."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        settings = blueprint.settings
        origin = blueprint.stored or (
            settings.marker_folder and _pretrained(settings.marker_folder)
        )
        self.words = TextVectors(replace(blueprint, stored=origin and origin / FOLDER))
        weights = {
            name.removeprefix(PREFIX): values
            for name, values in (load_file(origin / WEIGHTS) if origin else {}).items()
            if name.startswith(PREFIX)
        }
        size = weights["layers.0.0.weight_hh_l0"].shape[1] if weights else settings.lstm_size
        self.lstm = BiLSTM(self.words.size, size, 1, 0)
        self.lstm.load_state_dict(weights, strict=bool(origin))
        self.dropout, self.size = nn.Dropout(settings.dropout), 4 * size

    def inputs(self, examples: Sequence[Example], max_length: int) -> dict[str, Tensor]:
        return self.words.of_pairs(examples, max_length, "for_sentences")

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return [B, size] for each side: the states' maximum, and each direction's last state."""
        p, h = (self._encode(batch[f"{s}_for_sentences"], batch[f"{s}_mask"]) for s in SIDES)
        return p, h

    def save(self, folder: Path) -> None:
        (folder / FOLDER).mkdir()
        self.words.save(folder / FOLDER)

    def _encode(self, words: Tensor, mask: Tensor) -> Tensor:
        states = self.lstm(self.dropout(words), mask) * mask[..., None]
        ahead, back = states.chunk(2, -1)
        last = ahead[torch.arange(len(mask)), (mask.sum(1) - 1).clamp(min=0)]
        return torch.cat([highest(states, mask), last, back[:, 0]], -1)


def _pretrained(run: Path) -> Path:
    model = finished_model(run)
    if not (model / FOLDER).is_dir():
        raise RelgridError(
            f"{run} is a run of {read_record(run)['settings']['model']}, without a sentence "
            "encoder. Pass a run of --model sentence-encoder with --marker-run."
        )
    return model
