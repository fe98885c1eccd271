"""Commands that train models and use them."""

import json
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter
from pydantic.fields import FieldInfo

from relgrid.settings.gathering import gather_settings
from relgrid.settings.training import (
    BackboneSettings,
    DataSettings,
    GridAxes,
    GridSettings,
    LoopSettings,
    ModelSettings,
    PredictSettings,
    ProcessSettings,
    TrainSettings,
)
from relgrid_cli.flags import Json, Main, flag, flags_by
from relgrid_flows.signatures import takes_settings
lazy from relgrid.training.grid.cells import grid_settings
lazy from relgrid.training.grid.run import run_grid
lazy from relgrid.training.prediction.agreement import consistency, consistency_text
lazy from relgrid.training.prediction.predict import leading_runs, prediction_lines, run_prediction
lazy from relgrid.training.run.resolve import resolve_training
lazy from relgrid.training.run.train import run_training

_NOT_FOR_GRIDS = ("variants", "bundle", "model", "seed")
_flag = flags_by(
    Grid=GridAxes,
    Model=ModelSettings,
    Backbone=BackboneSettings,
    Data=DataSettings,
    Loop=LoopSettings,
    Machine=ProcessSettings,
)


def _grid_flag(name: str, field: FieldInfo) -> Any:
    """Return a grid's flag for a setting.

    Lists of numbers are typed with commas, and variants come from a file alone.
    """
    if name in ("fractions", "seeds"):
        field = FieldInfo(annotation=list[str], description=field.description)
    return Annotated[_flag(name, field), Parameter(show=name not in _NOT_FOR_GRIDS)]


@takes_settings(TrainSettings, _flag)
def train(bundle: Annotated[str, Main], /, **settings: Any) -> None:
    """
    Args:
        bundle: The bundle's folder.
    """
    chosen = gather_settings(TrainSettings, settings | {"bundle": bundle})
    print(run_training(resolve_training(chosen)))


@takes_settings(PredictSettings, flag)
def predict(
    run: Annotated[str, Main],
    /,
    *inputs: Annotated[str, Main],
    as_json: Json = False,
    **settings: Any,
) -> None:
    """
    Args:
        run: The run's folder. More runs may follow it, and are then averaged.
        inputs: Data files, data set folders, SPLIT=PATH, or a bundle.
        as_json: Print the predictions as JSON.
    """
    count = leading_runs(arguments := [run, *inputs])
    chosen = gather_settings(PredictSettings, settings | {"inputs": arguments[count:]})
    predictions = run_prediction(arguments[:count], chosen)
    if as_json:
        print(json.dumps(predictions.to_pylist(), indent=1))
        return
    for line in prediction_lines(predictions, pairs=not chosen.out):
        print(line)
    if chosen.out:
        print(f"Predictions: {chosen.out}")


@takes_settings(GridSettings, _grid_flag)
def grid(source: Annotated[str, Main], /, **settings: Any) -> None:
    """
    Args:
        source: A bundle's folder, or a .toml file of these settings.
    """
    chosen = grid_settings(source, settings)
    print(run_grid(chosen))


def compare(
    first: Annotated[Path, Main],
    second: Annotated[Path, Main],
    /,
    *,
    first_language: Annotated[str | None, Main] = None,
    as_json: Json = False,
) -> None:
    """
    Args:
        first_language: Take the first run's answers in this language, whichever the second's is.
        as_json: Print the agreement and the matrices as JSON.
    """
    results = consistency(first, second, first_language)
    print(json.dumps(results, indent=1) if as_json else consistency_text(results))
