"""Generated pairs with a graph of their own, and a way to compare bundles."""

import random

import numpy as np

import relgrid
from relgrid.bundle.manifest import find_damage

MINI = "all-MiniLM-L6-v2"


def write_corpus(folder, pairs=400, words=60, splits=("train", "dev"), seed=0):
    """The arguments of `relgrid build` for it, without --out, --cache and --encoder."""
    draw = random.Random(seed)
    terms = [f"w{number}x" for number in range(words)]
    folder.mkdir(parents=True, exist_ok=True)
    for split in splits:
        texts = (" ".join(draw.sample(terms, 8)) for _ in range(2 * pairs))
        rows = "".join(f"{premise},{next(texts)}\n" for premise in texts)
        (folder / f"{split}.csv").write_text("premise,hypothesis\n" + rows)
    edges = "".join("{},UsedFor,{}\n".format(*draw.sample(terms, 2)) for _ in range(8 * words))
    (folder / "graph.csv").write_text("head,relation,tail\n" + edges)
    files = [folder / f"{split}.csv" for split in splits]
    return [*files, "--conceptnet", "none", "--wordnet", "none", "--triples", folder / "graph.csv"]


def same(first, second):
    """Whether both are whole and equal, the vectors within the encoder's tolerance."""
    if find_damage(first) or find_damage(second):
        return False
    a, b = relgrid.open(first), relgrid.open(second)
    exact = [
        {name: about for name, about in bundle.manifest["files"].items() if "vectors" not in name}
        for bundle in (a, b)
    ]
    if exact[0] != exact[1] or a.dimension != b.dimension:
        return False
    return not a.dimension or (
        np.array_equal(a.vector_ids, b.vector_ids) and (a.vectors * b.vectors).sum(1).min() > 0.999
    )
