"""Where the links enter each architecture: its embeddings, and its layers' attention masks."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from relgrid.attaching.adapter import Additions
from relgrid.errors import RelgridError


class Architecture(NamedTuple):
    layers: str = "encoder.layer"
    adds_mask: bool = True
    """Whether it adds its mask to the attention scores. If not, it calls `masked_fill`."""


ARCHITECTURES = {
    **dict.fromkeys(
        ("bert", "roberta", "xlm-roberta", "camembert", "electra", "mpnet"), Architecture()
    ),
    "distilbert": Architecture("transformer.layer"),
    "modernbert": Architecture("layers"),
    **dict.fromkeys(("deberta", "deberta-v2"), Architecture(adds_mask=False)),
}
"""By `config.model_type`."""
MASKED = -30_000.0
"""A score that no softmax attends to, and that float16 can hold."""


@dataclass
class _Pass:
    additions: Additions
    masks: dict[int, tuple[Any, Tensor]] = field(default_factory=dict)
    """Layers share their masks, so each is biased once. The mask is kept so that its id is."""


# Not an attribute of the model, so that threads can share one.
_current: ContextVar[_Pass | None] = ContextVar("links", default=None)


def architecture_of(model: Any) -> Architecture:
    config = getattr(model, "config", None)
    kind = getattr(config, "model_type", None)
    if kind not in ARCHITECTURES or getattr(config, "is_decoder", False):
        raise RelgridError(
            f"Links cannot be attached to {type(model).__name__} (model type {kind}). Choose an "
            f"encoder of one of these types: {', '.join(ARCHITECTURES)}."
        )
    return ARCHITECTURES[kind]


def add_hooks(model: Any) -> None:
    architecture, body = architecture_of(model), model.base_model
    body.embeddings.register_forward_hook(_after_embeddings)
    layers = body.get_submodule(architecture.layers)
    for layer in layers:
        hook = partial(_before_layer, architecture.adds_mask, layer is layers[-1])
        layer.register_forward_pre_hook(hook, with_kwargs=True)


@contextmanager
def adding(additions: Additions) -> Iterator[None]:
    """Make the hooks add these, in this thread."""
    token = _current.set(_Pass(additions))
    try:
        yield
    finally:
        _current.reset(token)


def _after_embeddings(_module: Any, _inputs: Any, states: Tensor) -> Tensor | None:
    current = _current.get()
    return states + current.additions.embeddings.to(states.dtype) if current else None


def _before_layer(
    adds_mask: bool, is_last: bool, _layer: Any, arguments: tuple[Any, ...], named: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]] | None:
    if not (current := _current.get()):
        return None
    states, *rest = arguments
    named = dict(named)
    mask = rest.pop(0) if rest else named.pop("attention_mask", None)
    if id(mask) not in current.masks:
        keeps = mask if adds_mask else mask.bool()
        current.masks[id(mask)] = mask, _biased(current.additions.attention.to(states.dtype), keeps)
    biased = current.masks[id(mask)][1]
    if is_last:
        states = states + current.additions.summary.to(states.dtype)
    # By position, since only then does every kind of gradient checkpointing follow the bias.
    return (states, biased if adds_mask else biased.as_subclass(_AddedMask), *rest), named


def _biased(bias: Tensor, mask: Tensor | None) -> Tensor:
    if mask is None:
        return bias
    if mask.dtype == torch.bool:
        return torch.where(mask, bias, MASKED)
    return bias + mask.clamp(min=MASKED)


class _AddedMask(Tensor):
    """An additive mask for DeBERTa, which runs `scores.masked_fill(~mask.bool(), lowest)`."""

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in (Tensor.bool, Tensor.__invert__):
            return args[0]
        if func is Tensor.masked_fill:
            return args[0] + args[1].as_subclass(Tensor).to(args[0].dtype)
        return super().__torch_function__(func, types, args, kwargs or {})
