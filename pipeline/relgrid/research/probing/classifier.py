"""Fine-tune a language model to tell a relation's pairs from others, in the usual training loop."""

import tempfile
from collections.abc import Sequence
from itertools import cycle
from math import ceil
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from relgrid.arrays import Array
from relgrid.building.api import build
from relgrid.research.probing.knowledge import Pair
from relgrid.research.probing.negatives import TRUE_TIMES
from relgrid.research.probing.prompts import fill
from relgrid.runtime.hardware import Hardware, memory_advice
from relgrid.training.data.pairs import Pairs
from relgrid.training.layers.blueprint import Blueprint
from relgrid.training.models import make_model
from relgrid.training.run.loop import Loop
from relgrid.training.run.objective import Objective
from relgrid.training.run.scoring import score

LABELS = TRUE, FALSE = "true", "false"
_NO_LINKS = {"conceptnet": "none", "wordnet": "none", "encoder": "none", "method": "paper"}


def classifier_confidence(
    blueprint: Blueprint,
    prompts: Sequence[str],
    true: Sequence[Pair],
    false: Sequence[Pair],
    asked: Sequence[Pair],
) -> Array:
    """Return, for each asked pair, the mean over the prompts of the probability that it is true."""

    def sentences(pairs: Sequence[Pair], times: int, label: str | None) -> pd.DataFrame:
        turns = cycle(prompts)
        texts = [fill(next(turns), *pair) for pair in pairs for _ in range(times)]
        return pd.DataFrame({"premise": texts, "hypothesis": "", "label": label})

    settings, objective = blueprint.settings, Objective(LABELS)
    times = ceil(len(prompts) / TRUE_TIMES)
    labelled = [sentences(true, TRUE_TIMES * times, TRUE), sentences(false, times, FALSE)]
    splits = {
        "train": pd.concat(labelled, ignore_index=True),
        "asked": sentences(asked, len(prompts), None),
    }
    graph = pd.DataFrame(true[:1], columns=["head", "tail"]).assign(relation="RelatedTo")
    hardware = Hardware.choose(settings)
    with tempfile.TemporaryDirectory() as name, memory_advice("Pass a smaller --model."):
        bundle = build(
            splits, Path(name, "bundle"), triples=graph, cache=Path(name, "cache"), tables="none",
            **_NO_LINKS,
        )  # fmt: skip
        torch.manual_seed(settings.seed)
        model = make_model(blueprint).to(hardware.device)
        assert model.backbone
        # Held-out words keep their embeddings, so the known ones must too.
        model.backbone.network.get_input_embeddings().requires_grad_(False)
        training, new = (Pairs(bundle, split, model, "all") for split in splits)
        Loop(model, objective, settings, hardware).fit(training, None, None)
        shares = score(model, new, objective, hardware, 128)["probabilities"].combine_chunks()
    return np.reshape(shares.field(TRUE).to_numpy(), (-1, len(prompts))).mean(1)
