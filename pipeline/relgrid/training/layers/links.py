"""The vector that stands for each link: its sentence's, or what an ablation puts in its place."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from relgrid.bundle.example import Example
from relgrid.bundle.reader import Bundle
from relgrid.bundle.tensors import Batch
from relgrid.training.layers.blueprint import Blueprint, Collate

OWN_SIZE = 128
"""Of the vectors that are made here for a bundle that has none."""
log = logging.getLogger("relgrid")


class LinkVectors(nn.Module):
    keys: Tensor

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.kind, encoder = blueprint.settings.links, blueprint.bundle["encoder"]
        if self.kind == "vectors" and not encoder:
            self.kind = "relations"
            if not blueprint.stored:
                log.warning("The bundle has no vectors, so each relation gets a learned one.")
        self.size = encoder["dimension"] if encoder else OWN_SIZE
        self.relations = {row["name"]: n for n, row in enumerate(blueprint.bundle["relations"])}
        if self.kind == "relations":
            self.learned = nn.Embedding(2 * len(self.relations), self.size)
        elif self.kind == "random":
            self.register_buffer("keys", torch.randint(-(2**63), 2**63 - 1, (self.size,)) | 1)

    def collator(self, bundle: Bundle, tokenizer: Any = None, **options: Any) -> Collate:
        """Return the bundle's word-level collator, plus what `forward` needs."""
        with_vectors = self.kind == "vectors"
        plain = bundle.collator(
            tokenizer,
            level="word",
            vectors=with_vectors,
            numbers=True,
            labels=bundle.labels,
            **options,
        )
        # Another bundle of the same graph may list its relations in another order, and unused ones.
        own_number = torch.tensor([self.relations.get(name, 0) for name in bundle.relations])

        def collate(examples: Sequence[Example]) -> dict[str, Tensor]:
            batch = plain(examples)
            if self.kind == "none":
                batch |= {name: batch[name][:0] for name in batch if name.startswith("link_")}
            if self.kind == "random":
                ids = np.concatenate([example.link_arrays.vector_id for example in examples])
                codes = torch.from_numpy(ids)[batch["link_number"]]
            else:
                codes = 2 * own_number[batch["link_relation"]] + batch["link_forward"]
            if not with_vectors:
                batch["link_codes"], batch["link_vector_index"] = codes.unique(return_inverse=True)
            return batch

        return collate

    def forward(self, batch: Batch) -> Tensor:
        """Return [V, size], with a variance of 1 whatever the encoder's scale."""
        if self.kind == "vectors":
            vectors = batch["link_vectors"]
        elif self.kind == "random":
            # Multiply-shift hashing: fixed random signs for a sentence, also for a new one.
            vectors = (batch["link_codes"][:, None] * self.keys).sign().float()
        elif self.kind == "relations":
            vectors = self.learned(batch["link_codes"])
        else:
            vectors = torch.zeros(0, self.size, device=batch["link_codes"].device)
        return nn.functional.layer_norm(vectors, (self.size,))
