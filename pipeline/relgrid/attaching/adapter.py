"""The new weights, which turn a batch's links into what is added inside a transformer."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from relgrid.bundle.labels import name_code
from relgrid.bundle.tensors import Batch

LEARNED_KINDS = 16
"""A link's sentence vector is shared out among this many kinds, which training defines."""


class Additions(NamedTuple):
    embeddings: Tensor
    """[B, L, hidden], for the input embeddings."""
    attention: Tensor
    """[B, heads, L, L], for every layer's attention scores."""
    summary: Tensor
    """[B, 1, hidden], for the last layer's input."""


class LinkAdapter(nn.Module):
    """Each linked cell has a strength for some kinds, and each kind has learned rows.

    The kinds are each relation in each direction, and the learned kinds of sentence vectors. A
    word that is on both sides has rows of its own. All start at zero, so at first nothing is added.
    """

    def __init__(
        self,
        relations: Sequence[str],
        vector_size: int | None,
        rate_factor: float,
        hidden_size: int,
        heads: int,
    ) -> None:
        super().__init__()
        self.codes, self.rate_factor = list(map(name_code, relations)), rate_factor
        kinds = 2 * len(relations) + (LEARNED_KINDS if vector_size else 0)
        # The first axis is the side: the premise's word, then the hypothesis's.
        self.embeddings = nn.Parameter(torch.zeros(2, kinds + 1, hidden_size))
        self.attention = nn.Parameter(torch.zeros(2, kinds + 1, heads))
        self.summary = nn.Parameter(torch.zeros(2, kinds, hidden_size))
        self.sentences = None
        if vector_size:
            self.sentences = nn.Parameter(torch.randn(vector_size, LEARNED_KINDS) / rate_factor)

    def forward(self, shape: tuple[int, int], batch: Batch) -> Additions:
        """Return the additions for inputs of this (batch size, length)."""
        size, length = shape
        words = batch["link_words"]
        words = nn.functional.pad(words, (0, length - words.shape[1]))
        same = (words[:, :, None] == -words[:, None]) & (words[:, :, None] > 0)
        sides, is_shared = torch.stack([words > 0, words < 0]), same.any(2) | same.any(1)
        (example, p, h), strengths = batch["link_index"].unbind(1), self._strengths(batch)
        best = [_maxima(strengths, example * length + at, size * length) for at in (p, h)]
        by_token = torch.stack(best).unflatten(1, shape)

        marked = torch.cat([by_token, (sides & is_shared)[..., None]], 3)
        embeddings = torch.einsum("sblk,skd->bld", marked, self._scaled(self.embeddings))
        # A mean over the words that differ: a link says more, the less else there is to explain.
        differs = (sides & ~is_shared)[..., None]
        means = (by_token * differs).sum(2) / differs.sum(2).clamp(min=1)
        summary = torch.einsum("sbk,skd->bd", means, self._scaled(self.summary))

        table = self._scaled(self.attention)
        biases = strengths @ table[:, :-1]
        marks = torch.stack([same, same.transpose(1, 2)]).to(table.dtype)
        attention = torch.einsum("sbqk,sn->bnqk", marks, table[:, -1]).contiguous()
        heads = torch.arange(biases.shape[2], device=biases.device)
        cells = (torch.stack(of)[..., None] for of in ((example, example), (p, h), (h, p)))
        rows, queries, keys = cells
        attention = attention.index_put((rows, heads, queries, keys), biases, accumulate=True)
        return Additions(embeddings, attention, summary[:, None])

    def sizes(self, batch: Batch) -> Tensor:
        """Return [N]: the length of what each linked cell adds to its words' embeddings."""
        return (self._strengths(batch) @ self._scaled(self.embeddings)[:, :-1]).norm(dim=2).mean(0)

    def _scaled(self, weight: Tensor) -> Tensor:
        """Return the weight times `rate_factor`, which multiplies its learning rate.

        The gradient is not scaled, or it would take over the norm that trainers clip.
        """
        return weight + (self.rate_factor - 1) * weight.detach()

    def _strengths(self, batch: Batch) -> Tensor:
        """Return [N, kinds]. A relation that the model does not know has only learned kinds."""
        relation, dtype = batch["link_relation"], self.summary.dtype
        # Another bundle may number its relations otherwise, so they are matched by name.
        codes = batch["link_relation_codes"][relation, None] == relation.new_tensor(self.codes)
        forward = batch["link_forward"][:, None]
        strengths = torch.cat([codes & forward, codes & ~forward], 1).to(dtype)
        if self.sentences is not None:
            vectors = nn.functional.normalize(batch["link_vectors"]).to(dtype)
            shares = (vectors @ self._scaled(self.sentences)).softmax(1).to(dtype)
            strengths = torch.cat([strengths, shares[batch["link_vector_index"]]], 1)
        return strengths * batch["link_score"][:, None].to(dtype)


def _maxima(strengths: Tensor, group: Tensor, groups: int) -> Tensor:
    """Return [groups, kinds]: the greatest strength of each kind in each group, or 0."""
    maxima = strengths.new_zeros(groups, strengths.shape[1])
    return maxima.scatter_reduce(0, group[:, None].expand_as(strengths), strengths, "amax")
