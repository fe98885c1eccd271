"""A trained model, rearranged to answer quickly."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from relgrid.encoding import fused
from relgrid.encoding.kernels import Kernels, attend_fused, kernels_for
from relgrid.runtime.hardware import Hardware
from relgrid.training.layers.classifier import Classifier


def for_inference(
    model: Classifier, hardware: Hardware, kernels: Kernels | None = None
) -> Classifier:
    """Return the model on its device. It is changed in place, and can no longer learn.

    `kernels` take the place of the CPU's usual ones.
    """
    if model.backbone and hardware.device.type == "cpu":
        network: Any = model.backbone.network
        if network._supports_sdpa:
            network.set_attn_implementation("sdpa")
        if kernels := kernels or kernels_for(hardware.device):
            config = network.config.to_dict()
            # Fused layers in 16 bits would also round the sums that autocast keeps in 32.
            if fused.can_fuse(config) and config["model_type"] != "mpnet" and not hardware.half:
                _fuse_layers(network.base_model, config, kernels._replace(attend=attend_fused))
            else:
                _pack_weights(network, kernels, hardware.half or torch.float32)
    return model.to(hardware.device).eval()


def _fuse_layers(body: Any, config: fused.Config, kernels: Kernels) -> None:
    """Compute each layer as the sentence encoder does. The hooks of its links still run."""
    layers = body.encoder.layer
    faster = fused.FusedModel(config, body.state_dict(), torch.float32, kernels).layers
    for layer, own in zip(layers, faster, strict=True):
        layer.forward = partial(_fused_layer, own, layer is layers[-1])


def _fused_layer(
    layer: fused.Layer,
    is_last: bool,
    states: Tensor,
    attention_mask: Tensor | None = None,
    *_others: Any,
    **_named: Any,
) -> Tensor:
    """Return [batch, length, width]. The last layer gives only what the head reads: position 0."""
    batch, length, width = states.shape
    rows = torch.arange(batch) if is_last else None
    hidden = layer(states.transpose(0, 1).flatten(0, 1), length, attention_mask, rows)
    return hidden.view(-1, batch, width).transpose(0, 1)


def _pack_weights(network: nn.Module, kernels: Kernels, dtype: torch.dtype) -> None:
    """Cast each linear layer's weights and lay them out once, and not in every call.

    For one pair, that takes longer than the products. The weights themselves stay, since some
    architectures look at them.
    """
    for layer in network.modules():
        if type(layer) is nn.Linear:
            bias = torch.zeros(layer.out_features) if layer.bias is None else layer.bias
            product = kernels.product(layer.weight.detach().to(dtype), bias.detach().to(dtype))
            layer.forward = partial(_multiply, product, dtype)  # type: ignore[method-assign]


def _multiply(product: Callable[[Tensor], Tensor], dtype: torch.dtype, x: Tensor) -> Tensor:
    return product(x.to(dtype))
