"""One run, from its settings to its folder. The command line, Python and the flow all run this."""

import json
import logging
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import torch

from relgrid.arrays import Array
from relgrid.bundle import reader
from relgrid.errors import system_error
from relgrid.runtime.cache import Cache
from relgrid.runtime.digests import digest
from relgrid.runtime.files import atomic_write
from relgrid.runtime.hardware import Hardware, memory_advice
from relgrid.runtime.hub import Pretrained, find_model, is_english_only
from relgrid.settings.base import cache_root
from relgrid.settings.gathering import gather_settings
from relgrid.settings.training import ModelSettings, TrainSettings
from relgrid.training import run_folder
from relgrid.training.data.pairs import Pairs
from relgrid.training.data.splits import (
    dev_split,
    require_one_kind,
    rows_in,
    training_rows,
)
from relgrid.training.layers.blueprint import BACKBONE, Blueprint
from relgrid.training.layers.classifier import Classifier
from relgrid.training.models import make_model
from relgrid.training.run import frozen
from relgrid.training.run.checkpoint import Progress
from relgrid.training.run.graph_copy import graph_to_copy, keep_graph
from relgrid.training.run.loop import Loop
from relgrid.training.run.metrics import by_language, headline, split_metrics
from relgrid.training.run.objective import objective_for
from relgrid.training.run.record import describe_run, require_same
from relgrid.training.run.resolve import (
    TrainJob,
    is_foreign,
    resolve_training,
)
from relgrid.training.run.scoring import score
from relgrid.training.run_folder import CHECKPOINT, METRICS, MODEL, PREDICTIONS, RECORD

log = logging.getLogger("relgrid")


@dataclass(frozen=True)
class Summary:
    out: Path
    metrics: dict[str, Any]
    unchanged: bool

    def __str__(self) -> str:
        metrics = self.metrics
        main = "spearman" if "spearman" in metrics else "accuracy"
        shown = [name for name in (main, "macro_f1") if metrics.get(name)]
        width = max(map(len, ["split", *metrics[main]]))
        lines = [f"{'split':<{width}}  {'  '.join(shown)}"] if shown else []
        for split in metrics[main]:
            figures = "  ".join(f"{metrics[name][split]:8.2%}" for name in shown)
            lines.append(f"{split:<{width}}  {figures}")
        for split, languages in metrics.get("by_language", {}).items():
            shares = (f"{code} {found[main]:.1%}" for code, found in languages.items())
            lines.append(f"{split} by language: {', '.join(shares)}")
        lines.append(
            f"Kept epoch {metrics['best_epoch']}, on {metrics['training_pairs']:,} training pairs."
        )
        note = " (already finished)" if self.unchanged else ""
        return "\n".join([*lines, f"Run: {self.out}{note}"])


def train(bundle: Any, out: Any = None, **settings: Any) -> Summary:
    """Train on a bundle, open or as a folder. The settings are the flags of `relgrid train`."""
    if isinstance(bundle, reader.Bundle):
        bundle = bundle.store.version.folder()
    asked = gather_settings(TrainSettings, settings | {"bundle": bundle, "out": out})
    return run_training(resolve_training(asked))


def run_training(job: TrainJob) -> Summary:
    """Start, resume or just report the run."""
    out = job.out
    try:
        with run_folder.claim(out):
            run = _Run(job)
            if run.finished:
                keep_graph(run.graph, out, run.record)
            else:
                advice = memory_advice("Run the command again with more --micro-batches.")
                with run.cache.in_use(), advice:
                    run.write_results(run.fit())
            return Summary(out, json.loads((out / METRICS).read_bytes()), run.finished)
    except OSError as error:
        raise system_error(error) from error


def check_run(job: TrainJob, with_model: bool) -> None:
    """Raise what `run_training` would raise at its start, and change nothing."""
    run = _Run(job)
    if with_model and not run.finished:
        make_model(Blueprint(run.settings, run.record["bundle"], run.pretrained)).collator(
            run.bundle
        )


class _Run:
    def __init__(self, job: TrainJob) -> None:
        settings, out = job.settings, job.out
        self.settings, self.out, self.bundle = settings, out, job.bundle
        require_one_kind(self.bundle, self.bundle.has_questions)
        self.record = describe_run(settings, self.bundle, out)
        self.objective = objective_for(self.record["bundle"], settings)
        earlier = run_folder.previous_run(out)
        has_results = any((out / name).exists() for name in (CHECKPOINT, METRICS))
        self.resumes = has_results and not settings.overwrite
        if earlier and self.resumes:
            require_same(out, earlier, self.record)
            self.record = earlier | {"graph": self.record["graph"]}
        self.finished = self.resumes and (out / METRICS).exists()
        self.graph = graph_to_copy(out, self.record, self.bundle, settings)
        self.cache = Cache(cache_root(settings.cache))
        self.batch_size = -(-settings.batch_size // settings.micro_batches)
        self.hardware = Hardware.choose(settings)
        self.rows, self.dev = training_rows(self.bundle, settings), dev_split(self.bundle, settings)
        self.dev_answers: dict[float, pa.Table] = {}

    def fit(self) -> Progress:
        """Train the model, and return its progress.

        The folder changes only once nothing is left to refuse.
        """
        settings, out = self.settings, self.out
        self.model = self._model().to(self.hardware.device)
        self.model.collator(self.bundle)
        dev_rows = rows_in(self.bundle[self.dev], settings.train_language) if self.dev else None
        if not self.resumes:
            run_folder.clear(out)
        run_folder.write_json(out / RECORD, self.record)
        keep_graph(self.graph, out, self.record)
        count = f"{len(self.rows):,}"
        log.info("Training %s on %s pairs, on %s", settings.model, count, self.hardware)
        return Loop(self.model, self.objective, settings, self.hardware).fit(
            self._pairs(settings.train_split, self.rows),
            partial(self._dev_score, self._pairs(self.dev, dev_rows)) if self.dev else None,
            out / CHECKPOINT,
        )

    def write_results(self, progress: Progress) -> None:
        """Write the model, the predictions and the metrics.

        metrics.json comes last, and marks the run as finished.
        """
        out, known = self.out, {}
        if self.dev_answers and not (self.resumes or self.settings.train_language):
            known[self.dev] = self.dev_answers[max(self.dev_answers)]
        tables = [
            known.get(name) or self._score(self._pairs(name))
            for name in self.bundle
            if name != self.settings.train_split
        ]
        with atomic_write(out / MODEL) as draft:
            draft.mkdir()
            self.model.save(draft)
        if tables:
            with atomic_write(out / PREDICTIONS) as draft:
                pq.write_table(pa.concat_tables(tables), draft)
        frames = [table.to_pandas() for table in tables]
        metrics = {
            **split_metrics(frames, self.bundle.is_regression),
            "by_language": dict(item for frame in frames for item in by_language(frame).items()),
            "dev_split": self.dev,
            "best_epoch": progress.best_epoch(),
            "history": progress.history,
            "training_pairs": len(self.rows),
            "hardware": str(self.hardware),
        }
        run_folder.write_json(out / METRICS, metrics)
        (out / CHECKPOINT).unlink(missing_ok=True)

    def pretrained(self) -> Pretrained:
        """Return the pinned backbone.

        A resumed run stays with the revision that it began with.
        """
        revision = self.record.get("backbone_revision", self.settings.backbone_revision)
        found = find_model(self.settings.backbone, revision, "--backbone")
        self.record["backbone_revision"] = found.revision
        if is_foreign(self.bundle) and is_english_only(found):
            log.warning("%s knows only English, and the bundle has other languages.", found.name)
        return found

    def _tuned(self, source: Pretrained) -> Pretrained:
        """Return the backbone after fine-tuning it alone.

        The tuning is a run of its own, and resumes like any other.
        """
        tuning = frozen.tuning_settings(self.settings)
        about = describe_run(tuning, self.bundle, self.out)
        deciding = {
            n: v for n, v in about["settings"].items() if n not in ModelSettings.model_fields
        }
        key = digest(frozen.VERSION, deciding, about["digests"], source.revision)

        def tune(entry: Path) -> None:
            run = _Run(TrainJob(tuning, self.bundle, self.cache.scratch("tuning", key)))
            run.out.mkdir(exist_ok=True)
            run.fit()
            run.model.save(entry)
            shutil.rmtree(run.out)

        return find_model(str(self.cache.entry("tuned", key, tune) / BACKBONE))

    def _model(self) -> Classifier:
        settings = self.settings

        def source() -> Pretrained:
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
        pairs = Pairs(self.bundle, split, self.model, self.settings.reads, rows)
        backbone = self.model.backbone
        if backbone and backbone.frozen:
            key = digest(
                self.source.revision,
                frozen.new_weights_digest(backbone),
                self.record["digests"]["bundle"],
                self.settings.reads,
            )
            frozen.attach_outputs(backbone, pairs, self.hardware, self.batch_size, self.cache, key)
        return pairs

    def _score(self, pairs: Pairs) -> pa.Table:
        return score(self.model, pairs, self.objective, self.hardware, self.batch_size)

    def _dev_score(self, pairs: Pairs) -> float:
        answers = self._score(pairs)
        figure = headline(answers.to_pandas())[pairs.split.name]
        self.dev_answers.setdefault(figure, answers)
        return figure
