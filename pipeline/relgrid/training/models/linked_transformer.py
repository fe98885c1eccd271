"""The backbone with `relgrid.attach`: links in its input embeddings and its attention."""

from collections.abc import Sequence

import torch
from torch import Tensor

from relgrid.attaching.api import add_adapter
from relgrid.attaching.hooks import architecture_of
from relgrid.bundle.example import Example
from relgrid.bundle.reader import Bundle
from relgrid.bundle.tensors import Batch
from relgrid.errors import RelgridError
from relgrid.training.data.link_controls import CONTROLS
from relgrid.training.layers.blueprint import Blueprint, Collate
from relgrid.training.layers.classifier import Output
from relgrid.training.models import transformer

RATE_FACTOR = 10
"""Over --learning-rate, which is already that of new layers."""


class Model(transformer.Model):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.kind, encoder = blueprint.settings.links, blueprint.bundle["encoder"]
        relations = [relation["name"] for relation in blueprint.bundle["relations"]]
        size = encoder["dimension"] if encoder and self.kind not in ("relations", "none") else None
        network = self.backbone.network
        try:
            architecture_of(network)
        except RelgridError as error:
            raise RelgridError(f"{error} Or pass --model trans-kblstm, which takes any.") from None
        self.backbone.new_layers.append(add_adapter(network, relations, size, RATE_FACTOR))
        self.reads_vectors = bool(network.config.relgrid["vector_size"])

    def collator(self, bundle: Bundle) -> Collate:
        plain = bundle.collator(
            self.backbone.tokenizer,
            max_length=self.backbone.max_length,
            vectors=self.reads_vectors,
            numbers=True,
            labels=bundle.labels,
        )
        if not (control := CONTROLS.get(self.kind)):
            return plain

        def collate(examples: Sequence[Example]) -> dict[str, Tensor]:
            return control(plain(examples))

        return collate

    def forward(self, batch: Batch) -> Output:
        logits = self.backbone.classify(self.backbone(batch))
        if self.training or self.kind == "shuffled":
            return Output(logits)
        # A link's weight is its share of all that the pair's links add to the embeddings.
        number, example = batch["link_number"], batch["link_index"][:, 0]
        sizes = self.backbone.network.links.score.sizes(batch).float()
        sizes = sizes / number.bincount()[number]
        totals = torch.zeros(len(logits), device=sizes.device).index_add(0, example, sizes)
        return Output(logits, sizes / totals[example].clamp(min=1e-12))
