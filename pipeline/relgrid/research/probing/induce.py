"""`relgrid induce`: learn a relation from its known pairs, and find more of them."""

import logging
from statistics import fmean
from typing import Any

import numpy as np

from relgrid.arrays import Array
from relgrid.errors import RelgridError
from relgrid.research.probing.classifier import LABELS, classifier_confidence
from relgrid.research.probing.cloze import Cloze
from relgrid.research.probing.knowledge import Pair, RelationProbes, probes_of
from relgrid.research.probing.negatives import corrupted
from relgrid.research.probing.offsets import offset_confidence
from relgrid.research.probing.prompt_pool import PromptPool
from relgrid.research.probing.prompts import OWN_SENTENCE, as_prompt, fill
from relgrid.research.probing.proposals import (
    heads_without_tails,
    new_pairs,
    read_candidates,
    wrong_guesses,
)
from relgrid.research.probing.ranking import ProbeRanker
from relgrid.research.probing.reports import INDUCTION_FIGURES, Report
from relgrid.research.probing.settings import InduceSettings
from relgrid.research.probing.sources import read_knowledge, select_relations
from relgrid.runtime.hub import find_model
from relgrid.runtime.outputs import destination, write_csv
from relgrid.settings.gathering import gather_settings
from relgrid.settings.machine import MachineSettings
from relgrid.settings.training import TrainSettings
from relgrid.sources.table_edges import INDUCED
from relgrid.training.layers.blueprint import Blueprint
from relgrid.training.layers.words import TextVectors
from relgrid.training.run_folder import TrainedOn
from relgrid.verbalize.relations import Relation, relation_table

MIN_HEADS = 8
JUDGED_PAIRS = 40
"""This many known pairs judge the prompts."""
_COLUMNS = ("head", "relation", "tail", "weight", "source", "induced_with")
_TRAINING: dict[str, Any] = {"model": "transformer", "backbone_dropout": 0}
UNLINKED: TrainedOn = {
    "labels": list(LABELS), "relations": [], "encoder": None, "linker": {}, "settings": {},
    "sources": [], "has_tables": False,
}  # fmt: skip
_GENERAL = ("[X] and [Y]", "[X] or [Y]", "[X] , [Y]", "[X] ( [Y] )", "[X] is [Y]", "[X] is in [Y]")
log = logging.getLogger("relgrid")


def induce(source: Any, **settings: Any) -> Report:
    """Return what `relgrid induce --json` prints. The settings are its flags."""
    return run_induction(gather_settings(InduceSettings, settings | {"source": source}))


def run_induction(settings: InduceSettings) -> Report:
    inputs = [*settings.files, settings.candidates]
    out = settings.out and destination(settings.out, ".csv", _COLUMNS, inputs)
    if settings.candidates and not out:
        raise RelgridError("Say where the accepted candidates go, with --out FILE.csv.")
    knowledge = read_knowledge(settings)
    wanted = select_relations(knowledge, settings.relations)
    too_small = [
        known.name
        for known, _ in wanted
        if len({head for head, _ in known.pairs}) < MIN_HEADS or known.prompt == OWN_SENTENCE
    ]
    if not (wanted := [item for item in wanted if item[0].name not in too_small]):
        raise RelgridError(f"A relation needs pairs of {MIN_HEADS} heads or more. Add some.")
    relations, names = {}, [known.name for known, _ in knowledge]
    induction = _Induction(settings, [known for known, _ in wanted], names)
    for known, relation in wanted:
        other_relation_pairs = [
            pair for other, _ in knowledge if other is not known for pair in other.pairs
        ]
        relations[known.name] = induction.learn(known, relation, other_relation_pairs)
        if out:
            write_csv(out, _COLUMNS, induction.accepted)
    reports = list(relations.values())
    return {
        "model": induction.model.name,
        **{name: fmean(report[name] for report in reports) for name in INDUCTION_FIGURES},
        "baseline": {
            name: fmean(report["baseline"][name] for report in reports)
            for name in INDUCTION_FIGURES
        },
        **{name: sum(report[name] for report in reports) for name in ("candidates", "accepted")},
        "too_small": too_small,
        "relations": relations,
    }


class _Induction:
    def __init__(
        self, settings: InduceSettings, everything: list[RelationProbes], names: list[str]
    ) -> None:
        self.settings, self.accepted = settings, list[tuple[Any, ...]]()
        self.candidates = (
            read_candidates(settings.candidates, names) if settings.candidates else None
        )
        self.prompt_pool = PromptPool(settings, everything, settings.model)
        self.model = find_model(settings.model, None, "--model")
        shared = settings.model_dump(include={"epochs", "backbone_rate", "seed", "word_vectors"})
        training = TrainSettings(**settings.part(MachineSettings), **shared, **_TRAINING)
        self.blueprint = Blueprint(training, UNLINKED, lambda: self.model)
        self.cloze, self.vectors = Cloze(self.model, settings), TextVectors(self.blueprint)

    def learn(
        self, known: RelationProbes, relation: Relation, other_relation_pairs: list[Pair]
    ) -> Report:
        settings, seed = self.settings, self.settings.seed
        learning, held = known.divide(settings.held_out, seed)
        prompts = self._prompts(learning, relation)
        log.info("%s: %d pairs, in %s", known.name, len(learning.pairs), " | ".join(prompts))
        for_learning, for_testing = probes_of("", other_relation_pairs).divide(
            settings.held_out, seed
        )
        false = corrupted(learning, for_learning.pairs, seed)
        false += wrong_guesses(self.cloze, prompts, learning)
        if not (false and held.pairs):
            raise RelgridError(f"The pairs of {known.name} are too alike to test on. Add others.")
        tested = held.pairs + sorted({*corrupted(held, for_testing.pairs, seed)} - {*false})
        new = self._new_pairs(known, prompts, other_relation_pairs) if settings.out else []
        confidence, of_new = np.split(
            classifier_confidence(self.blueprint, prompts, learning.pairs, false, tested + new),
            [len(tested)],
        )
        accepted = [
            (head, known.name, tail, round(share, 4), INDUCED, self.model.name)
            for (head, tail), share in zip(new, of_new.tolist(), strict=True)
            if share >= settings.min_confidence
        ]
        self.accepted += sorted(accepted, key=lambda row: -row[3])
        offsets = offset_confidence(self._vectors, learning.pairs, false, tested)
        return _figures(confidence >= settings.min_confidence, len(held.pairs)) | {
            "baseline": _figures(offsets >= 0.5, len(held.pairs)),
            "training_pairs": len(learning.pairs),
            "true_pairs": len(held.pairs),
            "corrupted_pairs": len(tested) - len(held.pairs),
            "candidates": len(new),
            "accepted": len(accepted),
            "prompts": prompts,
        }

    def _new_pairs(
        self, known: RelationProbes, prompts: list[str], other_relation_pairs: list[Pair]
    ) -> list[Pair]:
        if (candidates := self.candidates) is None:
            candidates = heads_without_tails(
                known, other_relation_pairs, self.settings.max_facts, self.settings.seed
            )
        return new_pairs(self.cloze, prompts, known, candidates)

    def _prompts(self, learning: RelationProbes, relation: Relation) -> list[str]:
        """Return the prompts under which the model best finds each term from the other."""
        first = self.prompt_pool.first(learning, relation)
        prompts = [first, *self.prompt_pool.others(first, learning)]
        if not (self.settings.template or self.settings.prompts):
            wordings = (text for row in relation_table() for text in (row.forward, row.backward))
            prompts += map(as_prompt, [*_GENERAL, *wordings])
        if len(prompts := list(dict.fromkeys(prompts))) <= self.settings.top_prompts:
            return prompts
        some = learning.sample(JUDGED_PAIRS, self.settings.seed)
        turned = probes_of("", [pair[::-1] for pair in some.pairs])
        rankers = {
            (is_turned, spaced): ProbeRanker(self.cloze, turned if is_turned else some, spaced)
            for is_turned in (False, True)
            for spaced in (False, True)
        }

        def merit(prompt: str) -> float:
            both = enumerate([prompt, fill(prompt, "[Y]", "[X]")])
            ranks = [rankers[bool(n), self.cloze.is_spaced(p)].ranks({p: 1}) for n, p in both]
            return float((1 / np.concatenate(ranks)).sum())

        return sorted(prompts, key=merit, reverse=True)[: self.settings.top_prompts]

    def _vectors(self, terms: Any) -> Array:
        return self.vectors([term.split() for term in terms]).sum(1).numpy()


def _figures(is_accepted: Array, true: int) -> Report:
    """Return precision, recall and F1. The true pairs come first."""
    hits, accepted = int(is_accepted[:true].sum()), int(is_accepted.sum())
    values = hits / max(1, accepted), hits / true, 2 * hits / (accepted + true)
    return dict(zip(INDUCTION_FIGURES, values, strict=True))
