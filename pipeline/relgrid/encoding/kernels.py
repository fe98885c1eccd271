"""The operations of a fused layer that differ between a CPU and a GPU."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn import functional

from relgrid.runtime.devices import half_type

CPU_BATCH_TOKENS = 1024


class Product(Protocol):
    """A linear layer, alone or joined with the step after it."""

    def __call__(self, x: Tensor) -> Tensor: ...
    def then_gelu(self, x: Tensor) -> Tensor: ...
    def plus(self, x: Tensor, residual: Tensor) -> Tensor: ...


class Kernels(NamedTuple):
    product: Callable[[Tensor, Tensor], Product]
    """From a weight and a bias."""
    attend: Callable[[Tensor, Tensor | None], Tensor]
    """([length, batch, heads, 3, width], [heads, length, length]) -> [length, batch, heads, width].

    The first holds scaled queries, keys and values, and the second is added to the scores.
    """


def kernels_for(device: torch.device) -> Kernels | None:
    if device.type == "cuda":
        return CUDA
    return CPU if device.type == "cpu" and torch.backends.mkldnn.is_available() else None


def few_token_kernels(device: torch.device, precision: str) -> Kernels | None:
    """Return kernels that are faster for a few dozen tokens, where there are such.

    Such a call mostly waits for its weights. These keep them in float16, and compute in float32.
    """
    has_fbgemm = torch.backends.quantized.engine in ("x86", "fbgemm")
    fits = has_fbgemm and hasattr(torch.ops.quantized, "linear_prepack_fp16")
    if fits and precision == "auto" and device.type == "cpu" and not half_type(device):
        return CPU._replace(product=_HalfWeightProduct)
    return None


class OneDnnProduct:
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight, CPU_BATCH_TOKENS)
        self.bias = bias

    def __call__(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "none", [], "none")

    def then_gelu(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "gelu", [], "none")

    def plus(self, x: Tensor, residual: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise.binary(x, residual, self.weight, self.bias, "add")


class _HalfWeightProduct:
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)

    def __call__(self, x: Tensor) -> Tensor:
        return torch.ops.quantized.linear_dynamic_fp16(x, self.packed)

    def then_gelu(self, x: Tensor) -> Tensor:
        return functional.gelu(self(x))

    def plus(self, x: Tensor, residual: Tensor) -> Tensor:
        return self(x).add_(residual)


def _attend_by_products(qkv: Tensor, bias: Tensor | None) -> Tensor:
    length, batch, heads, _, _ = qkv.shape
    q, k, v = qkv.flatten(1, 2).permute(2, 1, 0, 3).contiguous()
    scores = torch.bmm(q, k.transpose(1, 2))
    if bias is not None:
        scores.view(batch, heads, length, length).add_(bias)
    # Softmax over a short last axis is not vectorised; over the first it is six times faster.
    weights = scores.permute(2, 0, 1).contiguous().softmax(0).permute(1, 2, 0).contiguous()
    return torch.bmm(weights, v).transpose(0, 1).unflatten(1, (batch, heads))


class _CublasProduct:
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.weight, self.bias = weight.T, bias

    def __call__(self, x: Tensor) -> Tensor:
        return torch.addmm(self.bias, x, self.weight)

    def then_gelu(self, x: Tensor) -> Tensor:
        if x.dtype == torch.float32:
            return functional.gelu(self(x))
        # This GELU is the tanh approximation, whose error is about that of 16 bits.
        return torch._addmm_activation(self.bias, x, self.weight, use_gelu=True)

    def plus(self, x: Tensor, residual: Tensor) -> Tensor:
        return self(x).add_(residual)


def attend_fused(qkv: Tensor, bias: Tensor | None) -> Tensor:
    """Attend in one kernel. The bias may also be a padded batch's mask, with that axis first."""
    q, k, v = qkv.permute(3, 1, 2, 0, 4)
    mask = None if bias is None else bias.reshape(-1, *bias.shape[-3:]).contiguous()
    return functional.scaled_dot_product_attention(q, k, v, mask, scale=1).permute(2, 0, 1, 3)


CPU = Kernels(OneDnnProduct, _attend_by_products)
CUDA = Kernels(_CublasProduct, attend_fused)
