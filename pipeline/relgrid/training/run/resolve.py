"""From the training settings that were asked for to those that a run uses."""

from dataclasses import dataclass
from pathlib import Path

from relgrid.bundle import reader
from relgrid.errors import RelgridError
from relgrid.settings.applicability import check_all_used
from relgrid.settings.base import Settings, cache_root
from relgrid.settings.links import LanguageSettings
from relgrid.settings.training import TrainSettings
from relgrid.settings.validation import only
from relgrid.training import run_folder
from relgrid.training.data.splits import lone_split
from relgrid.training.run_folder import MODEL

MULTILINGUAL = "FacebookAI/xlm-roberta-base"


@dataclass(frozen=True)
class TrainJob:
    """Every default is settled here, and nothing further in changes any of it."""

    settings: TrainSettings
    bundle: reader.Bundle
    out: Path


def resolve_training(asked: TrainSettings) -> TrainJob:
    out = _destination(asked)
    check_all_used(asked, asked.model_fields_set)
    bundle = reader.open(str(asked.bundle), cache=asked.cache)
    return TrainJob(fitted_to(asked, bundle), bundle, out)


def fitted_to[S: Settings](settings: S, bundle: reader.Bundle) -> S:
    """Return the settings with the bundle's defaults: its languages' backbone, its one split."""
    update = {}
    if is_foreign(bundle) and "backbone" not in settings.model_fields_set:
        update["backbone"] = MULTILINGUAL
    if "train_split" not in settings.model_fields_set and (split := lone_split(bundle)):
        update["train_split"] = split
    return settings.model_copy(update=update)


def is_foreign(bundle: reader.Bundle) -> bool:
    linker = bundle.manifest["linker"]
    return bool(LanguageSettings(**only(LanguageSettings, linker)).foreign)


def _destination(settings: TrainSettings) -> Path:
    if not settings.bundle:
        raise RelgridError("Say which bundle to train on: the folder that `relgrid build` wrote.")
    if not settings.out:
        raise RelgridError("Say where the run goes, with --out RUN.")
    out = Path(settings.out).expanduser().absolute()
    run_folder.previous_run(out)
    if Path(settings.backbone).expanduser().resolve().is_relative_to((out / MODEL).resolve()):
        raise RelgridError(f"The backbone is part of the run in {out}. Pass another --out.")
    if settings.marker_folder and settings.marker_folder.resolve() == out.resolve():
        raise RelgridError(f"{out} is the marker run itself. Pass another --out.")
    if cache_root(settings.cache).resolve().is_relative_to(out.resolve()):
        raise RelgridError(f"The cache would lie inside {out}. Pass another --out or --cache.")
    return out
