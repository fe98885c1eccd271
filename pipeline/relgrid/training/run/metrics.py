"""What a table of predictions says: accuracy, macro F1 and confusion, or Spearman's correlation."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from relgrid.bundle.schema import INCORRECT


def is_regression(predictions: pd.DataFrame) -> bool:
    return pd.api.types.is_float_dtype(predictions.get("prediction"))


def answers(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the labelled pairs, or each question's right choice, with `right`.

    A regression has its labels as numbers instead.
    """
    frame = predictions.dropna(subset="label")
    if is_regression(frame):
        return frame.astype({"label": float})
    if "group" in frame:
        frame = frame[frame.label != INCORRECT]
    return frame.assign(right=frame.label == frame.prediction)


def accuracy(rows: pd.DataFrame) -> float:
    return float(rows.right.mean())


def macro_f1(rows: pd.DataFrame) -> float:
    """Return the mean F1 of the classes that occur as a label or as a prediction."""
    occurrences = pd.concat([rows.label, rows.prediction]).value_counts()
    return float((2 * rows.label[rows.right].value_counts() / occurrences).fillna(0).mean())


def spearman(rows: pd.DataFrame) -> float:
    """Return the rank correlation of labels and predictions, or 0 if either never varies."""
    return float(rows[["label", "prediction"]].corr("spearman").fillna(0).iloc[0, 1])


def headline(predictions: pd.DataFrame) -> dict[str, float]:
    """Return the accuracy, or Spearman's correlation, of each split that has labels."""
    return _by_split(predictions, spearman if is_regression(predictions) else accuracy)


def split_metrics(frames: Sequence[pd.DataFrame], regression: bool) -> dict[str, dict[str, float]]:
    """Return each metric for each split. Questions have no classes, and so no F1."""
    metrics = [spearman] if regression else [accuracy]
    if not (regression or any("group" in frame for frame in frames)):
        metrics.append(macro_f1)
    return {
        metric.__name__: dict(item for frame in frames for item in _by_split(frame, metric).items())
        for metric in metrics
    }


def by_language(predictions: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Return the accuracy and the confusion counts, or the correlation, by split and language."""
    results: dict[str, dict[str, Any]] = {}
    if "language" in predictions:
        for (split, language), rows in answers(predictions).groupby(["split", "language"]):
            if is_regression(rows):
                found = {"spearman": spearman(rows)}
            else:
                confusion = pd.crosstab(rows.label, rows.prediction).to_dict("index")
                found = {"accuracy": accuracy(rows), "confusion": confusion}
            results.setdefault(split, {})[language] = found
    return results


def _by_split(
    predictions: pd.DataFrame, metric: Callable[[pd.DataFrame], float]
) -> dict[str, float]:
    return {name: metric(rows) for name, rows in answers(predictions).groupby("split", sort=False)}
