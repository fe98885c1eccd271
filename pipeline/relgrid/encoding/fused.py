"""BERT, RoBERTa and MPNet for short inputs of equal length, on any device that has kernels.

Query, key and value are one product, and GELU and the residual sums can happen inside the
products. Hidden states are [length x batch, width].
"""

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import layer_norm

from relgrid.encoding.kernels import Kernels, Product

ARCHITECTURES = ("bert", "roberta", "xlm-roberta", "mpnet")
_ATTENTION = {
    "bert": ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"),
    "mpnet": ("attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"),
}
_PRODUCTS = ("qkv", "out", "widen", "narrow")
Config = Mapping[str, Any]
Weights = Mapping[str, Tensor]


def can_fuse(config: Config) -> bool:
    return (
        config.get("model_type") in ARCHITECTURES
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not (config.get("is_decoder") or config.get("auto_map"))
    )


class FusedModel:
    """From a Hugging Face base model's configuration and weights, which are on the device."""

    def __init__(
        self, config: Config, weights: Weights, dtype: torch.dtype, kernels: Kernels
    ) -> None:
        self.config, self.weights, self.dtype = config, weights, dtype
        self.layers = [
            Layer(config, _under(weights, f"encoder.layer.{number}."), dtype, kernels)
            for number in range(config["num_hidden_layers"])
        ]

    def __call__(self, ids: Tensor, only: Tensor | None = None) -> Tensor:
        batch, length = ids.shape
        hidden = self._embed(ids.T).to(self.dtype).flatten(0, 1)
        bias = self._position_bias(length)
        for layer in self.layers[:-1]:
            hidden = layer(hidden, length, bias)
        if only is None:
            return self.layers[-1](hidden, length, bias).view(length, batch, -1).transpose(0, 1)
        row, place = only.nonzero().unbind(1)
        return self.layers[-1](hidden, length, bias, place * batch + row)

    def together(self, batches: Sequence[Tensor]) -> list[Tensor]:
        """Return the states of batches of different lengths, from one pass over the weights."""
        lengths, sizes = [ids.shape[1] for ids in batches], [ids.numel() for ids in batches]
        biases = list(map(self._position_bias, lengths))
        hidden = torch.cat([self._embed(ids.T).to(self.dtype).flatten(0, 1) for ids in batches])
        for layer in self.layers:
            contexts = map(
                layer.context, layer.qkv(hidden).split(sizes), lengths, biases, strict=True
            )
            hidden = layer.after_attention(hidden, torch.cat(list(contexts)))
        parts = zip(hidden.split(sizes), batches, strict=True)
        return [part.unflatten(0, ids.T.shape).transpose(0, 1) for part, ids in parts]

    def products(self) -> list[Product]:
        return [getattr(layer, name) for layer in self.layers for name in _PRODUCTS]

    def with_products(self, products: Iterable[Product]) -> FusedModel:
        """Return a copy that has these in place of its `products()`."""
        model = copy.copy(self)
        model.layers = list(map(copy.copy, self.layers))
        places = ((layer, name) for layer in model.layers for name in _PRODUCTS)
        for (layer, name), product in zip(places, products, strict=True):
            setattr(layer, name, product)
        return model

    def _embed(self, ids: Tensor) -> Tensor:
        """Return the input embeddings: [length, batch] -> [length, batch, width]."""
        own = _under(self.weights, "embeddings.")
        places = torch.arange(len(ids), device=ids.device)[:, None]
        if self.config["model_type"] != "bert":
            is_word = ids != (padding := self.config["pad_token_id"])
            places = is_word.cumsum(0) * is_word + padding
        added = own["position_embeddings.weight"][places].float()
        if (kinds := own.get("token_type_embeddings.weight")) is not None:
            added += kinds[0]
        total = own["word_embeddings.weight"][ids].float().add_(added)
        scale, shift = (own[f"LayerNorm.{name}"].float() for name in ("weight", "bias"))
        return layer_norm(total, scale.shape, scale, shift, self.config["layer_norm_eps"])

    def _position_bias(self, length: int) -> Tensor | None:
        """Return MPNet's bias, [heads, length, length]. Distances from 8 to 128 share 8 buckets."""
        if self.config["model_type"] != "mpnet":
            return None
        table = self.weights["encoder.relative_attention_bias.weight"]
        ahead = torch.arange(length) - torch.arange(length)[:, None]
        far = 8 + ((ahead.abs().clamp(min=8) / 8).log() / math.log(128 / 8) * 8).long()
        buckets = torch.where(ahead.abs() < 8, ahead.abs(), far.clamp(max=15)) + 16 * (ahead > 0)
        return table[buckets.to(table.device, non_blocking=True)].permute(2, 0, 1).to(self.dtype)


def _under(weights: Weights, prefix: str) -> Weights:
    return {name[len(prefix) :]: part for name, part in weights.items() if name.startswith(prefix)}


class _Norm:
    def __init__(self, own: Weights, epsilon: float, dtype: torch.dtype) -> None:
        self.scale, self.shift = own["weight"].to(dtype), own["bias"].to(dtype)
        self.epsilon = epsilon

    def __call__(self, x: Tensor) -> Tensor:
        return layer_norm(x, self.scale.shape, self.scale, self.shift, self.epsilon)


class Layer:
    def __init__(
        self, config: Config, weights: Weights, dtype: torch.dtype, kernels: Kernels
    ) -> None:
        names = _ATTENTION.get(config["model_type"], _ATTENTION["bert"])
        q, k, v, out, norm = (_under(weights, f"attention.{name}.") for name in names)
        self.heads, epsilon = config["num_attention_heads"], config["layer_norm_eps"]
        self.dtype = dtype
        self.head_width, self.attend = len(q["bias"]) // self.heads, kernels.attend

        def by_head(name: str) -> Tensor:
            parts = q[name].float() * self.head_width**-0.5, k[name].float(), v[name].float()
            return torch.stack([p.unflatten(0, (self.heads, -1)) for p in parts], 1).flatten(0, 2)

        def product(own: Weights) -> Product:
            return kernels.product(own["weight"].to(dtype), own["bias"].to(dtype))

        self.qkv = product({name: by_head(name) for name in ("weight", "bias")})
        self.out, self.attention_norm = product(out), _Norm(norm, epsilon, dtype)
        self.widen = product(_under(weights, "intermediate.dense."))
        self.narrow = product(_under(weights, "output.dense."))
        self.output_norm = _Norm(_under(weights, "output.LayerNorm."), epsilon, dtype)

    def __call__(
        self, hidden: Tensor, length: int, bias: Tensor | None, rows: Tensor | None = None
    ) -> Tensor:
        """Return the layer's output. With `rows`, the other rows are only attended to."""
        hidden = hidden.to(self.dtype)
        context = self.context(self.qkv(hidden), length, bias)
        if rows is not None:
            hidden, context = hidden[rows], context[rows]
        return self.after_attention(hidden, context)

    def context(self, qkv: Tensor, length: int, bias: Tensor | None) -> Tensor:
        by_head = qkv.view(length, -1, self.heads, 3, self.head_width)
        return self.attend(by_head, bias).reshape(len(qkv), -1)

    def after_attention(self, hidden: Tensor, context: Tensor) -> Tensor:
        hidden = self.attention_norm(self.out.plus(context, hidden))
        return self.output_norm(self.narrow.plus(self.widen.then_gelu(hidden), hidden))
