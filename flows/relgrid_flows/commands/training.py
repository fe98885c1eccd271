"""Commands that train models and use them."""

from typing import Annotated, Any

from cyclopts import Group, Parameter
from pydantic.fields import FieldInfo

from relgrid.settings import Settings, resolve
from relgrid.training import settings as kinds
from relgrid_flows.commands import TRAINING, Main, app, flag
from relgrid_flows.signatures import takes_settings

_GROUPS: dict[type[Settings], Group] = {
    kinds.ModelSettings: Group.create_ordered("Model"),
    kinds.BackboneSettings: Group.create_ordered("Backbone"),
    kinds.DataSettings: Group.create_ordered("Data"),
    kinds.LoopSettings: Group.create_ordered("Loop"),
    kinds.ProcessSettings: Group.create_ordered("Machine"),
}


def _flag(name: str, field: FieldInfo) -> Any:
    group = next((group for kind, group in _GROUPS.items() if name in kind.model_fields), None)
    return Annotated[flag(name, field), Parameter(group=group) if group else Main]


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
