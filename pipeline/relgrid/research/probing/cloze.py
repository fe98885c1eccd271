"""Any masked language model, with its output layer applied to the blanks alone."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModelForMaskedLM, AutoTokenizer

from relgrid.arrays import Array, number_items
from relgrid.encoding.batches import plain_copy
from relgrid.encoding.engine import Engine
from relgrid.encoding.networks import Network, as_network, first_accurate, networks
from relgrid.errors import RelgridError
from relgrid.research.probing.prompts import MASK, OWN_SENTENCE, fill
from relgrid.runtime import devices
from relgrid.runtime.hardware import MAKE_ROOM, memory_advice
from relgrid.runtime.hub import Pretrained
from relgrid.runtime.model_loading import loading
from relgrid.settings.machine import MachineSettings

MIN_COSINE = 0.999
"""For one token's state, which varies more than a sentence's mean."""
_SAMPLES = [("[X] was born in [Y] .", "Dante"), ("[Y] is a part of a [X] .", "bicycle")]
log = logging.getLogger("relgrid")


class Cloze:
    def __init__(self, source: Pretrained, settings: MachineSettings) -> None:
        self.device = devices.choose_device(settings.device)
        self.tokenizer, self.model = _load(source, settings.trust_remote_code)
        with memory_advice(MAKE_ROOM):
            self.model.to(self.device)
        self.splitter = plain_copy(self.tokenizer.backend_tokenizer)
        self.engine = Engine(self.splitter, min(self.tokenizer.model_max_length, 512), self.device)
        self.tokens = cache(self._tokens)
        self.exact = as_network(self.model.base_model)
        self.one_blank = torch.tensor([[self.tokenizer.mask_token_id]], device=self.device)
        self.output = self.model.base_model(input_ids=self.one_blank)
        self.width = self.output.last_hidden_state.shape[-1]
        texts = [self.question(*probe) for probe in _SAMPLES]
        self.path, self.network = first_accurate(
            networks(self.model.base_model, self.device, settings.precision),
            lambda network: self._states(network, texts, 1),
            self._states(self.exact, texts, 1),
            MIN_COSINE,
        ) or ("float32", self.exact)
        if self.path.startswith("float32"):
            self.exact = self.network
        elif self.path.endswith("fused"):
            self.exact = next(networks(self.model.base_model, self.device, "float32"))[1]
        log.info("Asking %s, on %s: %s", source.name, devices.describe(self.device), self.path)

    def question(self, prompt: str, head: str, blanks: int = 1) -> str:
        blank = " ".join([self.tokenizer.mask_token] * blanks)
        if prompt == OWN_SENTENCE:
            return blank.join(map(self._as_text, head.split(MASK)))
        return fill(self._as_text(prompt), self._as_text(head), blank)

    def states(self, texts: Sequence[str], blanks: int = 1, exact: bool = False) -> Array:
        """Return [texts x blanks, width]: what the output layer reads at each blank."""
        distinct, places = number_items(texts)
        states = self._states(self.exact if exact else self.network, distinct, blanks)
        if overflowed := np.flatnonzero(~np.isfinite(states).all(1)).tolist():
            states[overflowed] = self._states(self.exact, [distinct[n] for n in overflowed], blanks)
        return states[places].reshape(-1, self.width)

    @torch.no_grad()
    def logits(self, states: Array) -> Tensor:
        """Return [states, vocabulary].

        Heads differ, so the whole model runs, with its body cut short.
        """
        body, hidden = self.model.base_model, torch.from_numpy(states).to(self.device)[None]
        body.forward = lambda *_, **__: replace(self.output, last_hidden_state=hidden)
        try:
            return self.model(input_ids=self.one_blank).logits[0]
        finally:
            del body.forward

    def is_spaced(self, prompt: str) -> bool:
        """Return whether the blank takes the token that a word has after a space."""
        ignores_spaces = self.tokens("the", True) == self.tokens("the", False)
        return ignores_spaces or prompt == OWN_SENTENCE or " [Y]" in prompt

    def _tokens(self, term: str, spaced: bool = True) -> list[int]:
        """Return the term's token ids, or none if the model cannot spell it."""
        text = f" {term}" if spaced else term
        ids = self.splitter.encode(self._as_text(text), add_special_tokens=False).ids
        return [] if self.tokenizer.unk_token_id in ids else ids

    def _as_text(self, text: str) -> str:
        """Return the text with its special tokens broken up, so that none acts as one."""
        for special in self.tokenizer.all_special_tokens if "[" in text or "<" in text else ():
            text = text.replace(special, f"{special[0]} {special[1:]}")
        return text

    def _states(self, network: Network, texts: Sequence[str], blanks: int) -> Array:
        def compute(ids: Tensor) -> Tensor:
            is_blank = ids == self.tokenizer.mask_token_id
            if (lacking := is_blank.sum(1) != blanks).any():
                start = self.tokenizer.decode(ids[lacking][0, 1:12])
                raise RelgridError(
                    f"The question that begins {start!r} is longer than the model's "
                    f"{self.engine.batcher.max_length} tokens. Shorten or delete that fact."
                )
            return network(ids, is_blank).reshape(len(ids), -1)

        return self.engine.run(texts, compute, blanks * self.width)


def _load(source: Pretrained, trust_remote_code: bool) -> tuple[Any, Any]:
    with loading(source, "--model", trust_remote_code) as options:
        tokenizer = AutoTokenizer.from_pretrained(source.place, **options)
        if not tokenizer.mask_token:
            raise RelgridError(f"{source.name} has no mask token. Pass a masked language --model.")
        model, found = AutoModelForMaskedLM.from_pretrained(
            source.place, dtype=torch.float32, use_safetensors=True, output_loading_info=True,
            **options,
        )  # fmt: skip
    if found["missing_keys"]:
        raise RelgridError(
            f"{source.name} comes without {min(found['missing_keys'])}, so its answers would be "
            "random. Pass a masked language --model with its output layer."
        )
    return tokenizer, model.eval().requires_grad_(False)
