"""Frozen word vectors: from a text file such as GloVe's, or from a backbone's input embeddings."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from relgrid.bundle.example import Example
from relgrid.bundle.subwords import SIDES
from relgrid.encoding.batches import plain_copy
from relgrid.runtime.cache import Cache
from relgrid.runtime.digests import digest, file_digest
from relgrid.runtime.files import require_file
from relgrid.runtime.model_loading import loading
from relgrid.settings.base import cache_root
from relgrid.training.layers.blueprint import Blueprint
from relgrid.training.layers.glove import read_word_vectors

VERSION = 1
FILE, TOKENIZER, EMBEDDINGS = "word-vectors.parquet", "tokenizer.json", "embeddings.safetensors"


class WordVectors(nn.Module):
    """Row 0 pads and row 1 is for unknown words, as the collator has it. Both are 0."""

    table: Tensor

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.folder = blueprint.stored or _convert(blueprint)
        stored = pq.read_table(self.folder / FILE)
        self.vocabulary = {word: row for row, word in enumerate(stored["word"].to_pylist(), 2)}
        values = stored["vector"].combine_chunks().flatten().to_numpy().reshape(len(stored), -1)
        self.size: int = values.shape[1]
        self.register_buffer("table", torch.from_numpy(np.pad(values, ((2, 0), (0, 0)))), False)

    def forward(self, ids: Tensor) -> Tensor:
        return self.table[ids]

    def save(self, folder: Path) -> None:
        (folder / FILE).write_bytes((self.folder / FILE).read_bytes())


class TextVectors:
    """For a model without a backbone. It keeps the backbone's tokenizer and embeddings alone.

    Words are lower-cased: capitals would tell a marker model where a clause stood.
    """

    def __init__(self, blueprint: Blueprint) -> None:
        stored = blueprint.stored
        has_file = (stored / FILE).exists() if stored else blueprint.settings.word_vectors
        self.listed = WordVectors(blueprint) if has_file else None
        if self.listed:
            self.table = self.listed.table
        elif stored:
            self.tokenizer = Tokenizer.from_str((stored / TOKENIZER).read_text("utf-8"))
            self.table = load_file(stored / EMBEDDINGS)["table"]
        else:
            source, trust = blueprint.source(), blueprint.settings.trust_remote_code
            with loading(source, "--backbone", trust) as options:
                self.tokenizer = plain_copy(
                    AutoTokenizer.from_pretrained(source.place, **options).backend_tokenizer
                )
                network = AutoModel.from_pretrained(source.place, use_safetensors=True, **options)
            self.table = network.get_input_embeddings().weight.detach().float().clone()
        self.size: int = self.table.shape[1]
        self._rows = lru_cache(1 << 18)(self._rows_of)

    def of_pairs(self, examples: Sequence[Example], length: int, name: str) -> dict[str, Tensor]:
        """Return premise_NAME [B, P, size] and hypothesis_NAME [B, H, size], padded with 0."""
        return {
            f"{side}_{name}": self([getattr(e, f"{side}_tokens")[:length] for e in examples])
            for side in SIDES
        }

    def __call__(self, texts: Sequence[Sequence[str]]) -> Tensor:
        width = max(1, *map(len, texts))
        bags = [
            rows for text in texts for rows in [*map(self._rows, text), *[[]] * (width - len(text))]
        ]
        vectors = nn.functional.embedding_bag(
            torch.tensor(list(chain.from_iterable(bags)), dtype=torch.long),
            self.table,
            torch.tensor([0, *accumulate(map(len, bags[:-1]))]),
        )
        return nn.functional.layer_norm(vectors, (self.size,)).view(len(texts), width, -1)

    def save(self, folder: Path) -> None:
        if self.listed:
            self.listed.save(folder)
        else:
            self.tokenizer.save(str(folder / TOKENIZER))
            save_file({"table": self.table}, folder / EMBEDDINGS)

    def _rows_of(self, word: str) -> list[int]:
        if self.listed:
            known = self.listed.vocabulary
            return [known.get(word.lower(), known.get(word, 0))]
        return self.tokenizer.encode(f" {word.lower()}", add_special_tokens=False).ids


def subword_means(subwords: Tensor, spans: Tensor) -> Tensor:
    """Return each word's mean, [B, words, size], from [B, L, size] and its range [B, words, 2]."""
    places = torch.arange(subwords.shape[1], device=spans.device)
    inside = (places >= spans[..., :1]) & (places < spans[..., 1:])
    return (inside / inside.sum(-1, keepdim=True).clamp(min=1)) @ subwords


def _convert(blueprint: Blueprint) -> Path:
    path = require_file(Path(str(blueprint.settings.word_vectors)).expanduser())
    return Cache(cache_root(blueprint.settings.cache)).entry(
        "word-vectors",
        digest(VERSION, file_digest(path)),
        lambda folder: pq.write_table(read_word_vectors(path), folder / FILE, use_dictionary=False),
    )
