"""Attention between premise and hypothesis words that knows their links, without a dense R."""

from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from relgrid.bundle.tensors import Batch, LinkPooling, dense_relations

FIRST_LINK_BIAS = 2.0
"""From the start a linked word gets e ** 2 times the attention of any other."""


class Attended(NamedTuple):
    context: Tensor
    """[B, words, size]"""
    knowledge: Tensor
    """[B, words, knowledge_size]"""
    weights: Tensor
    """[B, heads, words, the other side's words]"""


class LinkBias(nn.Linear):
    """b A[i, j] + w . R[i, j] for each head, as [B, P, H, heads]."""

    def __init__(self, vector_size: int, heads: int) -> None:
        super().__init__(vector_size, heads)
        nn.init.constant_(self.bias, FIRST_LINK_BIAS)

    def forward(self, batch: Batch) -> Tensor:  # type: ignore[override]
        per_vector = super().forward(batch["link_vectors"])
        return dense_relations({**batch, "link_vectors": per_vector})


class KnowledgeAttention(nn.Module):
    """With A[i, j] = 1 for a linked cell, and R[i, j] the mean of its links' vectors:

    weights[i, j]  = softmax over j of  q[i] . k[j] / sqrt(d) + b A[i, j] + w . R[i, j],  by head
    knowledge[i]   = W (sum over j of the heads' mean weights[i, j] R[i, j])
    """

    def __init__(self, size: int, heads: int, vector_size: int, knowledge_size: int) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = nn.Linear(size, 3 * size)
        self.output = nn.Linear(size, size)
        self.link_bias = LinkBias(vector_size, heads)
        self.pooling = LinkPooling(vector_size, knowledge_size)

    def forward(self, p: Tensor, h: Tensor, batch: Batch) -> tuple[Attended, Attended]:
        """Attend between states [B, P, size] and [B, H, size], with the batch's links."""
        bias = self.link_bias(batch)
        of_p, of_h = (
            self.query_key_value(states).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
            for states in (p, h)
        )
        return (
            self._attend(of_p, of_h, bias.permute(0, 3, 1, 2), batch, "premise"),
            self._attend(of_h, of_p, bias.permute(0, 3, 2, 1), batch, "hypothesis"),
        )

    def _attend(
        self,
        own: Tensor,
        other: Tensor,
        bias: Tensor,
        batch: Batch,
        side: Literal["premise", "hypothesis"],
    ) -> Attended:
        query, (_, key, value) = own[0], other
        kept = batch["hypothesis_mask" if side == "premise" else "premise_mask"][:, None, None]
        scores = query * query.shape[-1] ** -0.5 @ key.mT + bias
        weights = scores.masked_fill(~kept, torch.finfo(scores.dtype).min).softmax(-1) * kept
        context = self.output((weights.to(value.dtype) @ value).transpose(1, 2).flatten(2))
        return Attended(context, self.pooling(weights, batch, side), weights)
