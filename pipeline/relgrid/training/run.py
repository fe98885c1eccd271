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
from relgrid.cache import Cache, digest
from relgrid.config import S, only, resolve
from relgrid.encoding.models import Model, find_model, is_english_only
from relgrid.errors import RelgridError, system_error
from relgrid.files import whole
from relgrid.settings import LanguageSettings, cache_root
from relgrid.training import folder, frozen
from relgrid.training.answers import accuracies, by_language
from relgrid.training.applicability import check_all_used
from relgrid.training.checkpoint import Progress
from relgrid.training.folder import CHECKPOINT, METRICS, MODEL, PREDICTIONS, RECORD
from relgrid.training.hardware import Hardware, memory_advice
from relgrid.training.loop import Loop
from relgrid.training.models import BACKBONE, Blueprint, Classifier, make_model
from relgrid.training.objective import objective_for
from relgrid.training.pairs import Pairs
from relgrid.training.record import describe_run, graph_to_copy, keep_graph, require_same
from relgrid.training.scoring import score
from relgrid.training.settings import ModelSettings, TrainSettings
from relgrid.training.splits import dev_split, lone_split, require_one_kind, rows_in, training_rows

MULTILINGUAL = "FacebookAI/xlm-roberta-base"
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
        for split, languages in metrics.get("by_language", {}).items():
            shares = (f"{code} {found['accuracy']:.1%}" for code, found in languages.items())
            lines.append(f"{split} by language: {', '.join(shares)}")
        lines.append(
            f"Kept epoch {metrics['best_epoch']}, on {metrics['training_pairs']:,} training pairs."
        )
        return "\n".join([*lines, f"Run: {self.out}{' (already finished)' * self.unchanged}"])


def train(bundle: Any, out: Any = None, **settings: Any) -> Summary:
    """Train on a bundle, open or as a folder. The settings are the flags of `relgrid train`."""
    if isinstance(bundle, reader.Bundle):
        bundle = bundle.store.root
    return run_training(resolve(TrainSettings, settings | {"bundle": bundle, "out": out}))


def run_training(settings: TrainSettings) -> Summary:
    """Start, resume or just report the run."""
    out = _destination(settings)
    try:
        with folder.claim(out):
            run = _Run(settings, out)
            if run.finished:
                keep_graph(run.graph, out, run.record)
            else:
                advice = memory_advice("Run the command again with more --micro-batches.")
                with run.cache.in_use(), advice:
                    run.write_results(run.fit())
            return Summary(out, json.loads((out / METRICS).read_bytes()), run.finished)
    except OSError as error:
        raise system_error(error) from error


def check_run(settings: TrainSettings, with_model: bool) -> None:
    """Raise what `run_training` would raise at its start, and change nothing."""
    run = _Run(settings, _destination(settings))
    if with_model and not run.finished:
        make_model(Blueprint(run.settings, run.record["bundle"], run.pretrained)).collator(
            run.bundle
        )


def fitted_to(settings: S, bundle: reader.Bundle) -> S:
    """The defaults that depend on the bundle: a backbone for its languages, and its one split."""
    update = {}
    if _is_foreign(bundle) and "backbone" not in settings.model_fields_set:
        update["backbone"] = MULTILINGUAL
    if "train_split" not in settings.model_fields_set and (split := lone_split(bundle)):
        update["train_split"] = split
    return settings.model_copy(update=update)


def _is_foreign(bundle: reader.Bundle) -> bool:
    linker = bundle.manifest["linker"]
    return bool(LanguageSettings(**only(LanguageSettings, linker)).foreign)


def _destination(settings: TrainSettings) -> Path:
    if not settings.bundle:
        raise RelgridError("Say which bundle to train on: the folder that `relgrid build` wrote.")
    if not settings.out:
        raise RelgridError("Say where the run goes, with --out RUN.")
    out = Path(settings.out).expanduser().absolute()
    folder.previous_run(out)
    if Path(settings.backbone).expanduser().resolve().is_relative_to((out / MODEL).resolve()):
        raise RelgridError(f"The backbone is part of the run in {out}. Pass another --out.")
    if settings.marker_folder and settings.marker_folder.resolve() == out.resolve():
        raise RelgridError(f"{out} is the marker run itself. Pass another --out.")
    if cache_root(settings.cache).resolve().is_relative_to(out.resolve()):
        raise RelgridError(f"The cache would lie inside {out}. Pass another --out or --cache.")
    return out


class _Run:
    def __init__(self, settings: TrainSettings, out: Path) -> None:
        self.out, self.bundle = out, reader.open(str(settings.bundle))
        require_one_kind(self.bundle, self.bundle.has_questions)
        check_all_used(settings, settings.model_fields_set)
        self.settings = settings = fitted_to(settings, self.bundle)
        self.objective = objective_for(
            self.bundle.labels, self.bundle.has_questions, settings.reward_share
        )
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
        self.hardware = Hardware.choose(settings)
        self.rows, self.dev = training_rows(self.bundle, settings), dev_split(self.bundle, settings)
        self.dev_answers: dict[float, pa.Table] = {}

    def fit(self) -> Progress:
        """The folder changes only once nothing is left to refuse."""
        settings, out = self.settings, self.out
        self.model = self._model().to(self.hardware.device)
        self.model.collator(self.bundle)
        dev_rows = rows_in(self.bundle[self.dev], settings.train_language) if self.dev else None
        if not self.resumes:
            folder.clear(out)
        folder.write_json(out / RECORD, self.record)
        keep_graph(self.graph, out, self.record)
        count = f"{len(self.rows):,}"
        log.info("Training %s on %s pairs, on %s", settings.model, count, self.hardware)
        return Loop(self.model, self.objective, settings, self.hardware).fit(
            self._pairs(settings.train_split, self.rows),
            partial(self._dev_accuracy, self._pairs(self.dev, dev_rows)) if self.dev else None,
            out / CHECKPOINT,
        )

    def write_results(self, progress: Progress) -> None:
        """metrics.json comes last, and marks the run as finished."""
        out, known = self.out, {}
        if self.dev_answers and not (self.resumes or self.settings.train_language):
            known[self.dev] = self.dev_answers[max(self.dev_answers)]
        tables = [
            known.get(name) or self._score(self._pairs(name))
            for name in self.bundle
            if name != self.settings.train_split
        ]
        with whole(out / MODEL) as draft:
            draft.mkdir()
            self.model.save(draft)
        if tables:
            with whole(out / PREDICTIONS) as draft:
                pq.write_table(pa.concat_tables(tables), draft)
        frames = [table.to_pandas() for table in tables]
        metrics = {
            "accuracy": dict(item for frame in frames for item in accuracies(frame).items()),
            "by_language": dict(item for frame in frames for item in by_language(frame).items()),
            "dev_split": self.dev,
            "best_epoch": progress.best_epoch(),
            "history": progress.history,
            "training_pairs": len(self.rows),
            "hardware": str(self.hardware),
        }
        folder.write_json(out / METRICS, metrics)
        (out / CHECKPOINT).unlink(missing_ok=True)

    def pretrained(self) -> Model:
        """A resumed run stays with the revision that it began with."""
        revision = self.record.get("backbone_revision", self.settings.backbone_revision)
        found = find_model(self.settings.backbone, revision, "--backbone")
        self.record["backbone_revision"] = found.revision
        if _is_foreign(self.bundle) and is_english_only(found):
            log.warning("%s knows only English, and the bundle has other languages.", found.name)
        return found

    def _tuned(self, source: Model) -> Model:
        """The tuning is a run of its own, and resumes like any other."""
        tuning = frozen.tuning_settings(self.settings)
        about = describe_run(tuning, self.bundle, self.out)
        deciding = {
            n: v for n, v in about["settings"].items() if n not in ModelSettings.model_fields
        }
        key = digest(frozen.VERSION, deciding, about["digests"], source.revision)

        def tune(entry: Path) -> None:
            run = _Run(tuning, self.cache.scratch("tuning", key))
            run.out.mkdir(exist_ok=True)
            run.fit()
            run.model.save(entry)
            shutil.rmtree(run.out)

        return find_model(str(self.cache.entry("tuned", key, tune) / BACKBONE))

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

    def _dev_accuracy(self, pairs: Pairs) -> float:
        answers = self._score(pairs)
        accuracy = accuracies(answers.to_pandas())[pairs.split.name]
        self.dev_answers.setdefault(accuracy, answers)
        return accuracy
