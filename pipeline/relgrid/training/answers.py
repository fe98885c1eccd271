"""What a table of predictions says: accuracy, confusion, and agreement with another run's."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from relgrid.bundle.schema import CORRECT, INCORRECT
from relgrid.errors import RelgridError
from relgrid.languages import ENGLISH, language_code
from relgrid.training.folder import PREDICTIONS, read_record


def answers(predictions: pd.DataFrame) -> pd.DataFrame:
    """The labelled pairs, or each question's right choice, with `right`."""
    frame = predictions.dropna(subset="label")
    if "group" in frame:
        frame = frame[frame.label != INCORRECT]
    return frame.assign(right=frame.label == frame.prediction)


def accuracies(predictions: pd.DataFrame) -> dict[str, float]:
    """For each split that has labels."""
    return answers(predictions).groupby("split", sort=False).right.mean().to_dict()


def averaged(tables: Sequence[pa.Table]) -> pa.Table:
    """The first table, with the mean of the tables' probabilities and what that predicts."""
    first, keys = tables[0], ["split", "id", "hypothesis"]
    if any(not table.select(keys).equals(first.select(keys)) for table in tables):
        raise RelgridError(
            "The runs read these inputs differently. Name the columns, as with --id-column."
        )
    frames = [pd.DataFrame(table["probabilities"].to_pylist()) for table in tables]
    shares = (pd.concat(frames).groupby(level=0).mean()).astype("float32")
    predicted = shares.idxmax(axis=1)
    if "group" in first.column_names:
        best = (
            shares[CORRECT].groupby([first[key].to_numpy() for key in ("split", "group")]).idxmax()
        )
        predicted = pd.Series(INCORRECT, shares.index).mask(shares.index.isin(best), CORRECT)
    new = {
        "prediction": pa.array(predicted, pa.string()),
        "probabilities": pa.Table.from_pandas(shares, preserve_index=False).to_struct_array(),
    }
    return pa.table(dict(zip(first.column_names, first.columns, strict=True)) | new)


def by_language(predictions: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """For each split and language: the accuracy, and counts by label and then prediction."""
    results: dict[str, dict[str, Any]] = {}
    if "language" in predictions:
        for (split, language), rows in answers(predictions).groupby(["split", "language"]):
            confusion = pd.crosstab(rows.label, rows.prediction).to_dict("index")
            found = {"accuracy": rows.right.mean(), "confusion": confusion}
            results.setdefault(split, {})[language] = found
    return results


def consistency(first: Path, second: Path, first_language: str | None) -> dict[str, Any]:
    """For each split and language of the second run: shares by the two runs' predictions.

    Pairs are matched by their place, as the translations of one file are.
    """
    ours, theirs = _by_group(first), _by_group(second)
    fixed = first_language and language_code(first_language)
    results: dict[str, Any] = {}
    for (split, language), rows in theirs.items():
        if (other := ours.get((split, fixed or language))) is None:
            continue
        if other.label.fillna("").tolist() != rows.label.fillna("").tolist():
            raise RelgridError(
                f"The runs' {split} splits have other pairs, or another order. Compare runs on the "
                "same files or on their translations."
            )
        pair = other.prediction.to_numpy(), rows.prediction.to_numpy()
        results.setdefault(split, {})[language] = {
            "agreement": float((pair[0] == pair[1]).mean()),
            "matrix": pd.crosstab(*pair, normalize="all").to_dict("index"),
        }
    if not results:
        raise RelgridError(
            f"{first} and {second} share no split in one language. To compare across languages, "
            "name the first run's with --first-language."
        )
    return results


def consistency_text(results: dict[str, Any]) -> str:
    return "\n\n".join(
        f"{split}, {language}: {found['agreement']:.1%} agree. Rows are the first run's answers.\n"
        + pd.DataFrame(found["matrix"]).T.to_string(float_format="{:.1%}".format)
        for split, languages in results.items()
        for language, found in languages.items()
    )


def _by_group(run: Path) -> dict[tuple[str, str], pd.DataFrame]:
    read_record(run)
    if not (run / PREDICTIONS).exists():
        raise RelgridError(
            f"{run} has no predictions. Finish its training, with a dev or test split."
        )
    frame = pd.read_parquet(run / PREDICTIONS)
    frame["language"] = frame.get("language", ENGLISH)
    if "group" in frame:
        frame = _by_question(frame)
    return dict(iter(frame.groupby(["split", "language"], sort=False)))


def _by_question(choices: pd.DataFrame) -> pd.DataFrame:
    """One row for each question. Its label and prediction are places among its choices."""
    keys = ["split", "language", "group"]
    place = "choice " + (choices.groupby(keys).cumcount() + 1).astype(str)
    named = {name: place.where(choices[name] == CORRECT) for name in ("label", "prediction")}
    return choices.assign(**named).groupby(keys, sort=False)[list(named)].first().reset_index()
