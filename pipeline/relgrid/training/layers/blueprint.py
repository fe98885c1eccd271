"""What a model and its layers are made from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from relgrid.attaching.heads import SCORE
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

    @property
    def outputs(self) -> list[str]:
        """Return the names of the model's outputs: the labels, or a regression's one score."""
        return [SCORE] if self.bundle.get("label_scale") else self.bundle["labels"]

    def backbone(self) -> Backbone:
        single_text = bool(self.bundle["linker"].get("single_text"))
        return Backbone(self.source(), self.outputs, self.settings, single_text)
