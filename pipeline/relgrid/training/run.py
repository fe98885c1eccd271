"""One run, from its settings to its folder. The command line, Python and the flow all run this."""

import json
import logging
import time
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import torch

from relgrid.arrays import Array
from relgrid.bundle import reader
from relgrid.bundle.manifest import folder_digest
from relgrid.cache import Cache, digest
from relgrid.encoding.models import Model, find_model
from relgrid.errors import RelgridError
from relgrid.settings import cache_root, resolve
from relgrid.training import folder, frozen
from relgrid.training.backbone import find_pretrained
from relgrid.training.folder import CHECKPOINT, METRICS, MODEL, PREDICTIONS, RECORD, Record
from relgrid.training.hardware import Hardware
from relgrid.training.loop import Loop
from relgrid.training.models import BACKBONE, Blueprint, Classifier, make_model
from relgrid.training.objective import Objective
from relgrid.training.pairs import Pairs
from relgrid.training.record import copy_graph, describe_run, graph_to_copy, require_same
from relgrid.training.scoring import accuracies, score
from relgrid.training.settings import TrainSettings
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
    if not settings.bundle:
        raise RelgridError("Say which bundle to train on: the folder that `relgrid build` wrote.")
    if not settings.out:
        raise RelgridError("Say where the run goes, with --out RUN.")
    out, bundle = Path(settings.out).expanduser().absolute(), reader.open(settings.bundle)
    folder.previous_run(out)
    if Path(settings.backbone).expanduser().resolve().is_relative_to((out / MODEL).resolve()):
        raise RelgridError(f"The backbone is part of the run in {out}. Pass another --out.")
    record = describe_run(settings, bundle, out)
    with folder.claim(out, wait):
        earlier = folder.previous_run(out)
        begun = any((out / name).exists() for name in (CHECKPOINT, METRICS))
        if earlier and begun and not settings.overwrite:
            require_same(out, earlier, record)
            record = earlier | {"graph": record["graph"]}
        else:
            begun = False
        graph = graph_to_copy(out, record, bundle, settings)
        finished = begun and (out / METRICS).exists()
        if not finished:
            _Training(settings, bundle, out, record).run(resume=begun)
        if graph and graph.exists():
            copy_graph(graph, out, record)
        return Summary(out, json.loads((out / METRICS).read_bytes()), finished)


class _Training:
    """Making one checks all that can be wrong, and changes nothing in the folder."""

    def __init__(
        self, settings: TrainSettings, bundle: reader.Bundle, out: Path, record: Record
    ) -> None:
        self.settings, self.bundle, self.out, self.record = settings, bundle, out, record
        self.hardware = Hardware.choose(settings)
        self.cache = Cache(cache_root(settings.cache))
        self.rows = training_rows(bundle, settings)
        self.dev = dev_split(bundle, settings)
        self.batch_size = -(-settings.batch_size // settings.micro_batches)
        self.source = cache(self._source)
        self.model = self._model()

    def run(self, resume: bool) -> None:
        settings, out, started = self.settings, self.out, time.monotonic()
        if not resume:
            folder.clear(out)
        folder.write_json(out / RECORD, self.record)
        log.info(
            "Training %s on %s pairs, on %s", settings.model, f"{len(self.rows):,}", self.hardware
        )
        with self.hardware.memory_advice("Run the command again with more --micro-batches."):
            self.model.to(self.hardware.device)
            dev = self._pairs(self.dev) if self.dev else None
            loop = Loop(self.model, Objective(self.bundle.labels), settings, self.hardware)
            progress = loop.fit(
                self._pairs(settings.train_split, self.rows),
                partial(self._accuracy, dev) if dev else None,
                out / CHECKPOINT,
            )
            tables = [
                self._score(dev if dev and name == self.dev else self._pairs(name))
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
            "dev_split": self.dev,
            "best_epoch": progress.best_epoch(),
            "history": progress.history,
            "training_pairs": len(self.rows),
            "hardware": str(self.hardware),
        }
        folder.write_json(out / METRICS, metrics)
        (out / CHECKPOINT).unlink(missing_ok=True)

    def _source(self) -> Model:
        """A resumed run stays with the revision that it began with."""
        settings = self.settings
        revision = self.record.get("backbone_revision", settings.backbone_revision)
        source = find_pretrained(settings.backbone, revision, "--backbone")
        self.record["backbone_revision"] = source.revision
        if settings.freeze != "tuned":
            return source
        tuning = frozen.tuning_settings(settings)
        about = describe_run(tuning, self.bundle, self.out)
        key = digest(frozen.VERSION, about["settings"], about["digests"], source.revision)
        out = self.cache.path("tuned", key)
        run_training(tuning.model_copy(update={"out": str(out)}), wait=True)
        return find_model(str(out / MODEL / BACKBONE))

    def _model(self) -> Classifier:
        def source() -> Model:
            found = self.source()
            torch.manual_seed(self.settings.seed)  # A tuning may have run meanwhile.
            return found

        torch.manual_seed(self.settings.seed)
        model = make_model(Blueprint(self.settings, self.record["bundle"], source))
        if model.backbone and self.settings.freeze != "no":
            model.backbone.network.requires_grad_(False)
        return model

    def _pairs(self, split: str, rows: Array | None = None) -> Pairs:
        pairs, backbone = Pairs(self.bundle, split, self.model, rows), self.model.backbone
        if backbone and backbone.frozen:
            key = digest(self.source().revision, self.record["digests"]["bundle"])
            frozen.attach_outputs(backbone, pairs, self.hardware, self.batch_size, self.cache, key)
        return pairs

    def _score(self, pairs: Pairs) -> pa.Table:
        return score(self.model, pairs, self.bundle.labels, self.hardware, self.batch_size)

    def _accuracy(self, pairs: Pairs) -> float:
        return accuracies(self._score(pairs))[pairs.split.name]
