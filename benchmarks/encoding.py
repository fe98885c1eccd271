"""relgrid's encoder beside other libraries and the machine's matrix rate."""

import copy
import json
import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import ROOT, WORK, infotabs_bundle, show, timed
from relgrid.encoding.encoder import Encoder
from relgrid.encoding.networks import cosines
from relgrid.runtime import devices
from relgrid.runtime.hub import find_model
from relgrid.settings.encoder import EncoderSettings

MODELS = {
    "sentence-transformers/all-MiniLM-L6-v2": 6_000,
    "sentence-transformers/all-mpnet-base-v2": 1_200,
}
"""With the sentences of a round on a CPU. In float32 there are half as many."""
PEERS = Path(os.environ.get("RELGRID_PEERS", ROOT / "build" / "peers")) / "bin" / "python"
QUIET = {"CI": "true", "ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
ROUNDS = 3


def matrix_rate(dtype):
    """Operations a second of all cores, each on its own packed 1024 x 768 x 768 product."""

    def on_one_core(_):
        x, weight = torch.randn(1024, 768).to(dtype), torch.randn(768, 768).to(dtype)
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, 1024)
        product = partial(torch.ops.mkldnn._linear_pointwise, x, packed, None, "none", [], "none")
        product()
        return 200 * 2 * x.numel() * 768 / timed(lambda: [product().shape for _ in range(200)])[0]

    cores = torch.get_num_threads()
    with ThreadPoolExecutor(cores, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        rate = sum(pool.map(on_one_core, range(cores)))
    torch.set_num_threads(cores)
    return rate


def operations(encoder, texts):
    """Of the layers' linear products alone."""
    layers = encoder.stock[0].auto_model.encoder.layer
    weights = sum(weight.numel() for weight in layers.parameters() if weight.dim() == 2)
    return 2 * weights * sum(map(len, encoder.stock.tokenizer(texts)["input_ids"]))


def peer(kind, name, precision, stack):
    folder = WORK / "peers"
    folder.mkdir(exist_ok=True)
    process = stack.enter_context(
        subprocess.Popen(
            [PEERS, Path(__file__).with_name("peer_encoders.py"), kind, name, folder, precision],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=os.environ | QUIET,
            stderr=stack.enter_context((folder / f"{kind}.log").open("w")),
        )
    )  # fmt: skip

    def run(texts, size):
        print(json.dumps([texts, size]), file=process.stdin, flush=True)
        return float(process.stdout.readline()), np.load(folder / "vectors.npy")

    return run


def at_best_size(run, texts, sizes):
    run(texts[:100], sizes[0])
    size = min(sizes, key=lambda size: run(texts[: len(texts) // 3], size)[0])
    return size, partial(run, size=size)


def compare(name, precision, sentences, stack):
    encoder = Encoder(find_model(name), EncoderSettings(precision=precision))
    on_cpu = encoder.device.type == "cpu"
    dtype = (precision == "auto" and devices.half_type(encoder.device)) or torch.float32
    count = MODELS.get(name, 1_200) * 2 // dtype.itemsize
    texts = random.Random(0).sample(sentences, count) if on_cpu else sentences
    tuned = copy.deepcopy(encoder.stock).to(dtype)
    others = {"torch": lambda texts, size: timed(tuned.encode, texts, batch_size=size)}
    if on_cpu and PEERS.exists():
        # ONNX Runtime has no bf16 products for a CPU.
        is_half = dtype != torch.float32
        for kind in ["openvino"] if is_half else ["openvino", "onnx", "fastembed"]:
            others[kind] = peer(kind, name, "bf16" if is_half else "f32", stack)
    runs = {"relgrid": partial(timed, encoder.encode)}
    for kind, run in others.items():
        size, run = at_best_size(run, texts, (32, 128, 256) if on_cpu else (256, 1024, 4096))
        runs[f"{kind}, batch {size}"] = run
    stock, expected = timed(encoder.stock.encode, texts)
    encoder.encode(texts)
    rates, rounds = [], []
    for _ in range(ROUNDS):
        rates += [matrix_rate(dtype)] * on_cpu
        rounds.append([run(texts) for run in runs.values()])
    print(f"{name}, {encoder.path}, on {devices.describe(encoder.device)}")
    show("stock encode()", f"{len(texts) / stock:,.0f}/s")
    accurate = []
    for label, results in zip(runs, zip(*rounds, strict=True), strict=True):
        seconds, cosine = min(s for s, _ in results), cosines(results[0][1], expected).min()
        accurate += [seconds] * bool(label == "relgrid" or cosine >= 0.999)
        show(f"{label}: lowest cosine {cosine:.5f}", f"{len(texts) / seconds:,.0f}/s")
    ours, *theirs = accurate
    show("speed over stock", f"{stock / ours:.1f}x")
    show("speed over the fastest accurate peer", f"{min(theirs) / ours:.2f}x", ">= 2x")
    if on_cpu:
        share = operations(encoder, texts) / ours / max(rates)
        show(f"share of the matrix rate, {max(rates) / 1e9:.0f} GFLOP/s", f"{share:.0%}", ">= 70%")


def main():
    sentences = infotabs_bundle("infotabs-links", encoder="none").triples["sentence"].to_pylist()
    if not PEERS.exists():
        print("Without ONNX, OpenVINO and fastembed: `make peers` installs them.")
    chosen = os.environ.get("RELGRID_ENCODER")
    for name in [chosen] if chosen else MODELS:
        for precision in ("auto", "float32"):
            with ExitStack() as stack:
                compare(name, precision, sentences, stack)
