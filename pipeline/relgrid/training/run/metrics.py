"""What a table of predictions says: accuracy, confusion, and agreement with another run's."""

from typing import Any

import pandas as pd

from relgrid.bundle.schema import INCORRECT


def answers(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the labelled pairs, or each question's right choice, with `right`."""
    frame = predictions.dropna(subset="label")
    if "group" in frame:
        frame = frame[frame.label != INCORRECT]
    return frame.assign(right=frame.label == frame.prediction)


def accuracies(predictions: pd.DataFrame) -> dict[str, float]:
    """Return the accuracy of each split that has labels."""
    return answers(predictions).groupby("split", sort=False).right.mean().to_dict()


def by_language(predictions: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Return the accuracy and the confusion counts of each split and language."""
    results: dict[str, dict[str, Any]] = {}
    if "language" in predictions:
        for (split, language), rows in answers(predictions).groupby(["split", "language"]):
            confusion = pd.crosstab(rows.label, rows.prediction).to_dict("index")
            found = {"accuracy": rows.right.mean(), "confusion": confusion}
            results.setdefault(split, {})[language] = found
    return results
