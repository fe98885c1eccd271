"""Controls and ablations that change a subword batch's links, and keep its same-word marks."""

import torch
from torch import Tensor

from relgrid.bundle.labels import name_code

Tensors = dict[str, Tensor]
COMPARISONS = ("Equals", "LessThan", "Before", "During", "WithinBound", "OutsideBound")
_OF_CELLS = (
    "link_index", "link_forward", "link_score", "link_relation", "link_number", "link_vector_index",
)  # fmt: skip


def without_links(batch: Tensors) -> Tensors:
    return _only(batch, slice(0))


def without_comparisons(batch: Tensors) -> Tensors:
    codes = batch["link_relation_codes"][batch["link_relation"]]
    return _only(batch, ~torch.isin(codes, torch.tensor(list(map(name_code, COMPARISONS)))))


def shuffled(batch: Tensors) -> Tensors:
    """Return the batch with each pair's links given to another pair, on words of the same sides."""
    words = batch["link_words"]
    example, *places = batch["link_index"].unbind(1)
    example = (example + len(words) // 2) % len(words)
    # A single text has no second side.
    sides = words > 0, (words < 0) if (words < 0).any() else (words > 0)
    for number, is_side in enumerate(sides):
        in_order = is_side.argsort(dim=1, descending=True, stable=True)
        places[number] = in_order[example, places[number] % is_side.sum(1).clamp(min=1)[example]]
    return batch | {"link_index": torch.stack([example, *places], 1)}


def _only(batch: Tensors, cells: Tensor | slice) -> Tensors:
    return batch | {name: batch[name][cells] for name in _OF_CELLS if name in batch}


CONTROLS = {"none": without_links, "no-comparisons": without_comparisons, "shuffled": shuffled}
"""By the value of --links."""
