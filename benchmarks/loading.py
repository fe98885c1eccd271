"""Shuffled batches of InfoTabS, beside dense arrays and beside Hugging Face datasets."""

import tempfile
from itertools import islice

import datasets
import numpy as np
import psutil
import torch
from torch.utils.data import DataLoader
from transformers import AutoTokenizer

import relgrid
from benchmarks.common import WORK, infotabs_bundle, show, timed

BATCH = 32


def rate(data, collate, batch=BATCH, batches=None):
    """Examples a second over one shuffled epoch, or its first batches."""
    loader = DataLoader(
        data, batch, shuffle=True, collate_fn=collate, generator=torch.Generator().manual_seed(0)
    )
    seconds, count = timed(lambda: sum(1 for _ in islice(loader, batches)))
    return min(count * batch, len(data)) / seconds


def dense(examples):
    """As the published loader: an array for each example, stacked. 384 values fill 768."""
    arrays = []
    for example in examples:
        array, links = np.zeros((200, 200, 768), np.float32), example.link_arrays
        links = links.where((links.p_start < 200) & (links.h_start < 200))
        array[links.p_start, links.h_start] = np.tile(example.store.vectors[links.vector], 2)
        arrays.append(torch.from_numpy(array))
    return torch.stack(arrays)


def straightforward(tokenizer, bundle):
    """The same sparse batch from rows of Python objects. The vectors are already in memory."""
    row_of = {vector_id: row for row, vector_id in enumerate(bundle.vector_ids.tolist())}

    def positions(batch, number, side, tokens):
        characters = (c for token in tokens for c in range(token["start"], token["end"]))
        return sorted({batch.char_to_token(number, c, side) for c in characters} - {None})

    def collate(rows):
        texts = ([row[side] for row in rows] for side in ("premise", "hypothesis"))
        batch = tokenizer(*texts, padding=True, truncation=True, return_tensors="pt")
        cells, vectors, scores = [], [], []
        for number, row in enumerate(rows):
            for link in row["links"]:
                for p in positions(
                    batch, number, 0, row["premise_tokens"][link["p_start"] : link["p_end"]]
                ):
                    for h in positions(
                        batch, number, 1, row["hypothesis_tokens"][link["h_start"] : link["h_end"]]
                    ):
                        cells.append((number, p, h, link["forward"]))
                        vectors.append(row_of[link["vector_id"]])
                        scores.append(link["score"])
        return (
            batch,
            torch.tensor(cells),
            torch.tensor(scores),
            torch.from_numpy(bundle.vectors[vectors]),
        )

    return collate


def memory_by_epoch(bundle, tokenizer):
    """Proportional set size of this process and two persistent workers, in MB."""
    loader = DataLoader(
        bundle["train"],
        BATCH,
        shuffle=True,
        collate_fn=bundle.collator(tokenizer),
        num_workers=2,
        persistent_workers=True,
    )
    for _ in range(3):
        for _ in loader:
            pass
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        yield sum(process.memory_full_info().pss for process in processes) / 2**20


def main():
    bundle, out = infotabs_bundle(), WORK / "infotabs"
    tokenizer = AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    memory = list(memory_by_epoch(relgrid.open(out), tokenizer))
    ours = rate(bundle["train"], bundle.collator(tokenizer))
    by_word = rate(bundle["train"], bundle.collator())
    as_dense = rate(bundle["train"], dense, batch=8, batches=10)
    datasets.disable_progress_bars()
    with tempfile.TemporaryDirectory(dir=WORK) as cache:
        files = sorted(map(str, (out / "examples" / "split=train").iterdir()))
        rows = datasets.Dataset.from_parquet(files, cache_dir=cache)
        theirs = rate(rows, straightforward(tokenizer, bundle), batches=150)
    show("a dense [200, 200, 768] array for each", f"{as_dense:,.0f}/s")
    show("datasets and a straightforward collator, subword level", f"{theirs:,.0f}/s")
    show("relgrid, subword level, first epoch", f"{ours:,.0f}/s")
    show("relgrid, word level", f"{by_word:,.0f}/s")
    show("subword level over dense", f"{ours / as_dense:.0f}x", ">= 100x")
    show("subword level over datasets", f"{ours / theirs:.1f}x", ">= 2x")
    show(
        "MB after each of three epochs with two workers",
        ", ".join(f"{mb:.0f}" for mb in memory),
        "flat",
    )
