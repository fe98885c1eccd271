"""Frozen word vectors: from a text file such as GloVe's, or from a backbone's input embeddings."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import torch
from torch import Tensor, nn

from relgrid.bundle.manifest import file_digest
from relgrid.cache import Cache, digest
from relgrid.records import require_file
from relgrid.settings import cache_root
from relgrid.training.glove import read_word_vectors
from relgrid.training.models import Blueprint

VERSION = 1
FILE = "word-vectors.parquet"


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


def subword_means(subwords: Tensor, spans: Tensor) -> Tensor:
    """[B, L, size] and each word's range of them [B, words, 2] -> [B, words, size]."""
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
