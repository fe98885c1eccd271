"""`relgrid.load`: a finished run that stays in memory, and answers a few pairs at a time."""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import torch

from relgrid.building.new_pairs import resident_linker
from relgrid.bundle.example import Example
from relgrid.bundle.link import Link
from relgrid.bundle.reader import Bundle
from relgrid.encoding.kernels import few_token_kernels
from relgrid.errors import RelgridError
from relgrid.runtime.hardware import Hardware
from relgrid.settings.gathering import gather_settings
from relgrid.settings.training import LoadSettings
from relgrid.training.prediction.inference import for_inference
from relgrid.training.prediction.predict import open_model
from relgrid.training.prediction.relinking import spec_and_graph
from relgrid.training.run.objective import objective_for
from relgrid.training.run.scoring import LINK_TEXTS, weighed_links
from relgrid.training.run_folder import read_record

_SAMPLE = "Two dogs ran.", "3 animals were running."
"""Answered while loading, so that the first caller does not wait for tables and kernels."""


def load(run: str | os.PathLike[str], **settings: Any) -> Predictor:
    """Return the run as a function from a list of pairs to a list of answers.

    The settings are device, precision, cache, encoder, batch_size and trust_remote_code.
    """
    return Predictor(Path(run).expanduser(), gather_settings(LoadSettings, settings))


class Predictor:
    """Holds the model, the graph and the encoder. Threads may share one, and take turns."""

    def __init__(self, run: Path, settings: LoadSettings) -> None:
        record = read_record(run)
        self.hardware, self.batch_size = Hardware.choose(settings), settings.batch_size
        kernels = few_token_kernels(self.hardware.device, settings.precision)
        self.model = for_inference(open_model(run, record, settings), self.hardware, kernels)
        reads_facts = self.model.facts and (self.model.facts.retrieved or self.model.facts.gold)
        if reads_facts or record["settings"].get("reads", "all") != "all":
            raise RelgridError(
                f"{run} reads free-text facts, or only a part of each pair, which relgrid.load "
                "does not serve. Label new pairs with relgrid.predict."
            )
        spec, graph = spec_and_graph(run, record, self.model, settings.cache)
        self.linker = resident_linker(spec, graph, settings, settings.encoder)
        sample = " ".join(_SAMPLE) if spec.settings.single_text else _SAMPLE
        (example,) = self.linker.examples([sample], spec.settings.hypothesis_language[0])
        self.collate = self.model.collator(Bundle(example.store))
        self.objective = objective_for(record["bundle"])
        self.has_questions = bool(record["bundle"].get("has_questions"))
        self._lock = threading.Lock()
        self._outputs([example])

    def __call__(self, pairs: Iterable[Any], language: str | None = None) -> list[dict[str, Any]]:
        """Return `label`, `probabilities` and `links` for each (premise, hypothesis).

        A regression's label is a number, and its probabilities are None. A multiple-choice run
        takes (question, choices), and its labels are the choices.
        """
        if self.has_questions:
            return [self._choose(question, language) for question in pairs]
        examples = self.linker.examples(pairs, language)
        if not examples:
            return []
        logits, links = self._outputs(examples)
        columns = self.objective.columns(logits, examples)
        shares = columns.get("probabilities")
        return [
            {
                "label": columns["prediction"][row].as_py(),
                "probabilities": None if shares is None else shares[row].as_py(),
                "links": of_pair,
            }
            for row, of_pair in enumerate(links)
        ]

    def _choose(self, item: Any, language: str | None) -> dict[str, Any]:
        is_question = not isinstance(item, str | Mapping) and len(item) == 2
        if not is_question or isinstance(item[1], str) or not len(item[1]):
            raise TypeError("This run answers questions. Pass a list of (question, choices).")
        question, choices = item[0], list(dict.fromkeys(item[1]))
        examples = self.linker.examples([(question, choice) for choice in choices], language)
        logits, links = self._outputs(examples)
        shares = self.objective.decide(logits, examples)[0][:, 0]
        best = int(shares.argmax())
        probabilities = dict(zip(choices, shares.tolist(), strict=True))
        return {"label": choices[best], "probabilities": probabilities, "links": links[best]}

    def _outputs(self, examples: Sequence[Example]) -> tuple[torch.Tensor, list[list[Any]]]:
        """Return the logits, and each pair's links with the weightiest first."""
        logits, rest = [], iter(examples)
        links: list[list[Any]] = []
        while some := list(islice(rest, self.batch_size)):
            with self._lock, torch.inference_mode(), self.hardware.autocast():
                batch = self.collate(some)
                output = self.model(self.hardware.place(batch))
            logits.append(output.logits.float().cpu())
            of_examples = [example.links for example in some]
            weighed: Iterable[list[Any]] = [[]] * len(some)
            if output.link_weights is not None:
                weighed = weighed_links(of_examples, batch["link_number"], output.link_weights)
            links += map(_with_unweighed, weighed, of_examples, strict=True)
        return torch.cat(logits), links


def _with_unweighed(weighed: list[dict[str, Any]], links: list[Link]) -> list[dict[str, Any]]:
    """Return the weighed links, then the pair's others by their score, with a weight of 0."""
    listed = {tuple(link[name] for name in LINK_TEXTS): link for link in weighed}
    for link in sorted(links, key=lambda link: -link.score):
        texts = {name: getattr(link, name) for name in LINK_TEXTS}
        listed.setdefault(tuple(texts.values()), texts | {"weight": 0.0})
    return list(listed.values())
