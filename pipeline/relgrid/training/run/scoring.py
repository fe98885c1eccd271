"""A model's answers for some pairs, as a table."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor, nn

from relgrid.arrays import Array
from relgrid.bundle.example import Example
from relgrid.bundle.link import Link
from relgrid.runtime.hardware import Hardware
from relgrid.runtime.progress import progress_bar
from relgrid.text.languages import ENGLISH
from relgrid.training.data.pairs import Pairs
from relgrid.training.run.objective import Objective

LINK_TEXTS = ("premise_text", "hypothesis_text", "relation", "sentence")
WEIGHED_LINK = pa.struct(dict.fromkeys(LINK_TEXTS, pa.string()) | {"weight": pa.float32()})


def outputs(
    module: nn.Module, pairs: Pairs, hardware: Hardware, batch_size: int
) -> Iterator[tuple[Array, dict[str, Tensor], Any]]:
    """Yield (places, batch, what the module returns), without dropout or gradients."""
    module.eval()
    batches = pairs.sorted_batches(batch_size)
    with progress_bar(pairs.split.name, len(batches)) as show:
        for done, places in enumerate(batches, 1):
            batch = pairs.inputs(places)
            with torch.no_grad(), hardware.autocast():
                output = module(hardware.place(batch))
            yield places, batch, output
            show(done)


def score(
    model: nn.Module,
    pairs: Pairs,
    objective: Objective,
    hardware: Hardware,
    batch_size: int,
    top_links: int | None = None,
) -> pa.Table:
    """Return one row a pair, in order.

    With `top_links`, also its texts and its most weighed links.
    """
    logits = torch.empty(len(pairs), len(objective.labels))
    links: list[list[dict[str, Any]]] = [[]] * len(pairs)
    for places, batch, output in outputs(model, pairs, hardware, batch_size):
        logits[places] = output.logits.float().cpu()
        if top_links and output.link_weights is not None:
            of_examples = [example.links for example in pairs.examples(places)]
            weighed = weighed_links(of_examples, batch["link_number"], output.link_weights)
            for place, found in zip(places.tolist(), weighed, strict=True):
                links[place] = found[:top_links]
    examples = pairs.examples(np.arange(len(pairs)))
    names = ("id", "label") if top_links is None else ("id", "premise", "hypothesis", "label")
    columns = {"split": pa.repeat(pairs.split.name, len(pairs))}
    columns |= {name: pa.array([getattr(e, name) for e in examples], pa.string()) for name in names}
    if "group" in examples[0].part.columns:
        columns["group"] = pa.array([example.group for example in examples], pa.string())
    if "language" in examples[0].part.columns:
        columns["language"] = pa.array(map(_language, examples), pa.string())
    columns |= objective.columns(logits, examples)
    if top_links is not None:
        columns["links"] = pa.array(links, pa.list_(WEIGHED_LINK))
    return pa.table(columns)


def _language(example: Example) -> str:
    """Return the language that a pair's results count for.

    A pair that was translated into English counts for the language that it came from.
    """
    if (own := example.language or ENGLISH) != ENGLISH:
        return own
    return (example.extra or {}).get("original_language") or ENGLISH


def weighed_links(
    of_examples: Sequence[list[Link]], numbers: Tensor, weights: Tensor
) -> Iterator[list[dict[str, Any]]]:
    """Yield each example's links, the heaviest first.

    Words that recur with one link are listed once.
    """
    totals = iter(
        np.bincount(numbers, weights.float().cpu(), minlength=sum(map(len, of_examples))).tolist()
    )
    for links in of_examples:
        heaviest: dict[tuple[str, ...], float] = {}
        for link, weight in zip(links, totals, strict=False):
            texts = tuple(getattr(link, name) for name in LINK_TEXTS)
            heaviest[texts] = max(min(weight, 1), heaviest.get(texts, 0))  # Rounding can pass 1.
        yield [
            dict(zip(LINK_TEXTS, texts, strict=True), weight=weight)
            for texts, weight in sorted(heaviest.items(), key=lambda item: -item[1])
            if weight
        ]
