"""What the training loop needs of a model."""

from pathlib import Path
from typing import NamedTuple

from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from relgrid.bundle.reader import Bundle
from relgrid.training.layers.backbone import Backbone
from relgrid.training.layers.blueprint import BACKBONE, WEIGHTS, Collate
from relgrid.training.layers.fact_choice import FactChoice


class Output(NamedTuple):
    logits: Tensor
    """[B, labels]"""
    link_weights: Tensor | None = None
    """[N], beside the batch's `link_number`."""


class Classifier(nn.Module):
    """`forward` takes what `collator` makes, and returns an `Output`."""

    backbone: Backbone | None
    facts: FactChoice | None = None
    reads_vectors = False
    """Whether the links of new pairs must be encoded."""

    def collator(self, bundle: Bundle) -> Collate:
        raise NotImplementedError

    def save(self, folder: Path) -> None:
        if self.backbone:
            self.backbone.save(folder / BACKBONE)
        if self.facts:
            self.facts.save(folder)
        save_file(self._own_weights(), folder / WEIGHTS)

    def load(self, folder: Path) -> None:
        weights = load_file(folder / WEIGHTS)
        if weights.keys() != self._own_weights().keys():
            raise ValueError(f"{WEIGHTS} has the weights of another model")
        self.load_state_dict(weights, strict=False)

    def _own_weights(self) -> dict[str, Tensor]:
        return {
            name: values.cpu().clone()
            for name, values in self.state_dict().items()
            if not name.startswith("backbone.")
        }
