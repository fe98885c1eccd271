"""Read a mean-pooled WordPiece encoder straight from its files.

Importing sentence-transformers takes longer than a small build. Anything unusual is left to it.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers import Tokenizer

from relgrid.encoding import fused
from relgrid.runtime.hub import Pretrained, local_folder

_MODULES = [("Transformer", ""), ("Pooling", "1_Pooling"), ("Normalize", "2_Normalize")]
_NORMALIZER = {
    "lowercase": ("do_lower_case", True),
    "strip_accents": ("strip_accents", None),
    "handle_chinese_chars": ("tokenize_chinese_chars", True),
}
"""Each of tokenizer.json's settings, with the one that transformers takes in its place."""


class PlainModel(NamedTuple):
    config: fused.Config
    weights: fused.Weights
    tokenizer: Tokenizer
    max_length: int
    normalizes: bool


def read_plain(model: Pretrained) -> PlainModel | None:
    try:
        return _read(local_folder(model))
    except OSError, ValueError, KeyError, TypeError, SafetensorError:
        return None


def _read(folder: Path) -> PlainModel | None:
    def load(name: str) -> Any:
        return json.loads((folder / f"{name}.json").read_bytes())

    modules = [
        (module["type"].removeprefix("sentence_transformers.models."), module["path"])
        for module in load("modules")
    ]
    config, own, pooling = load("config"), load("sentence_bert_config"), load("1_Pooling/config")
    modes = [name for name, value in pooling.items() if name.startswith("pooling_mode") and value]
    if not (
        modules in (_MODULES, _MODULES[:2])
        and modes == ["pooling_mode_mean_tokens"]
        and fused.can_fuse(config)
        and {name for name, value in own.items() if value} == {"max_seq_length"}
        and not any(map(load("config_sentence_transformers").get, ("prompts", "truncate_dim")))
    ):
        return None
    stored, told = load("tokenizer"), load("tokenizer_config")
    if stored["model"]["type"] != "WordPiece" or any(
        stored["normalizer"][name] != told.get(*other) for name, other in _NORMALIZER.items()
    ):
        return None
    return PlainModel(
        config,
        load_file(folder / "model.safetensors"),
        Tokenizer.from_file(str(folder / "tokenizer.json")),
        own["max_seq_length"],
        modules == _MODULES,
    )
