"""What a model does with a batch's links, on whatever device the batch is."""

from collections.abc import Mapping
from typing import Literal

import torch
from torch import Tensor, nn

Batch = Mapping[str, Tensor]


def dense_relations(batch: Batch) -> Tensor:
    """Return each cell's mean link vector: [B, P, H, D] at word level, else [B, L, L, D]."""
    names = ("premise_mask", "hypothesis_mask") if "premise_mask" in batch else ("input_ids",) * 2
    (size, rows), (_, columns) = (batch[name].shape for name in names)
    vectors = batch["link_vectors"][batch["link_vector_index"]] * link_shares(batch)[:, None]
    dense = vectors.new_zeros(size, rows, columns, vectors.shape[1])
    return dense.index_put_(batch["link_index"].unbind(1), vectors, accumulate=True)


class LinkPooling(nn.Module):
    """For each position, its links' vectors summed under attention weights, then projected.

    It equals `einsum("bph,bphd->bpd", attention, dense_relations(batch))` through a linear layer,
    at a cost that grows with the links and not with the grid.
    """

    def __init__(self, vector_size: int, output_size: int) -> None:
        super().__init__()
        self.project = nn.Linear(vector_size, output_size, bias=False)

    def forward(
        self,
        attention: Tensor,
        batch: Batch,
        side: Literal["premise", "hypothesis", "both"] = "premise",
    ) -> Tensor:
        """Pool the links under attention [B, (heads,) queries, keys] -> [B, queries, output_size].

        `side` is the side of the queries. "both" suits self-attention over the joint input.
        Heads are averaged.
        """
        refuse_data_parallel(self)
        example, p, h = batch["link_index"].unbind(1)
        ends = {"premise": [(p, h)], "hypothesis": [(h, p)], "both": [(p, h), (h, p)]}[side]
        heads = attention if attention.dim() == 4 else attention[:, None]
        projected = self.project(batch["link_vectors"].to(self.project.weight.dtype))
        vectors, shares = projected[batch["link_vector_index"]], link_shares(batch)
        pooled = vectors.new_zeros(len(heads), heads.shape[2], vectors.shape[1])
        for query, key in ends:
            weights = (heads[example, :, query, key].mean(1) * shares).to(vectors.dtype)
            pooled = pooled.index_put((example, query), vectors * weights[:, None], accumulate=True)
        return pooled


def refuse_data_parallel(module: object) -> None:
    if getattr(module, "_is_replica", False):
        raise RuntimeError(
            "DataParallel cuts the link tensors apart. Use DistributedDataParallel, as "
            "torchrun does, or one GPU."
        )


def link_shares(batch: Batch) -> Tensor:
    """Return one over the number of links in each entry's cell."""
    example, p, h = batch["link_index"].unbind(1)
    _, cell, counts = torch.unique(
        example << 40 | p << 20 | h, return_inverse=True, return_counts=True
    )
    return 1 / counts[cell]
