"""BERT, RoBERTa and MPNet on a CPU, for short inputs of equal length.

Weights are packed once for oneDNN. Query, key and value are one product, and GELU and the
residual sums happen inside the products. Hidden states are [length x batch, width].
"""

import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import layer_norm

ARCHITECTURES = ("bert", "roberta", "xlm-roberta", "mpnet")
BATCH_TOKENS = 1024
_ATTENTION = {
    "bert": ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"),
    "mpnet": ("attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"),
}
Config = Mapping[str, Any]
Weights = Mapping[str, Tensor]


def can_fuse(config: Config) -> bool:
    return (
        config.get("model_type") in ARCHITECTURES
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not (config.get("is_decoder") or config.get("auto_map"))
        and torch.backends.mkldnn.is_available()
    )


class FusedModel:
    """From a Hugging Face base model's configuration and weights."""

    def __init__(self, config: Config, weights: Weights, dtype: torch.dtype) -> None:
        self.config, self.weights, self.dtype = config, weights, dtype
        self.layers = [
            _Layer(config, _under(weights, f"encoder.layer.{number}."), dtype)
            for number in range(config["num_hidden_layers"])
        ]

    def __call__(self, ids: Tensor, only: Tensor | None = None) -> Tensor:
        batch, length = ids.shape
        hidden = self._embed(ids.T).to(self.dtype).flatten(0, 1)
        bias = self._position_bias(length) if self.config["model_type"] == "mpnet" else None
        for layer in self.layers[:-1]:
            hidden = layer(hidden, length, bias)
        if only is None:
            return self.layers[-1](hidden, length, bias).view(length, batch, -1).transpose(0, 1)
        row, place = only.nonzero().unbind(1)
        return self.layers[-1](hidden, length, bias, place * batch + row)

    def _embed(self, ids: Tensor) -> Tensor:
        """Return the input embeddings: [length, batch] -> [length, batch, width]."""
        own = _under(self.weights, "embeddings.")
        places = torch.arange(len(ids))[:, None]
        if self.config["model_type"] != "bert":
            is_word = ids != (padding := self.config["pad_token_id"])
            places = is_word.cumsum(0) * is_word + padding
        added = own["position_embeddings.weight"][places].float()
        if (kinds := own.get("token_type_embeddings.weight")) is not None:
            added += kinds[0]
        total = own["word_embeddings.weight"][ids].float().add_(added)
        scale, shift = (own[f"LayerNorm.{name}"].float() for name in ("weight", "bias"))
        return layer_norm(total, scale.shape, scale, shift, self.config["layer_norm_eps"])

    def _position_bias(self, length: int) -> Tensor:
        """Return MPNet's bias, [heads, length, length]. Distances from 8 to 128 share 8 buckets."""
        ahead = torch.arange(length) - torch.arange(length)[:, None]
        far = 8 + ((ahead.abs().clamp(min=8) / 8).log() / math.log(128 / 8) * 8).long()
        buckets = torch.where(ahead.abs() < 8, ahead.abs(), far.clamp(max=15)) + 16 * (ahead > 0)
        table = self.weights["encoder.relative_attention_bias.weight"]
        return table[buckets].permute(2, 0, 1).to(self.dtype)


def _under(weights: Weights, prefix: str) -> Weights:
    return {name[len(prefix) :]: part for name, part in weights.items() if name.startswith(prefix)}


class _Linear:
    def __init__(self, own: Weights, dtype: torch.dtype) -> None:
        self.weight = torch.ops.mkldnn._reorder_linear_weight(own["weight"].to(dtype), BATCH_TOKENS)
        self.bias = own["bias"].to(dtype)

    def __call__(self, x: Tensor, activation: str = "none") -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, activation, [], "none")


class _AddAndNorm(_Linear):
    def __init__(self, own: Weights, norm: Weights, epsilon: float, dtype: torch.dtype) -> None:
        super().__init__(own, dtype)
        self.norm = norm["weight"].shape, norm["weight"].to(dtype), norm["bias"].to(dtype), epsilon

    def onto(self, residual: Tensor, x: Tensor) -> Tensor:
        total = torch.ops.mkldnn._linear_pointwise.binary(
            x, residual, self.weight, self.bias, "add"
        )
        return layer_norm(total, *self.norm)


class _Layer:
    def __init__(self, config: Config, weights: Weights, dtype: torch.dtype) -> None:
        names = _ATTENTION.get(config["model_type"], _ATTENTION["bert"])
        q, k, v, out, norm = (_under(weights, f"attention.{name}.") for name in names)
        self.heads, epsilon = config["num_attention_heads"], config["layer_norm_eps"]
        self.head_width = len(q["bias"]) // self.heads

        def by_head(name: str) -> Tensor:
            parts = q[name].float() * self.head_width**-0.5, k[name].float(), v[name].float()
            return torch.stack([p.unflatten(0, (self.heads, -1)) for p in parts], 1).flatten(0, 2)

        self.qkv = _Linear({name: by_head(name) for name in ("weight", "bias")}, dtype)
        self.attended = _AddAndNorm(out, norm, epsilon, dtype)
        self.widen = _Linear(_under(weights, "intermediate.dense."), dtype)
        self.narrow = _AddAndNorm(
            _under(weights, "output.dense."), _under(weights, "output.LayerNorm."), epsilon, dtype
        )

    def __call__(
        self, hidden: Tensor, length: int, bias: Tensor | None, rows: Tensor | None = None
    ) -> Tensor:
        """Return the layer's output. With `rows`, the other rows are only attended to."""
        q, k, v = (
            self.qkv(hidden).view(length, -1, 3, self.head_width).permute(2, 1, 0, 3).contiguous()
        )
        scores = torch.bmm(q, k.transpose(1, 2))
        if bias is not None:
            scores.view(-1, self.heads, length, length).add_(bias)
        # Softmax over a short last axis is not vectorised; over the first it is six times faster.
        weights = scores.permute(2, 0, 1).contiguous().softmax(0).permute(1, 2, 0).contiguous()
        context = torch.bmm(weights, v).transpose(0, 1).reshape(hidden.shape)
        if rows is not None:
            hidden, context = hidden[rows], context[rows]
        hidden = self.attended.onto(hidden, context)
        return self.narrow.onto(hidden, self.widen(hidden, "gelu"))
