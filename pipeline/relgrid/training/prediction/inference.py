"""A trained model, rearranged to answer quickly."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from relgrid.encoding.kernels import kernels_for
from relgrid.runtime.hardware import Hardware
from relgrid.training.layers.classifier import Classifier


def for_inference(model: Classifier, hardware: Hardware) -> Classifier:
    """Return the model on its device. It is changed in place, and can no longer learn."""
    if model.backbone and hardware.device.type == "cpu":
        network: Any = model.backbone.network
        _pack_weights(network, hardware)
        if network._supports_sdpa:
            network.set_attn_implementation("sdpa")
    return model.to(hardware.device).eval()


def _pack_weights(network: nn.Module, hardware: Hardware) -> None:
    """Cast each linear layer's weights and lay them out once, and not in every call.

    For one pair, that takes longer than the products. The weights themselves stay, since some
    architectures look at them.
    """
    if not (kernels := kernels_for(hardware.device)):
        return
    dtype = hardware.half or torch.float32
    for layer in network.modules():
        if type(layer) is nn.Linear:
            bias = torch.zeros(layer.out_features) if layer.bias is None else layer.bias
            product = kernels.product(layer.weight.detach().to(dtype), bias.detach().to(dtype))
            layer.forward = partial(_multiply, product, dtype)  # type: ignore[method-assign]


def _multiply(product: Callable[[Tensor], Tensor], dtype: torch.dtype, x: Tensor) -> Tensor:
    return product(x.to(dtype))
