"""A model's head beside a bundle's labels: which output means what, and the loss."""

import logging
import re
import warnings
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from relgrid.attaching.hooks import MASKED
from relgrid.bundle.collator import NO_LABEL
from relgrid.bundle.labels import label_key, name_code
from relgrid.bundle.schema import CORRECT
from relgrid.bundle.tensors import Batch
from relgrid.errors import RelgridError

SCORE = "score"
"""The name of a regression's one output."""
log = logging.getLogger("relgrid")


def classifies(model: Any) -> bool:
    return _has_head(model, "ForSequenceClassification")


def chooses(model: Any) -> bool:
    return _has_head(model, "ForMultipleChoice")


def fit_head(model: Any, labels: Sequence[str], is_regression: bool) -> None:
    """Give each label an output. Outputs that have the name of one keep their place."""
    config, own = model.config, _names(model)
    wanted = [SCORE] if is_regression else list(labels)
    lacking = [label for label in wanted if label_key(label) not in map(label_key, own)]
    if lacking:
        if len(own) == len(wanted):
            keys, spare = set(map(label_key, wanted)), iter(lacking)
            wanted = [name if label_key(name) in keys else next(spare) for name in own]
        else:
            _new_last_layer(model, len(wanted))
        if not all(re.fullmatch(r"LABEL_\d+", name) for name in own):
            log.warning("The head gave %s, and now gives %s.", ", ".join(own), ", ".join(wanted))
        model.num_labels, config.id2label = len(wanted), dict(enumerate(wanted))
        config.label2id = {label: number for number, label in enumerate(wanted)}
    if wanted:
        config.problem_type = "regression" if is_regression else "single_label_classification"


def classification_loss(model: Any, logits: Tensor, labels: Tensor, batch: Batch) -> Tensor:
    """Return the mean loss over the labelled pairs, whichever way the batch numbers the labels."""
    if labels.is_floating_point():
        known = ~labels.isnan()
        return _mean((logits[:, 0].float() - labels.nan_to_num()).square(), known)
    if len(codes := batch.get("link_label_codes", labels[:0])):
        labels = _renumbered(labels, codes, _names(model))
    return _cross_entropy(logits, labels)


def choice_logits(logits: Tensor, batch: Batch) -> Tensor:
    exists = batch.get("link_choices")
    return logits if exists is None else logits.masked_fill(~exists, MASKED)


def choice_loss(logits: Tensor, labels: Tensor, batch: Batch) -> Tensor:
    """Return the loss over whole questions or, for lone choices, of each being right."""
    if "link_choices" in batch:
        return _cross_entropy(logits, labels)
    is_right = batch["link_label_codes"][labels.clamp(min=0)] == name_code(CORRECT)
    losses = functional.binary_cross_entropy_with_logits(
        logits[:, 0].float(), is_right.float(), reduction="none"
    )
    return _mean(losses, labels != NO_LABEL)


def _renumbered(labels: Tensor, codes: Tensor, names: list[str]) -> Tensor:
    own, theirs = [name_code(label_key(name)) for name in names], codes.tolist()
    if theirs == own[: len(theirs)]:
        return labels
    if not set(theirs) <= set(own):
        raise RelgridError(
            f"The batch has a label that the model's head ({', '.join(names)}) lacks. "
            "Call relgrid.attach(model, bundle) with the bundle of this batch."
        )
    warnings.warn(
        "The batches number the labels otherwise than the model's head. The loss allows for that. "
        f"To compare logits with `labels` yourself, pass the collator labels={names}.",
        stacklevel=1,
    )
    places = labels.new_tensor([own.index(code) for code in theirs])
    return torch.where(labels == NO_LABEL, labels, places[labels.clamp(min=0)])


def _cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return _mean(functional.cross_entropy(logits.float(), labels, reduction="none"), labels >= 0)


def _mean(losses: Tensor, known: Tensor) -> Tensor:
    return (losses * known).sum() / known.sum().clamp(min=1)


def _names(model: Any) -> list[str]:
    return [str(name) for _, name in sorted(model.config.id2label.items())]


def _has_head(model: Any, ending: str) -> bool:
    return any(kind.__name__.endswith(ending) for kind in type(model).__mro__)


def _new_last_layer(model: Any, outputs: int) -> None:
    name = "classifier.out_proj" if hasattr(model.classifier, "out_proj") else "classifier"
    if not isinstance(old := model.get_submodule(name), nn.Linear) or hasattr(model, "peft_config"):
        raise RelgridError(
            f"The model has {model.config.num_labels} outputs, and the bundle needs {outputs}. "
            f"Load it with num_labels={outputs}."
        )
    new = nn.Linear(old.in_features, outputs, device=old.weight.device, dtype=old.weight.dtype)
    nn.init.normal_(new.weight, std=model.config.initializer_range)
    nn.init.zeros_(new.bias)
    model.set_submodule(name, new)
