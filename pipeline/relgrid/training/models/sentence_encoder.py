"""A classifier on two sentence vectors: Pan et al.'s marker model, and their "encoder alone"."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from relgrid.bundle.example import Example
from relgrid.bundle.reader import Bundle
from relgrid.bundle.tensors import Batch
from relgrid.training.layers.blueprint import Blueprint, Collate
from relgrid.training.layers.classifier import Classifier, Output
from relgrid.training.layers.sentences import SentenceEncoder


class Model(Classifier):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.backbone, self.settings = None, blueprint.settings
        self.sentences = SentenceEncoder(blueprint)
        size = self.sentences.size
        self.head = nn.Sequential(
            nn.Dropout(self.settings.dropout), nn.Linear(4 * size, size), nn.GELU(),
            nn.Linear(size, len(blueprint.outputs)),
        )  # fmt: skip

    def collator(self, bundle: Bundle) -> Collate:
        length = self.settings.max_length
        masks = bundle.collator(max_length=length, vectors=False)

        def collate(examples: Sequence[Example]) -> dict[str, Tensor]:
            return masks(examples) | self.sentences.inputs(examples, length)

        return collate

    def forward(self, batch: Batch) -> Output:
        p, h = self.sentences(batch)
        return Output(self.head(torch.cat([p, h, p + h, p * h], -1)))

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.sentences.save(folder)
