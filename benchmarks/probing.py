"""The LAMA test beside transformers' fill-mask pipeline, with bert-base-cased already loaded."""

import tarfile
import tempfile
from pathlib import Path

import torch
from transformers import pipeline

from benchmarks.common import DATA, show, timed
from relgrid.research.probing.cloze import Cloze
from relgrid.research.probing.files import read_files
from relgrid.research.probing.ranking import ProbeRanker
from relgrid.research.probing.settings import CASED, ProbeSettings
from relgrid.runtime import devices
from relgrid.runtime.hub import find_model
from relgrid.runtime.model_loading import quietly

FACTS, ROUNDS = 1_500, 2


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        tarfile.open(DATA / "probing" / "lama.tar.xz") as archive,
    ):
        archive.extractall(folder, filter="data")
        (known,) = read_files(next(Path(folder).rglob("place_of_birth_test.jsonl")))
    known, cloze = known.sample(FACTS, 0), Cloze(find_model(CASED), ProbeSettings())
    texts = [cloze.question(known.prompt, head) for head, _ in known.pairs]
    runs = {
        "relgrid": lambda: ProbeRanker(cloze, known, True).ranks({known.prompt: 1}, exact=True) == 1
    }
    for dtype in filter(None, (torch.float32, devices.half_type(cloze.device))):
        with quietly():
            stock = pipeline("fill-mask", CASED, dtype=dtype, top_k=10, device=cloze.device)
        stock(texts[:16], batch_size=16)
        size = min((16, 32, 64, 128), key=lambda n: timed(stock, texts[:256], batch_size=n)[0])
        runs[f"the pipeline, {dtype}, batch {size}"] = lambda stock=stock, size=size: [
            answers[0]["token_str"] == tail
            for answers, (_, tail) in zip(stock(texts, batch_size=size), known.pairs, strict=True)
        ]
    rounds = [[timed(run) for run in runs.values()] for _ in range(ROUNDS)]
    ours, *theirs = best = [min(s for s, _ in results) for results in zip(*rounds, strict=True)]
    for label, seconds, (_, hits) in zip(runs, best, rounds[0], strict=True):
        show(f"{label}: {sum(hits)} of {FACTS} right", f"{FACTS / seconds:,.0f}/s")
    show("speed over the pipeline at its best", f"{min(theirs) / ours:.1f}x", ">= 2x")
