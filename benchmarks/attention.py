"""A training step of the knowledge attention, beside a plain version with a dense R."""

import torch

from benchmarks.common import show, timed
from relgrid.training.layers.attention import KnowledgeAttention
from tests.helpers.dense_attention import dense_attention, dense_links, random_batch

PAIRS, WORDS, SIZE, HEADS, VECTOR_SIZE, KNOWLEDGE_SIZE = 4, 200, 256, 4, 768, 128
LINKS = 27
"""A pair's mean on InfoTabS with four rows."""
ROUNDS = 3


def main():
    torch.manual_seed(0)
    layer = KnowledgeAttention(SIZE, HEADS, VECTOR_SIZE, KNOWLEDGE_SIZE)
    batch = random_batch([WORDS] * PAIRS, [WORDS] * PAIRS, LINKS, VECTOR_SIZE)
    p, h = (torch.randn(PAIRS, WORDS, SIZE, requires_grad=True) for _ in range(2))
    ready = dense_links(batch)

    def step(attend):
        sum(context.sum() + knowledge.sum() for context, knowledge, _ in attend()).backward()

    runs = {
        "sparse": lambda: layer(p, h, batch),
        "dense": lambda: dense_attention(layer, p, h, batch, *dense_links(batch)),
        "dense, R already made": lambda: dense_attention(layer, p, h, batch, *ready),
    }
    seconds = {name: min(timed(step, run)[0] for _ in range(ROUNDS)) for name, run in runs.items()}
    for name, taken in seconds.items():
        show(f"{name}: forward and backward, {PAIRS} x {WORDS} x {WORDS}", f"{taken * 1e3:,.0f} ms")
    show("speed over dense", f"{seconds['dense'] / seconds['sparse']:.1f}x", ">= 10x")
    rest = seconds["dense, R already made"] / seconds["sparse"]
    show("speed over dense, without making R", f"{rest:.1f}x")
