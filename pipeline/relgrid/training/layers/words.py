"""Frozen word vectors: from a text file such as GloVe's, or from a backbone's input embeddings."""

import re
import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from torch import Tensor, nn

from relgrid.bundle.manifest import file_digest
from relgrid.cache import Cache, digest
from relgrid.errors import RelgridError
from relgrid.records import require_file
from relgrid.records.layout import open_text, row_error
from relgrid.settings import cache_root
from relgrid.training.models import Blueprint

VERSION = 1
FILE = "word-vectors.parquet"
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e-?\d+)?")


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


def read_word_vectors(path: Path) -> pa.Table:
    """A word and its numbers on each line. word2vec and fastText put two counts on the first."""
    vectors: dict[str, np.ndarray] = {}
    size = 0
    try:
        with open_text(path) as file:
            for row, line in enumerate(file, 1):
                # Only spaces and tabs separate: some of GloVe's words are other white space.
                fields = [field for field in line.rstrip().replace("\t", " ").split(" ") if field]
                if not fields or (not size and len(fields) == 2 and "".join(fields).isdigit()):
                    continue
                size = size or len(fields) - 1
                try:
                    vector = np.array(fields[-size:], np.float32)
                except ValueError:
                    vector = np.array([])
                # A few of GloVe's words have spaces, but a line with more numbers is a mistake.
                too_many = len(fields) > size + 1 and _NUMBER.fullmatch(fields[-size - 1])
                whole = len(fields) > size == len(vector) and np.isfinite(vector).all()
                if not size or too_many or not whole:
                    problem = f"it is not a word and {size or 'its'} numbers. Mend or delete it."
                    raise row_error(path, row, problem)
                vectors.setdefault(" ".join(fields[:-size]), vector)
    except (UnicodeDecodeError, OSError, EOFError, zlib.error):
        vectors.clear()
    if not vectors:
        raise RelgridError(
            f"{path} has no word vectors as UTF-8 text. Pass a whole .txt or .txt.gz file, such as "
            "one unpacked from GloVe's zip."
        )
    flat = np.concatenate(list(vectors.values()))
    return pa.table(
        {"word": list(vectors), "vector": pa.FixedSizeListArray.from_arrays(flat, size)}
    )


def _convert(blueprint: Blueprint) -> Path:
    path = require_file(Path(str(blueprint.settings.word_vectors)).expanduser())
    return Cache(cache_root(blueprint.settings.cache)).entry(
        "word-vectors",
        digest(VERSION, file_digest(path)),
        lambda folder: pq.write_table(read_word_vectors(path), folder / FILE, use_dictionary=False),
    )
