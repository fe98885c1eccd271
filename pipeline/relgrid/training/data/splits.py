"""Which of a bundle's pairs a run learns from, and which stop it."""

import logging
from collections.abc import Sequence

import numpy as np

from relgrid.arrays import Array, rows_of
from relgrid.bundle.reader import Bundle, Split
from relgrid.errors import RelgridError
from relgrid.settings.training import DataSettings
from relgrid.text.languages import ENGLISH, language_code

_DEV_NAMES = ("dev", "validation", "valid", "val")
log = logging.getLogger("relgrid")


def labels_of(split: Split) -> list[str | None]:
    return [example.label for example in split]


def training_rows(bundle: Bundle, settings: DataSettings) -> Array:
    """Return the rows to learn from. A question is sampled whole."""
    split = _labelled(bundle, settings.train_split, "--train-split")
    labels = np.array(labels_of(split), object)
    labels[np.setdiff1d(np.arange(len(split)), rows_in(split, settings.train_language))] = None
    if len(set(labels) - {None}) < 2:
        raise RelgridError(
            f"Every pair of {settings.train_split} has the same label. Train on two or more."
        )
    starts = split.group_starts()
    has_classes = not (bundle.has_questions or bundle.is_regression)
    kinds = [label if has_classes else label and "labelled" for label in labels[starts]]
    return rows_of(np.append(starts, len(split)), sample(kinds, settings.fraction, settings.seed))[
        1
    ]


def label_scale(bundle: Bundle, settings: DataSettings) -> list[float]:
    """Return the mean and the standard deviation of a regression's training labels."""
    labels = labels_of(_labelled(bundle, settings.train_split, "--train-split"))
    values = np.array([label for label in labels if label], float)
    return [float(values.mean()), float(values.std()) or 1]


def rows_in(split: Split, languages: Sequence[str]) -> Array:
    """Return the rows of these languages, or all if none is named."""
    if not languages:
        return np.arange(len(split))
    wanted = set(languages)
    spoken = [language_code(example.language or ENGLISH) for example in split]
    if absent := wanted.difference(spoken):
        raise RelgridError(
            f"{split.name} has no pair in {', '.join(sorted(absent))}. Pass some of "
            f"{','.join(sorted(set(spoken)))} with --train-language."
        )
    return np.flatnonzero([code in wanted for code in spoken])


def require_one_kind(bundle: Bundle, has_questions: bool) -> None:
    questions = bundle.manifest["counts"].get("questions", 0)
    items = sum(len(split.group_starts()) for split in bundle.values())
    if questions != items * has_questions:
        raise RelgridError(
            "A run takes either pairs or multiple-choice questions. Pass data of its one kind."
        )


def sample(labels: Sequence[str | None], fraction: float, seed: int) -> Array:
    """Return the start of an order of the labelled rows that keeps the labels' proportions."""
    random = np.random.default_rng(seed)
    names, progress = np.array(labels, object), np.full(len(labels), np.inf)
    for label in sorted({label for label in labels if label is not None}):
        rows = np.flatnonzero(names == label)
        progress[rows] = random.permutation(len(rows)) / len(rows)
    count = max((progress == 0).sum(), round(fraction * np.isfinite(progress).sum()))
    return np.sort(progress.argsort(kind="stable")[:count])


def is_dev(name: str) -> bool:
    return name.partition("_")[0] in _DEV_NAMES


def lone_split(bundle: Bundle) -> str | None:
    """Return the only split that is not for testing or stopping, if there is one."""
    names = [name for name in bundle if not (is_dev(name) or name.startswith("test"))]
    return names[0] if len(names) == 1 else None


def dev_split(bundle: Bundle, settings: DataSettings) -> str | None:
    if settings.dev_split is None:
        names = [name for name in bundle if name != settings.train_split]
        # An exact name first, then the likes of dev_matched.
        found = [name for name in _DEV_NAMES if name in names]
        found += filter(is_dev, names)
        if name := next((name for name in found if any(labels_of(bundle[name]))), None):
            return name
        log.warning("There is no labelled dev split, so the last epoch is kept. See --dev-split.")
        return None
    if settings.dev_split.lower() == "none":
        return None
    if settings.dev_split == settings.train_split:
        raise RelgridError(
            "The training split cannot also stop training. Pass another --dev-split."
        )
    return _labelled(bundle, settings.dev_split, "--dev-split").name


def _labelled(bundle: Bundle, name: str, flag: str) -> Split:
    if name not in bundle:
        raise RelgridError(
            f"The bundle has no split {name!r}. Pass one of {', '.join(bundle)} with {flag}."
        )
    if not any(example.label for example in bundle[name]):
        raise RelgridError(
            f"The split {name} has no labels. Pass another with {flag}, or build the bundle with "
            "--label-column."
        )
    return bundle[name]
