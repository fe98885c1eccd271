"""The backbone alone. Other models differ from it in what they add to the premise."""

from collections.abc import Sequence

from torch import Tensor

from relgrid.bundle.example import Example
from relgrid.bundle.reader import Bundle
from relgrid.bundle.tensors import Batch
from relgrid.errors import RelgridError
from relgrid.training.layers.backbone import Backbone
from relgrid.training.layers.blueprint import Blueprint, Collate
from relgrid.training.layers.classifier import Classifier, Output


class Model(Classifier):
    backbone: Backbone
    freezable = False
    """Whether a subclass has layers of its own that learn what it adds."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        settings = blueprint.settings
        if settings.freeze != "no" and not (type(self) is Model or self.freezable):
            raise RelgridError(
                f"{settings.model} learns its knowledge in the backbone. Leave out --freeze, or "
                "pass --model trans-kblstm."
            )
        self.backbone = blueprint.backbone()

    def premises(self, examples: Sequence[Example]) -> list[str]:
        return [example.premise for example in examples]

    def collator(self, bundle: Bundle) -> Collate:
        def collate(examples: Sequence[Example]) -> dict[str, Tensor]:
            encoded = self.backbone.tokenize(
                self.premises(examples),
                [example.hypothesis for example in examples],
                padding=True,
                truncation=True,
                max_length=self.backbone.max_length,
                return_tensors="pt",
            )
            return dict(encoded)

        return collate

    def forward(self, batch: Batch) -> Output:
        return Output(self.backbone.classify(self.backbone(batch)))
