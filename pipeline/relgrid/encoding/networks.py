"""The ways to run a transformer on unpadded batches, and the fastest that stays accurate."""

import copy
import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from relgrid.arrays import Array
from relgrid.encoding import fused
from relgrid.encoding.kernels import kernels_for
from relgrid.runtime import devices

MIN_COSINE = 0.9997
log = logging.getLogger("relgrid")


class Network(Protocol):
    def __call__(self, ids: Tensor, only: Tensor | None = None) -> Tensor:
        """Return [batch, length, width] of states, or [places, width] where `only` is true."""


def number_types(device: torch.device, precision: str) -> dict[str, torch.dtype]:
    half = devices.half_type(device) if precision == "auto" else None
    return {str(kind).removeprefix("torch."): kind for kind in (half, torch.float32) if kind}


def networks(model: Any, device: torch.device, precision: str) -> Iterator[tuple[str, Network]]:
    """Yield the named ways to run a Hugging Face base model in float32, the fastest first."""
    config = model.config.to_dict()
    for name, dtype in number_types(device, precision).items():
        if fused.can_fuse(config) and (kernels := kernels_for(device)):
            yield f"{name}, fused", fused.FusedModel(config, model.state_dict(), dtype, kernels)
        if dtype != torch.float32:
            yield name, as_network(copy.deepcopy(model).to(dtype))
            yield f"{name} products", torch.autocast(device.type, dtype)(as_network(model))
    yield "float32", as_network(model)


def as_network(model: Any) -> Network:
    def network(ids: Tensor, only: Tensor | None = None) -> Tensor:
        states = model(input_ids=ids).last_hidden_state
        return states if only is None else states[only]

    return network


def first_accurate(
    candidates: Iterable[tuple[str, Network]],
    probe: Callable[[Network], Array],
    expected: Array,
    min_cosine: float = MIN_COSINE,
) -> tuple[str, Network] | None:
    for name, network in candidates:
        try:
            if cosines(probe(network), expected).min() >= min_cosine:
                return name, network
        except (RuntimeError, TypeError, KeyError, ValueError, AttributeError) as error:
            log.debug("The %s path does not fit: %s", name, error)
    return None


def cosines(a: Array, b: Array) -> Array:
    return (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
