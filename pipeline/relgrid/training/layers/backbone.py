"""Any Hugging Face sequence classifier, split into its pooled output and its last layer."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from relgrid.attaching.heads import SCORE
from relgrid.attaching.linked_model import LinkedModel
from relgrid.bundle.tensors import Batch
from relgrid.errors import RelgridError
from relgrid.inputs.labels import spell_labels
from relgrid.runtime.devices import choose_device
from relgrid.runtime.hub import Pretrained
from relgrid.runtime.model_loading import loading, quietly
from relgrid.settings.training import TrainSettings

_READ_FIRST_POSITION = ("bert", "roberta", "xlm-roberta", "camembert", "electra")
log = logging.getLogger("relgrid")


class Backbone(nn.Module):
    """`classify(backbone(batch))` is the classifier's own output, in the order of `labels`."""

    def __init__(
        self,
        source: Pretrained,
        labels: Sequence[str],
        settings: TrainSettings,
        single_text: bool = False,
    ) -> None:
        super().__init__()
        self.single_text = single_text
        self.network, self.tokenizer, missing = _load(source, labels, settings)
        config = self.network.config
        self.head_name, self.head = [
            (name, module)
            for name, module in self.network.named_modules()
            if isinstance(module, nn.Linear) and module.out_features == len(labels)
        ][-1]
        self.keeps_head = f"{self.head_name}.weight" not in missing
        top = [] if self.keeps_head else _top_layers(self.network)
        # A sentence encoder's pooler was never trained, and can be too faint to learn through.
        for layer in top:
            layer.reset_parameters()
        self.new_layers: list[nn.Module] = [*top]
        self.network.set_submodule(self.head_name, nn.Identity())
        _skip_unread_positions(self.network)
        self.size: int = self.head.in_features
        self.order = [config.label2id[label] for label in labels]
        self.dropout = nn.Dropout(settings.head_dropout)
        if settings.backbone_dropout is not None:
            for module in self.network.modules():
                if isinstance(module, nn.Dropout):
                    module.p = settings.backbone_dropout
        self.max_length = min(settings.max_length, self.tokenizer.model_max_length, self._room())

    @property
    def frozen(self) -> bool:
        return not any(parameter.requires_grad for parameter in self.network.parameters())

    def pretrained(self) -> set[nn.Parameter]:
        return set(self.parameters()).difference(*(new.parameters() for new in self.new_layers))

    def forward(self, batch: Batch) -> Tensor:
        """Return the pooled output, [B, size]. A frozen backbone's comes with the batch."""
        if "pooled" in batch:
            return self.dropout(batch["pooled"])
        # Fewer shapes: a CPU compiles and keeps kernels for each, and a GPU likes these sizes.
        length = batch["input_ids"].shape[1]
        more = min(-length % 8, self.max_length - length)
        fills = {"input_ids": self.tokenizer.pad_token_id, "attention_mask": 0, "token_type_ids": 0}
        inputs = {
            name: nn.functional.pad(batch[name], (0, more), value=fill)
            for name, fill in fills.items()
            if name in batch
        }
        if isinstance(self.network, LinkedModel):
            inputs |= {name: batch[name] for name in batch if name.startswith("link_")}
        return self.dropout(self.network(**inputs).logits)

    def classify(self, pooled: Tensor) -> Tensor:
        return self.head(pooled)[:, self.order]

    def tokenize(self, premises: list[str], hypotheses: list[str], **options: Any) -> Any:
        """Return the tokenizer's output. A single text is read once."""
        return self.tokenizer(premises, None if self.single_text else hypotheses, **options)

    def lengths(self, premises: list[str], hypotheses: list[str]) -> list[int]:
        """Return each pair's number of subwords, before any cut."""
        encoded = self.tokenize(premises, hypotheses, verbose=False)
        return list(map(len, encoded["input_ids"]))

    def save(self, folder: Path) -> None:
        """Save the network and its tokenizer as an ordinary Hugging Face folder."""
        if not isinstance(self.network, LinkedModel):
            # The backbone may have come with links, whose weights this model left out.
            vars(self.network.config).pop("relgrid", None)
        self.network.set_submodule(self.head_name, self.head)
        with quietly():
            self.network.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
        self.network.set_submodule(self.head_name, nn.Identity())

    def _room(self) -> int:
        """Return how many positions the network has.

        RoBERTa and its kin number their positions from after the padding token.
        """
        embeddings = getattr(self.network.base_model, "embeddings", None)
        padding = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
        positions = getattr(self.network.config, "max_position_embeddings", None) or -1
        return positions - (0 if padding is None else padding + 1) if positions > 0 else 1 << 30


def _load(
    source: Pretrained, labels: Sequence[str], settings: TrainSettings
) -> tuple[Any, Any, set[str]]:
    """Return the network, its tokenizer, and the names of the weights that it did not come with."""
    place = source.place
    with loading(source, "--backbone", settings.trust_remote_code) as options:
        config = AutoConfig.from_pretrained(place, **options)
        own = _own_labels(config, settings.backbone_labels)
        if list(labels) == [SCORE] and len(own) == 1:
            own = [SCORE]
        fits = sorted(own) == sorted(labels)
        if settings.backbone_labels and not fits:
            raise RelgridError(
                f"--backbone-labels must name each of {', '.join(labels)} once, in the order of "
                "the backbone's outputs."
            )
        config.id2label = dict(enumerate(own if fits else labels))
        config.label2id = {label: number for number, label in config.id2label.items()}
        tokenizer = AutoTokenizer.from_pretrained(place, **options)
        tokenizer.padding_side = tokenizer.truncation_side = "right"
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        config.pad_token_id = tokenizer.pad_token_id
        # On a CPU, the fused attention learns at about two thirds of the plain one's speed.
        on_cpu = choose_device(settings.device).type == "cpu"
        network, found = AutoModelForSequenceClassification.from_pretrained(
            place,
            config=config,
            dtype=torch.float32,
            attn_implementation="eager" if on_cpu else None,
            use_safetensors=True,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
            **options,
        )
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise RelgridError(f"{place} has no tokenizer. Save the model's tokenizer in that folder.")
    missing = {*found["missing_keys"], *(name for name, *_ in found["mismatched_keys"])}
    body = f"{network.base_model_prefix}."
    if lost := [name for name in missing if name.startswith(body) and "pooler" not in name]:
        raise RelgridError(
            f"The weights of {place} do not fit its config.json: {min(lost)} is missing or has "
            "another shape. Fetch it again, or choose another --backbone."
        )
    if not fits:
        if any("SequenceClassification" in name for name in config.architectures or ()):
            log.warning(
                "The head of %s gives %s, and the bundle has %s, so a new head is trained. "
                "If they mean the same, name its outputs in order with --backbone-labels.",
                source.name, ", ".join(own), ", ".join(labels),
            )  # fmt: skip
        missing.update(network.state_dict())
    return network, tokenizer, missing


def _skip_unread_positions(network: Any) -> None:
    """Where the head reads only position 0, let the last layer go on from its attention with that.

    This saves an eighth of the products of six layers, in training and in scoring.
    """
    config = network.config
    is_known = config.model_type in _READ_FIRST_POSITION and not getattr(config, "auto_map", None)
    if is_known and not getattr(config, "chunk_size_feed_forward", 0):
        network.base_model.encoder.layer[-1].attention.output.register_forward_pre_hook(_first)


def _first(_module: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    return tuple(states[:, :1] for states in inputs)


def _top_layers(network: Any) -> list[nn.Linear]:
    """Return the layers above the last hidden states: the pooler and the head."""
    inside = set(network.base_model.modules())
    return [
        module
        for name, module in network.named_modules()
        if isinstance(module, nn.Linear) and (module not in inside or "pooler" in name)
    ]


def _own_labels(config: Any, given: str | None) -> list[str]:
    names = [str(name) for _, name in sorted(config.id2label.items())]
    if given is None:
        spelled = spell_labels(names)
        return [spelled[name] for name in names]
    chosen = [name.strip() for name in given.split(",")]
    if len(chosen) != len(names):
        raise RelgridError(
            f"--backbone-labels has {len(chosen)} names, and the backbone has {len(names)} "
            "outputs. Name each output once."
        )
    return chosen
