"""A Hugging Face translation model, told the languages in the way that its family documents."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from relgrid.errors import RelgridError
from relgrid.runtime.devices import ready_made_attention
from relgrid.runtime.hardware import Hardware
from relgrid.runtime.hub import Pretrained
from relgrid.runtime.model_loading import loading
from relgrid.text.profiles import profile

MAX_TOKENS = 512


class Direction(NamedTuple):
    prefix: str = ""
    source_code: str | None = None
    first_token: int | None = None


def direction(tokenizer: Any, kind: str, source: str, target: str) -> Direction:
    """Return how to tell the model the two languages. `kind` is its configuration's model type."""
    vocabulary = tokenizer.get_vocab()
    profiles = {code: profile(code) for code in (source, target)}
    if kind == "t5" and "<2en>" in vocabulary:
        known = {token[2:-1] for token in vocabulary if token.startswith("<2")}
        _require([code for code, about in profiles.items() if not about.code_in(known)])
        return Direction(f"<2{profiles[target].code_in(known)}> ")
    if "eng_Latn" in vocabulary:
        _require([code for code, about in profiles.items() if about.nllb not in vocabulary])
        return Direction("", profiles[source].nllb, vocabulary[profiles[target].nllb])
    if kind != "t5":
        raise RelgridError(
            "relgrid cannot tell this --model the languages. Use MADLAD-400 or NLLB."
        )
    # The original vocabulary has Latin letters alone, and would write nothing but unknown tokens.
    _require([code for code, about in profiles.items() if about.scripts != ("Latn",)])
    return Direction(f"translate {profiles[source].name} to {profiles[target].name}: ")


def _require(missing: Sequence[str]) -> None:
    if missing:
        raise RelgridError(f"This --model does not have the language {missing[0]}. Choose another.")


class Translator:
    def __init__(self, model: Pretrained, hardware: Hardware, trust_remote_code: bool) -> None:
        # T5 overflows in float16.
        kind = torch.bfloat16 if hardware.half == torch.bfloat16 else torch.float32
        with loading(model, "--model", trust_remote_code) as options:
            self.tokenizer = AutoTokenizer.from_pretrained(model.place, **options)
            self.network = AutoModelForSeq2SeqLM.from_pretrained(
                model.place, dtype=kind, use_safetensors=True, **options
            ).to(hardware.device)
        self.network.generation_config.max_length = None

    def direction(self, source: str, target: str) -> Direction:
        return direction(self.tokenizer, self.network.config.model_type, source, target)

    @torch.inference_mode()
    @ready_made_attention()
    def __call__(self, texts: Sequence[str], way: Direction, batch_size: int) -> list[str]:
        """Translate greedily, in batches of similar length. An empty text stays empty."""
        if way.source_code:
            self.tokenizer.src_lang = way.source_code
        order = sorted(
            (n for n, text in enumerate(texts) if text.strip()), key=lambda n: -len(texts[n])
        )
        results = [""] * len(texts)
        for start in range(0, len(order), batch_size):
            rows = order[start : start + batch_size]
            batch = self.tokenizer(
                [way.prefix + texts[row] for row in rows], padding=True, return_tensors="pt"
            ).to(self.network.device)
            made = self.network.generate(
                **batch,
                do_sample=False,
                num_beams=1,
                forced_bos_token_id=way.first_token,
                max_new_tokens=min(MAX_TOKENS, 3 * batch["input_ids"].shape[1] + 16),
            )
            decoded = self.tokenizer.batch_decode(made, skip_special_tokens=True)
            for row, text in zip(rows, decoded, strict=True):
                results[row] = text.strip()
        return results
