"""relgrid's encoder on a CPU, beside other libraries in each of their number types.

`python -m benchmarks.encoding` instead compares every vector of a build with float32.
"""

import copy
import json
import os
import random
import subprocess
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.common import ROOT, WORK, infotabs_bundle, timed
from relgrid.encoding.encoder import Encoder
from relgrid.encoding.networks import cosines
from relgrid.runtime import devices
from relgrid.runtime.hub import find_model
from relgrid.settings.encoder import EncoderSettings

MODELS = {
    "sentence-transformers/all-MiniLM-L6-v2": (16_384, 1_536),
    "sentence-transformers/all-mpnet-base-v2": (2_048, 384),
}
"""With the sentences that relgrid encodes in one call, and how many of them the peers encode."""
PEERS = Path(os.environ.get("RELGRID_PEERS", ROOT / "build" / "peers")) / "bin" / "python"
PEER_MODES = {
    "openvino": ("float32", "bfloat16", "int8 dynamic", "int8 static"),
    "onnx": ("float32", "int8 dynamic"),
    "fastembed": ("float32", "int8 dynamic"),
}
QUIET = {"CI": "true", "ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
BATCH_SIZES = (32, 128)
MIN_COSINE = 0.999
FLOAT32 = EncoderSettings(device="cpu", precision="float32")
WARM_UP = 64
"""Sentences, on which static quantization also calibrates."""


class Result(NamedTuple):
    rate: float
    cosine: float


def start_peers(name, stack):
    folder = WORK / "peers"
    folder.mkdir(exist_ok=True)
    process = stack.enter_context(
        subprocess.Popen(
            [PEERS, Path(__file__).with_name("peer_encoders.py"), name, folder],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=os.environ | QUIET,
            stderr=stack.enter_context((folder / "errors.log").open("w")),
        )
    )  # fmt: skip

    def run(library, mode, texts, size):
        print(json.dumps([library, mode, texts, size]), file=process.stdin, flush=True)
        return float(process.stdout.readline()), np.load(folder / "vectors.npy")

    return {
        f"{library}, {mode}": partial(run, library, mode)
        for library, modes in PEER_MODES.items()
        for mode in modes
    }


def evenly_padded(texts, count):
    """Rows of runs of neighbours in length, which need as little padding as all the texts do."""
    size = max(BATCH_SIZES)
    order = np.argsort(list(map(len, texts)), kind="stable")
    middles = (np.arange(count // size) + 0.5) * len(texts) / (count // size)
    return order[(middles.astype(int)[:, None] + np.arange(size) - size // 2).ravel()]


def of_peer(run, texts, expected):
    """The peer's rate; at the better batch size if it is accurate enough to be a rival."""
    run(texts[:: len(texts) // WARM_UP], min(BATCH_SIZES))
    results = []
    for size in BATCH_SIZES:
        seconds, vectors = run(texts, size)
        results.append(Result(len(texts) / seconds, cosines(vectors, expected).min()))
        if results[-1].cosine < MIN_COSINE:
            break
    return max(results)


def of_relgrid(name, half, texts, rows, expected):
    """Without `half`, relgrid computes as it does on a CPU that has no bf16 instructions."""
    with patch.object(devices, "half_type", lambda _: half):
        encoder = Encoder(find_model(name), EncoderSettings(device="cpu"))
    seconds, vectors = timed(encoder.encode, texts)
    large = Result(len(texts) / seconds, cosines(vectors[rows], expected).min())
    seconds, vectors = timed(encoder.encode, [texts[row] for row in rows])
    return large, Result(len(rows) / seconds, cosines(vectors, expected).min())


def compare(name, texts, count, stack):
    rows = evenly_padded(texts, count)
    some = [texts[row] for row in rows]
    stock = Encoder(find_model(name), FLOAT32).stock
    stock.encode(some[:32])
    seconds, expected = timed(stock.encode, some)
    print(f"\n| {Path(name).name} | Sentences a second | Lowest cosine | Speed-up |")
    print("|---" * 4 + "|")

    def show(label, result, gain=""):
        print(f"| {label} | {result.rate:,.0f} | {result.cosine:.5f} | {gain} |", flush=True)
        return result

    peers = start_peers(name, stack) if PEERS.exists() else {}
    if half := devices.half_type(torch.device("cpu")):
        tuned = copy.deepcopy(stock).to(half)
        peers["torch, bfloat16"] = lambda texts, size: timed(tuned.encode, texts, batch_size=size)
    results = {"torch, float32": show("torch, float32 (stock)", Result(len(some) / seconds, 1))}
    for label, run in peers.items():
        if half or "bfloat16" not in label:
            results[label] = show(label, of_peer(run, some, expected))
    for kind in dict.fromkeys([half, None]):
        rate, rival = max(
            (result.rate, label)
            for label, result in results.items()
            if result.cosine >= MIN_COSINE and (kind or "bfloat16" not in label)
        )
        ours = of_relgrid(name, kind, texts, rows, expected)
        for size, result in zip((len(texts), len(some)), ours, strict=True):
            label = f"relgrid {'with' if kind else 'without'} bf16, a call of {size:,}"
            show(label, result, f"{result.rate / rate:.2f}x {rival}")


def build_sentences():
    sentences = infotabs_bundle("infotabs-links", encoder="none").triples["sentence"].to_pylist()
    sentences = sorted(set(sentences))
    random.Random(0).shuffle(sentences)
    return sentences


def check_every_vector():
    sentences = build_sentences()
    print(f"| {len(sentences):,} sentences | Seconds | In float32 | Mean cosine | Lowest |")
    print("|---" * 5 + "|")
    for name in MODELS:
        (seconds, vectors), (slow, expected) = (
            timed(Encoder(find_model(name), settings).encode, sentences)
            for settings in (EncoderSettings(device="cpu"), FLOAT32)
        )
        found = cosines(vectors, expected)
        row = f"{seconds:.1f} | {slow:.1f} | {found.mean():.5f} | {found.min():.5f}"
        print(f"| {Path(name).name} | {row} |", flush=True)


def main():
    sentences = build_sentences()
    if not PEERS.exists():
        print("Without ONNX, OpenVINO and fastembed: `make peers` installs them.")
    print(f"Target: 2x the fastest peer whose lowest cosine to float32 is {MIN_COSINE} or more.")
    print("Cosines are of the smaller call's sentences, which are those that the peers encode.")
    chosen = os.environ.get("RELGRID_ENCODER")
    for name in [chosen] if chosen else MODELS:
        total, count = MODELS.get(name, min(MODELS.values()))
        with ExitStack() as stack:
            compare(name, sentences[:total], count, stack)


if __name__ == "__main__":
    check_every_vector()
