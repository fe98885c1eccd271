"""BERTScore's F1 (Zhang et al., 2020), without idf weights or rescaling."""

from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from relgrid.runtime.hardware import Hardware
from relgrid.runtime.hub import Pretrained
from relgrid.runtime.model_loading import loading

DEPTH = 0.75
"""Of the layer that is compared. The paper chose the ninth of BERT-base's twelve."""


class BertScore:
    def __init__(self, model: Pretrained, hardware: Hardware, trust_remote_code: bool) -> None:
        with loading(model, "--scorer", trust_remote_code) as options:
            self.tokenizer = AutoTokenizer.from_pretrained(model.place, **options)
            self.network = AutoModel.from_pretrained(model.place, use_safetensors=True, **options)
        self.network.to(hardware.device)
        self.hardware = hardware

    @torch.inference_mode()
    def __call__(self, first: Sequence[str], second: Sequence[str], batch_size: int) -> list[float]:
        scores: list[float] = []
        for start in range(0, len(first), batch_size):
            a, b = (self._states(texts[start : start + batch_size]) for texts in (first, second))
            scores += map(greedy_f1, a, b, strict=True)
        return scores

    def _states(self, texts: Sequence[str]) -> list[Tensor]:
        """Return, for each text, [its subwords without the special ones, size]."""
        batch = self.tokenizer(
            list(texts), padding=True, truncation=True, return_special_tokens_mask=True,
            return_tensors="pt",
        ).to(self.hardware.device)  # fmt: skip
        own = batch.pop("special_tokens_mask") == 0
        with self.hardware.autocast():
            layers = self.network(**batch, output_hidden_states=True).hidden_states
        states = layers[round(DEPTH * (len(layers) - 1))].float()
        return [of_text[kept] for of_text, kept in zip(states, own, strict=True)]


def greedy_f1(first: Tensor, second: Tensor) -> float:
    """Return F1, with each subword matched to its most similar one on the other side."""
    if not (len(first) and len(second)):
        return float(len(first) == len(second))
    a, b = (torch.nn.functional.normalize(side) for side in (first, second))
    recall, precision = ((a @ b.T).amax(axis).mean() for axis in (1, 0))
    return (2 * precision * recall / (precision + recall)).item()
