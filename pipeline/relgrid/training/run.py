"""One run, from its settings to its folder. The command line, Python and the flow all run this."""

import json
import logging
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import torch

from relgrid.arrays import Array
from relgrid.bundle import reader
from relgrid.cache import Cache, digest
from relgrid.encoding.models import Model, find_model
from relgrid.errors import RelgridError
from relgrid.settings import cache_root, resolve
from relgrid.training import folder, frozen
from relgrid.training.backbone import find_pretrained
from relgrid.training.folder import CHECKPOINT, METRICS, MODEL, PREDICTIONS, RECORD
from relgrid.training.hardware import Hardware
from relgrid.training.loop import Loop
from relgrid.training.models import BACKBONE, Blueprint, Classifier, make_model
from relgrid.training.objective import Objective
from relgrid.training.pairs import Pairs
from relgrid.training.record import describe_run, graph_to_copy, keep_graph, require_same
from relgrid.training.scoring import accuracies, score
from relgrid.training.settings import ModelSettings, TrainSettings
from relgrid.training.splits import dev_split, training_rows

log = logging.getLogger("relgrid")


@dataclass(frozen=True)
class Summary:
    out: Path
    metrics: dict[str, Any]
    unchanged: bool

    def __str__(self) -> str:
        metrics, width = self.metrics, max(map(len, ["split", *self.metrics["accuracy"]]))
        lines = [f"{'split':<{width}}  accuracy"] if metrics["accuracy"] else []
        lines += [f"{name:<{width}}  {share:8.2%}" for name, share in metrics["accuracy"].items()]
        lines.append(
            f"Kept epoch {metrics['best_epoch']}, on {metrics['training_pairs']:,} training pairs."
        )
        return "\n".join([*lines, f"Run: {self.out}{' (already finished)' * self.unchanged}"])


def train(bundle: Any, out: Any = None, **settings: Any) -> Summary:
    """Train on a bundle's folder. The settings are the flags of `relgrid train`."""
    return run_training(resolve(TrainSettings, settings | {"bundle": bundle, "out": out}))


def run_training(settings: TrainSettings, wait: bool = False) -> Summary:
    """Start, resume or just report the run. `wait` waits for another process that is on it."""
    out = _destination(settings)
    with folder.claim(out, wait):
        run = _Run(settings, out)
        if run.finished:
            keep_graph(run.graph, out, run.record)
        else:
            run.train()
        return Summary(out, json.loads((out / METRICS).read_bytes()), run.finished)


def check_run(settings: TrainSettings, with_model: bool) -> None:
    """Raise what `run_training` would raise at its start, and change nothing."""
    run = _Run(settings, _destination(settings))
    if with_model and not run.finished:
        make_model(Blueprint(settings, run.record["bundle"], run.pretrained))


def _destination(settings: TrainSettings) -> Path:
    if not settings.bundle:
        raise RelgridError("Say which bundle to train on: the folder that `relgrid build` wrote.")
    if not settings.out:
        raise RelgridError("Say where the run goes, with --out RUN.")
    out = Path(settings.out).expanduser().absolute()
    folder.previous_run(out)
    if Path(settings.backbone).expanduser().resolve().is_relative_to((out / MODEL).resolve()):
        raise RelgridError(f"The backbone is part of the run in {out}. Pass another --out.")
    if cache_root(settings.cache).resolve().is_relative_to(out.resolve()):
        raise RelgridError(f"The cache would lie inside {out}. Pass another --out or --cache.")
    return out


class _Run:
    def __init__(self, settings: TrainSettings, out: Path) -> None:
        self.settings, self.out, self.bundle = settings, out, reader.open(str(settings.bundle))
        self.record = describe_run(settings, self.bundle, out)
        earlier = folder.previous_run(out)
        has_results = any((out / name).exists() for name in (CHECKPOINT, METRICS))
        self.resumes = has_results and not settings.overwrite
        if earlier and self.resumes:
            require_same(out, earlier, self.record)
            self.record = earlier | {"graph": self.record["graph"]}
        self.finished = self.resumes and (out / METRICS).exists()
        self.graph = graph_to_copy(out, self.record, self.bundle, settings)
        self.cache = Cache(cache_root(settings.cache))
        self.batch_size = -(-settings.batch_size // settings.micro_batches)

    def train(self) -> None:
        """The folder changes only once nothing is left to refuse."""
        settings, out = self.settings, self.out
        self.hardware = Hardware.choose(settings)
        rows, dev_name = training_rows(self.bundle, settings), dev_split(self.bundle, settings)
        self.model = self._model()
        if not self.resumes:
            folder.clear(out)
        folder.write_json(out / RECORD, self.record)
        keep_graph(self.graph, out, self.record)
        log.info("Training %s on %s pairs, on %s", settings.model, f"{len(rows):,}", self.hardware)
        with self.hardware.memory_advice("Run the command again with more --micro-batches."):
            self.model.to(self.hardware.device)
            dev = self._pairs(dev_name) if dev_name else None
            loop = Loop(self.model, Objective(self.bundle.labels), settings, self.hardware)
            progress = loop.fit(
                self._pairs(settings.train_split, rows),
                partial(self._accuracy, dev) if dev else None,
                out / CHECKPOINT,
            )
            tables = [
                self._score(dev if dev and name == dev_name else self._pairs(name))
                for name in self.bundle
                if name != settings.train_split
            ]
        predictions = pa.concat_tables(tables) if tables else None
        with folder.whole(out / MODEL) as draft:
            draft.mkdir()
            self.model.save(draft)
        if predictions:
            with folder.whole(out / PREDICTIONS) as draft:
                pq.write_table(predictions, draft)
        metrics = {
            "accuracy": accuracies(predictions) if predictions else {},
            "dev_split": dev_name,
            "best_epoch": progress.best_epoch(),
            "history": progress.history,
            "training_pairs": len(rows),
            "hardware": str(self.hardware),
        }
        folder.write_json(out / METRICS, metrics)
        (out / CHECKPOINT).unlink(missing_ok=True)

    def pretrained(self) -> Model:
        """A resumed run stays with the revision that it began with."""
        revision = self.record.get("backbone_revision", self.settings.backbone_revision)
        found = find_pretrained(self.settings.backbone, revision, "--backbone")
        self.record["backbone_revision"] = found.revision
        return found

    def _tuned(self, source: Model) -> Model:
        """The tuning is a run of its own, in the cache."""
        tuning = frozen.tuning_settings(self.settings)
        about = describe_run(tuning, self.bundle, self.out)
        deciding = {
            n: v for n, v in about["settings"].items() if n not in ModelSettings.model_fields
        }
        key = digest(frozen.VERSION, deciding, about["digests"], source.revision)
        out = self.cache.path("tuned", key)
        run_training(tuning.model_copy(update={"out": str(out)}), wait=True)
        return find_model(str(out / MODEL / BACKBONE))

    def _model(self) -> Classifier:
        settings = self.settings

        def source() -> Model:
            found = self.pretrained()
            self.source = self._tuned(found) if settings.freeze == "tuned" else found
            torch.manual_seed(settings.seed)  # Whether or not a tuning has just run.
            return self.source

        torch.manual_seed(settings.seed)
        model = make_model(Blueprint(settings, self.record["bundle"], source))
        if model.backbone and settings.freeze != "no":
            model.backbone.network.requires_grad_(False)
        return model

    def _pairs(self, split: str, rows: Array | None = None) -> Pairs:
        pairs, backbone = Pairs(self.bundle, split, self.model, rows), self.model.backbone
        if backbone and backbone.frozen:
            key = digest(self.source.revision, self.record["digests"]["bundle"])
            frozen.attach_outputs(backbone, pairs, self.hardware, self.batch_size, self.cache, key)
        return pairs

    def _score(self, pairs: Pairs) -> pa.Table:
        return score(self.model, pairs, self.bundle.labels, self.hardware, self.batch_size)

    def _accuracy(self, pairs: Pairs) -> float:
        return accuracies(self._score(pairs))[pairs.split.name]
