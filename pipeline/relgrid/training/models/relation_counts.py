"""An input ablation: how many links of each relation and direction a pair has, and no text."""

import torch
from torch import Tensor, nn

from relgrid.bundle.example import Example
from relgrid.bundle.reader import Bundle
from relgrid.bundle.tensors import Batch
from relgrid.training.layers.blueprint import Blueprint, Collate
from relgrid.training.layers.classifier import Classifier, Output

HIDDEN = 64


class Model(Classifier):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.backbone = None
        self.relations = [relation["name"] for relation in blueprint.bundle["relations"]]
        self.layers = nn.Sequential(
            nn.Linear(2 * len(self.relations), HIDDEN),
            nn.GELU(),
            nn.Linear(HIDDEN, len(blueprint.outputs)),
        )

    def collator(self, bundle: Bundle) -> Collate:
        own = torch.tensor(
            [self.relations.index(n) if n in self.relations else 0 for n in bundle.relations]
        )

        def counts(example: Example) -> Tensor:
            links = example.link_arrays
            kinds = 2 * own[torch.tensor(links.relation)] + torch.tensor(links.forward)
            return kinds.bincount(minlength=2 * len(self.relations))

        return lambda examples: {"counts": torch.stack(list(map(counts, examples)))}

    def forward(self, batch: Batch) -> Output:
        return Output(self.layers(batch["counts"].log1p()))
