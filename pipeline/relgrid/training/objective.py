"""What a model is trained to do: a batch's targets, and the loss."""

from collections.abc import Sequence

import torch
from torch import Tensor

from relgrid.bundle.example import Example
from relgrid.bundle.tensors import Batch


class Objective:
    """Cross-entropy over the labels."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.numbers = {label: number for number, label in enumerate(labels)}

    def targets(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        return {"labels": torch.tensor([self.numbers[str(example.label)] for example in examples])}

    def loss(self, logits: Tensor, targets: Batch) -> Tensor:
        """Summed, so that the pieces of a batch add up."""
        return torch.nn.functional.cross_entropy(logits, targets["labels"], reduction="sum")
