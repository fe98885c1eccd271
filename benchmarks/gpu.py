"""From sentences to stored vectors on CUDA, beside sentence-transformers. Then the CUDA tests."""

import copy
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from sentence_transformers import SentenceTransformer

from benchmarks.common import ROOT, WORK, show, timed
from relgrid.building.merge_step import TABLES
from relgrid.building.order import Steps
from relgrid.building.write_step import _write_vectors
from relgrid.bundle.writer import part_path, write_table, write_vectors
from relgrid.encoding.cached import Encoding
from relgrid.encoding.networks import cosines
from relgrid.runtime import devices
from relgrid.runtime.cache import Cache
from relgrid.runtime.hub import find_model
from relgrid.runtime.runner import Runner
from relgrid.runtime.workers import Workers
from relgrid.settings.encoder import EncoderSettings
from relgrid.sources.wordnet import BUILT_IN
from relgrid.text.ids import text_ids
from relgrid.verbalize.relations import relation_table

MODELS = {
    "sentence-transformers/all-MiniLM-L6-v2": (24, ">= 10x"),
    "sentence-transformers/all-mpnet-base-v2": (12, ">= 3x"),
}
"""With the parts of sentences to encode, and the target."""
PART, ROUNDS = TABLES["sentences"][1], 3
PEER_BATCHES = (256, 1024, 4096)


def generated(parts):
    """Return tables of sentences that join WordNet's common words by the built-in templates."""
    senses = pq.read_table(BUILT_IN / "senses.parquet").to_pandas()
    words = senses.lemma[senses["count"] > 0].str.replace("_", " ").unique().tolist()
    chance, templates = np.random.default_rng(0), [r.forward for r in relation_table()]
    columns = (chance.choice(among, parts * PART) for among in (templates, words, words))
    texts = list({t.format(head=a, tail=b): 0 for t, a, b in zip(*columns, strict=True)})
    table = pa.table({"vector_id": text_ids(texts), "text": texts}).sort_by("vector_id")
    return [table.slice(start, PART) for start in range(0, len(table), PART)]


def encode_step(merged, encoding, cache):
    Steps(Runner(), cache, Workers())._encode(merged, encoding)


def write_step(merged, encoding, folder):
    _write_vectors(merged, encoding.vectors, encoding.settings.vector_type, folder, Workers())


def with_relgrid(model, merged, folder):
    """Run a build's encoding and writing, from an empty cache."""
    cache = Cache(folder / "cache")
    encoding = Encoding.of(model, EncoderSettings(), cache)
    encode_step(merged, encoding, cache)
    write_step(merged, encoding, folder / "vectors")


def with_peer(peer, size, parts, folder):
    """Encode each part while other threads write the earlier ones."""
    with ThreadPoolExecutor() as pool:
        for number, part in enumerate(parts):
            vectors = peer.encode(part["text"].to_pylist(), batch_size=size, convert_to_tensor=True)
            path = part_path(folder / "vectors", number)
            pool.submit(write_vectors, part, vectors.float().cpu().numpy(), path)


def stored(store, *arguments):
    """Return (seconds, the first part's vectors as they were written)."""
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        seconds = timed(store, *arguments, Path(folder))[0]
        column = pq.read_table(part_path(Path(folder, "vectors"), 0))["embedding"]
        return seconds, np.stack(column.to_numpy())


def busy_seconds(function, *arguments):
    """Return how long the device computed."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        function(*arguments)
    kernels = (event for event in profile.key_averages() if "Memcpy" not in event.key)
    return sum(event.self_device_time_total for event in kernels) / 1e6


def compare(name, count, target, merged):
    model, parts = find_model(name), generated(count)
    total = sum(map(len, parts))
    for number, part in enumerate(parts):
        write_table(part, part_path(merged / "sentences", number))
    exact = SentenceTransformer(name, device="cuda")
    peer = copy.deepcopy(exact).half()
    expected = exact.encode(parts[0]["text"].to_pylist(), batch_size=1024)

    def peer_seconds(size):
        return min(stored(with_peer, peer, size, parts[:1])[0] for _ in range(2))

    with devices.ready_made_attention():
        size = min(PEER_BATCHES, key=peer_seconds)
        theirs, their_vectors = stored(with_peer, peer, size, parts)
    rounds = [stored(with_relgrid, model, merged) for _ in range(ROUNDS)]
    ours = min(seconds for seconds, _ in rounds)
    print(f"{name}: {total:,} sentences, on {devices.describe(exact.device)}")
    for label, seconds, vectors in (
        (f"sentence-transformers, float16, batch {size}", theirs, their_vectors),
        ("relgrid, with loading the model", *rounds[0]),
        ("relgrid", ours, rounds[-1][1]),
    ):
        cosine = cosines(vectors, expected).min()
        show(f"{label}: lowest cosine {cosine:.5f}", f"{total / seconds:,.0f}/s")
    show("speed over sentence-transformers", f"{theirs / ours:.1f}x", target)
    busy = busy_seconds(stored, with_relgrid, model, merged)
    show("share of that time in which the device computes", f"{busy / ours:.0%}")


def encoding():
    WORK.mkdir(parents=True, exist_ok=True)
    for name, (count, target) in MODELS.items():
        with tempfile.TemporaryDirectory(dir=WORK) as merged:
            compare(name, count, target, Path(merged))


def main():
    if not torch.cuda.is_available():
        sys.exit("There is no CUDA device.")
    encoding()
    subprocess.run([sys.executable, "-m", "pytest", "-n", "4", "tests/gpu"], cwd=ROOT, check=True)
