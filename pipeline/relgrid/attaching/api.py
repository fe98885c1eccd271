"""`relgrid.attach`: give a Hugging Face model the weights and the hooks that read links."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from safetensors import safe_open
from torch import Tensor, nn
from transformers.utils import SAFE_WEIGHTS_INDEX_NAME, SAFE_WEIGHTS_NAME, cached_file

from relgrid.attaching import heads
from relgrid.attaching.adapter import LinkAdapter
from relgrid.attaching.hooks import add_hooks, architecture_of
from relgrid.attaching.linked_model import ADAPTER, LinkedModel, linked_class
from relgrid.bundle.reader import Bundle
from relgrid.errors import RelgridError

log = logging.getLogger("relgrid")


def attach[Model](
    model: Model, bundle: Bundle | None = None, *, vectors: bool = True, rate_factor: float = 100
) -> Model:
    """Return the same model, which now takes the batches of `bundle.collator(tokenizer)`.

    Until it is trained, it gives the logits that it gave before. The new weights learn
    `rate_factor` times as fast as the optimizer's rate. With `vectors=False` it ignores the links'
    sentence vectors. A model that was saved with links gets their weights back, with no bundle.
    """
    wrapper: Any = model
    inner = wrapper.get_base_model() if hasattr(wrapper, "get_base_model") else wrapper
    architecture_of(inner)
    saved = getattr(inner.config, "relgrid", None)
    if not (isinstance(bundle, Bundle) or (saved and bundle is None)):
        raise RelgridError("Pass the bundle too: relgrid.attach(model, relgrid.open(folder)).")
    if not rate_factor > 0:
        raise ValueError(f"rate_factor is {rate_factor}. It must be above 0.")
    if bundle is not None and heads.classifies(inner):
        heads.fit_head(inner, bundle.labels, bundle.is_regression)
    if isinstance(inner, LinkedModel):
        return model
    relations, size = (bundle.relations, bundle.dimension) if bundle else ([], None)
    adapter = add_adapter(inner, relations, size if vectors else None, rate_factor)
    if inner is not wrapper:
        from peft.utils import ModulesToSaveWrapper

        config = wrapper.active_peft_config
        config.modules_to_save = [*(config.modules_to_save or ()), ADAPTER]
        inner.links.score = ModulesToSaveWrapper(adapter, wrapper.active_adapter)
    return model


def add_adapter(
    model: Any, relations: Sequence[str], vector_size: int | None, rate_factor: float
) -> LinkAdapter:
    """Return the model's new adapter. One that its checkpoint has comes before these arguments."""
    config = model.config
    saved = getattr(config, "relgrid", None)
    own = {"relations": list(relations), "vector_size": vector_size, "rate_factor": rate_factor}
    adapter = LinkAdapter(
        **(saved or own), hidden_size=config.hidden_size, heads=config.num_attention_heads
    )
    if saved and config.name_or_path:
        adapter.load_state_dict(_saved_weights(config))
    add_hooks(model)
    if config._attn_implementation not in ("eager", "sdpa"):
        log.warning("%s takes no attention bias, so sdpa is used.", config._attn_implementation)
        model.set_attn_implementation("sdpa")
    config.relgrid = saved or own
    model.links = nn.ModuleDict({"score": adapter}).to(model.device).train(model.training)
    model.__class__ = linked_class(model.__class__)
    return adapter


def _saved_weights(config: Any) -> dict[str, Tensor]:
    """Return the adapter's weights, which `from_pretrained` passed over, from the same files."""
    place, prefix = config.name_or_path, f"{ADAPTER}."

    def find(name: str) -> str | None:
        revision = getattr(config, "_commit_hash", None)
        return cached_file(
            place, name, revision=revision, _raise_exceptions_for_missing_entries=False
        )

    files = [find(SAFE_WEIGHTS_NAME)]
    if not files[0] and (index := find(SAFE_WEIGHTS_INDEX_NAME)):
        shards = json.loads(Path(index).read_bytes())["weight_map"]
        files = [find(shard) for shard in {shards[key] for key in shards if prefix in key}]
    weights: dict[str, Tensor] = {}
    for path in filter(None, files):
        with safe_open(path, "pt") as file:
            keys = [key for key in file.keys() if key.startswith(prefix)]  # noqa: SIM118
            weights |= {key.removeprefix(prefix): file.get_tensor(key) for key in keys}
    if not weights:
        raise RelgridError(
            f"The config of {place} says that it has links, and its weights have none. Save the "
            "model while it is attached, or start again with `del model.config.relgrid`."
        )
    return weights
