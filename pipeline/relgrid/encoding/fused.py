"""BERT, RoBERTa and MPNet on a CPU, for short inputs of equal length.

Weights are packed once for oneDNN. Query, key and value are one product, and GELU and the
residual sums happen inside the products. Hidden states are [length x batch, width].
"""

from typing import Any

import torch
from torch import Tensor, nn

ARCHITECTURES = ("bert", "roberta", "xlm-roberta", "mpnet")
BATCH_TOKENS = 1024


def can_fuse(model: Any) -> bool:
    config = model.config
    known = config.model_type in ARCHITECTURES and config.hidden_act == "gelu"
    return known and torch.backends.mkldnn.is_available()


class FusedModel:
    def __init__(self, model: Any, dtype: torch.dtype) -> None:
        self.model, self.dtype = model, dtype
        heads = model.config.num_attention_heads
        self.layers = [_Layer(layer, heads, dtype) for layer in model.encoder.layer]

    def __call__(self, ids: Tensor) -> Tensor:
        """[batch, length] -> [batch, length, width]."""
        batch, length = ids.shape
        hidden = self.model.embeddings(input_ids=ids).to(self.dtype).transpose(0, 1).flatten(0, 1)
        bias = None
        if self.model.config.model_type == "mpnet":
            bias = self.model.encoder.compute_position_bias(ids[:1]).to(self.dtype)
        for layer in self.layers:
            hidden = layer(hidden, length, bias)
        return hidden.view(length, batch, -1).transpose(0, 1)


class _Linear:
    def __init__(self, weight: Tensor, bias: Tensor, dtype: torch.dtype) -> None:
        self.weight = torch.ops.mkldnn._reorder_linear_weight(
            weight.detach().to(dtype), BATCH_TOKENS
        )
        self.bias = bias.detach().to(dtype)

    def __call__(self, x: Tensor, activation: str = "none") -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, activation, [], "none")


class _AddAndNorm(_Linear):
    def __init__(self, linear: nn.Linear, norm: nn.LayerNorm, dtype: torch.dtype) -> None:
        super().__init__(linear.weight, linear.bias, dtype)
        self.norm = (
            norm.normalized_shape,
            norm.weight.detach().to(dtype),
            norm.bias.detach().to(dtype),
            norm.eps,
        )

    def onto(self, residual: Tensor, x: Tensor) -> Tensor:
        total = torch.ops.mkldnn._linear_pointwise.binary(
            x, residual, self.weight, self.bias, "add"
        )
        return nn.functional.layer_norm(total, *self.norm)


class _Layer:
    def __init__(self, layer: Any, heads: int, dtype: torch.dtype) -> None:
        block = layer.attention
        if hasattr(block, "attn"):
            q, k, v, out, norm = (
                block.attn.q,
                block.attn.k,
                block.attn.v,
                block.attn.o,
                block.LayerNorm,
            )
        else:
            q, k, v = block.self.query, block.self.key, block.self.value
            out, norm = block.output.dense, block.output.LayerNorm
        self.heads, self.head_width = heads, q.out_features // heads

        def by_head(query: Tensor, *others: Tensor) -> Tensor:
            parts = [
                part.unflatten(0, (heads, -1)) for part in (query * self.head_width**-0.5, *others)
            ]
            return torch.stack(parts, 1).flatten(0, 2)

        self.qkv = _Linear(
            by_head(q.weight, k.weight, v.weight), by_head(q.bias, k.bias, v.bias), dtype
        )
        self.attended = _AddAndNorm(out, norm, dtype)
        self.widen = _Linear(layer.intermediate.dense.weight, layer.intermediate.dense.bias, dtype)
        self.narrow = _AddAndNorm(layer.output.dense, layer.output.LayerNorm, dtype)

    def __call__(self, hidden: Tensor, length: int, bias: Tensor | None) -> Tensor:
        q, k, v = (
            self.qkv(hidden).view(length, -1, 3, self.head_width).permute(2, 1, 0, 3).contiguous()
        )
        scores = torch.bmm(q, k.transpose(1, 2))
        if bias is not None:
            scores.view(-1, self.heads, length, length).add_(bias)
        # Softmax over a short last axis is not vectorised; over the first it is six times faster.
        weights = scores.permute(2, 0, 1).contiguous().softmax(0).permute(1, 2, 0).contiguous()
        context = torch.bmm(weights, v).transpose(0, 1).reshape(hidden.shape)
        hidden = self.attended.onto(hidden, context)
        return self.narrow.onto(hidden, self.widen(hidden, "gelu"))
