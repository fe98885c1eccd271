"""How often two runs give the same answers."""

from pathlib import Path
from typing import Any

import pandas as pd

from relgrid.bundle.schema import CORRECT
from relgrid.errors import RelgridError
from relgrid.text.languages import ENGLISH, language_code
from relgrid.training.run.metrics import is_regression
from relgrid.training.run_folder import PREDICTIONS, read_record


def consistency(first: Path, second: Path, first_language: str | None) -> dict[str, Any]:
    """Return, for each split and language of the second run, shares by the two runs' predictions.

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
    if is_regression(frame):
        raise RelgridError(f"{run} predicts numbers. Compare runs that predict classes.")
    frame["language"] = frame.get("language", ENGLISH)
    if "group" in frame:
        frame = _by_question(frame)
    return dict(iter(frame.groupby(["split", "language"], sort=False)))


def _by_question(choices: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each question. Its label and prediction are places among its choices."""
    keys = ["split", "language", "group"]
    place = "choice " + (choices.groupby(keys).cumcount() + 1).astype(str)
    named = {name: place.where(choices[name] == CORRECT) for name in ("label", "prediction")}
    return choices.assign(**named).groupby(keys, sort=False)[list(named)].first().reset_index()
