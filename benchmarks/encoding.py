"""relgrid's encoder beside sentence-transformers, on sentences of a real build."""

import copy
import os
import random

import numpy as np
import torch

from benchmarks.common import infotabs_bundle, show, timed
from relgrid.encoding import devices
from relgrid.encoding.encoder import Encoder
from relgrid.encoding.models import find_model
from relgrid.settings import EncoderSettings

SENTENCES = 6_000
ROUNDS = 3


def main():
    sentences = infotabs_bundle("infotabs-links", encoder="none").triples["sentence"].to_pylist()
    settings = EncoderSettings()
    encoder = Encoder(find_model(os.environ.get("RELGRID_ENCODER", settings.encoder)), settings)
    on_cpu = encoder.device.type == "cpu"
    texts = random.Random(0).sample(sentences, SENTENCES) if on_cpu else sentences
    half = devices.half_type(encoder.device) or torch.float32
    tuned = copy.deepcopy(encoder.stock).to(half)
    sizes = (64, 128, 256, 512) if on_cpu else (256, 1024, 4096)
    tuned.encode(texts[:500])
    size = min(
        sizes, key=lambda size: timed(tuned.encode, texts[: len(texts) // 2], batch_size=size)[0]
    )
    runs = {
        "stock encode()": encoder.stock.encode,
        f"sentence-transformers, {half}, batch {size}": lambda t: tuned.encode(t, batch_size=size),
        f"relgrid, {encoder.path}": encoder.encode,
    }
    rounds = [[timed(run, texts) for run in runs.values()] for _ in range(ROUNDS)]
    stock, best, ours = (
        min(seconds for seconds, _ in column) for column in zip(*rounds, strict=True)
    )
    for name, seconds in zip(runs, (stock, best, ours), strict=True):
        show(name, f"{len(texts) / seconds:,.0f}/s")
    a, b = rounds[0][0][1], rounds[0][2][1]
    cosines = (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    show("lowest cosine to stock float32", f"{cosines.min():.5f}", ">= 0.999")
    show(
        f"speed over stock, on {devices.describe(encoder.device)}", f"{stock / ours:.1f}x", ">= 5x"
    )
    show(
        "speed over its best precision and batch size",
        f"{best / ours:.1f}x",
        ">= 2x" if on_cpu else ">= 5x",
    )
