"""Commands that train models and use them."""

import json
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter
from pydantic.fields import FieldInfo

from relgrid.config import resolve
from relgrid.settings import Settings
from relgrid.training import settings as kinds
from relgrid_flows.commands import TRAINING, Main, app, flag
from relgrid_flows.signatures import takes_settings

_GROUPS: dict[type[Settings], Group] = {
    kinds.GridAxes: Group.create_ordered("Grid"),
    kinds.ModelSettings: Group.create_ordered("Model"),
    kinds.BackboneSettings: Group.create_ordered("Backbone"),
    kinds.DataSettings: Group.create_ordered("Data"),
    kinds.LoopSettings: Group.create_ordered("Loop"),
    kinds.ProcessSettings: Group.create_ordered("Machine"),
}
_NOT_FOR_GRIDS = ("variants", "bundle", "model", "seed")


def _flag(name: str, field: FieldInfo) -> Any:
    group = next((group for kind, group in _GROUPS.items() if name in kind.model_fields), None)
    return Annotated[flag(name, field), Parameter(group=group) if group else Main]


def _grid_flag(name: str, field: FieldInfo) -> Any:
    """Lists of numbers are typed with commas, and variants come from a file alone."""
    if name in ("fractions", "seeds"):
        field = FieldInfo(annotation=list[str], description=field.description)
    return Annotated[_flag(name, field), Parameter(show=name not in _NOT_FOR_GRIDS)]


@app.command(group=TRAINING)
@takes_settings(kinds.TrainSettings, _flag)
def train(bundle: Annotated[str, Main], /, **settings: Any) -> None:
    """Train a model on a bundle. The same command resumes a run that was stopped.

    Args:
        bundle: The bundle's folder.
    """
    chosen = resolve(kinds.TrainSettings, settings | {"bundle": bundle})
    from relgrid.training.run import run_training

    print(run_training(chosen))


@app.command(group=TRAINING)
@takes_settings(kinds.PredictSettings, flag)
def predict(
    run: Annotated[str, Main],
    /,
    *inputs: Annotated[str, Main],
    as_json: Annotated[bool, Main, Parameter(name="--json")] = False,
    **settings: Any,
) -> None:
    """Link and label new pairs as a run did, and list the links that it weighed most.

    Args:
        run: The run's folder.
        inputs: Data files, data set folders, SPLIT=PATH, or a bundle.
        as_json: Print the predictions as JSON.
    """
    chosen = resolve(kinds.PredictSettings, settings | {"inputs": inputs})
    from relgrid.training.predict import prediction_lines, run_prediction

    predictions = run_prediction(run, chosen)
    if as_json:
        print(json.dumps(predictions.to_pylist(), indent=1))
        return
    for line in prediction_lines(predictions, pairs=not chosen.out):
        print(line)
    if chosen.out:
        print(f"Predictions: {chosen.out}")


@app.command(group=TRAINING)
@takes_settings(kinds.GridSettings, _grid_flag)
def grid(source: Annotated[str, Main], /, **settings: Any) -> None:
    """Train and compare models, backbones, fractions and seeds. The same command resumes it.

    Args:
        source: A bundle's folder, or a .toml file of these settings.
    """
    from relgrid.training.grid.cells import grid_settings

    chosen = grid_settings(source, settings)
    from relgrid.training.grid.run import run_grid

    print(run_grid(chosen))


@app.command(group=TRAINING)
def compare(
    first: Path,
    second: Path,
    /,
    *,
    first_language: str | None = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> None:
    """Show how often two runs give the same answers, for each split and language.

    Args:
        first_language: Take the first run's answers in this language, whichever the second's is.
        as_json: Print the agreement and the matrices as JSON.
    """
    from relgrid.training.answers import consistency, consistency_text

    results = consistency(first, second, first_language)
    print(json.dumps(results, indent=1) if as_json else consistency_text(results))
