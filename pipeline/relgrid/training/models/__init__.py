"""What the loop needs of a model. Each file here has one, in a class named `Model`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from relgrid.bundle.example import Example
from relgrid.bundle.manifest import Manifest
from relgrid.bundle.reader import Bundle
from relgrid.encoding.models import Model as Pretrained
from relgrid.training.backbone import Backbone
from relgrid.training.facts import FactChoice
from relgrid.training.settings import TrainSettings

WEIGHTS, BACKBONE = "model.safetensors", "backbone"
Collate = Callable[[Sequence[Example]], dict[str, Tensor]]


@dataclass(frozen=True)
class Blueprint:
    settings: TrainSettings
    bundle: Manifest
    """Of the bundle that the model is trained on: its labels, relations and encoder."""
    source: Callable[[], Pretrained]
    """Where the backbone's weights are. Only a model that has a backbone asks."""
    stored: Path | None = None
    """When a finished run is opened: the folder that `save` wrote to."""

    def backbone(self) -> Backbone:
        return Backbone(self.source(), self.bundle["labels"], self.settings)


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


def make_model(blueprint: Blueprint) -> Classifier:
    name = blueprint.settings.model.replace("-", "_")
    return import_module(f"{__name__}.{name}").Model(blueprint)
