"""What a model and its layers are made from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from relgrid.bundle.example import Example
from relgrid.runtime.hub import Pretrained
from relgrid.settings.training import TrainSettings
from relgrid.training.layers.backbone import Backbone
from relgrid.training.run_folder import TrainedOn

WEIGHTS, BACKBONE = "model.safetensors", "backbone"
Collate = Callable[[Sequence[Example]], dict[str, Tensor]]


@dataclass(frozen=True)
class Blueprint:
    settings: TrainSettings
    bundle: TrainedOn
    """Of the bundle that the model is trained on: its labels, relations and encoder."""
    source: Callable[[], Pretrained]
    """Where the backbone's weights are. Only a model that has a backbone asks."""
    stored: Path | None = None
    """When a finished run is opened: the folder that `save` wrote to."""

    def backbone(self) -> Backbone:
        return Backbone(self.source(), self.bundle["labels"], self.settings)
