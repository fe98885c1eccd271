"""The flow `build-kg`: the steps of `relgrid build`, each shard a task."""

from typing import Any

from prefect import flow, get_client
from prefect.runtime import deployment, flow_run
from prefect.states import State

from relgrid.building.order import run_build
from relgrid.building.resolve import resolve_build
from relgrid.building.summary import Summary
from relgrid.errors import RelgridError
from relgrid.settings.files import names_config
from relgrid.settings.gathering import gather_settings
from relgrid.settings.serving import BuildFlowSettings
from relgrid.settings.training import TrainSettings
from relgrid_flows.client import TAG
from relgrid_flows.credentials import conceal
from relgrid_flows.signatures import flow_parameter, takes_settings
from relgrid_flows.tasks import TaskRunner, conclude
from relgrid_flows.train_flow import train_model


@flow(name="build-kg", persist_result=False)
@takes_settings(BuildFlowSettings, flow_parameter)
def build_kg(**settings: Any) -> State[Any]:
    """Link and encode pairs into a bundle. The parameters are the flags of `relgrid build`."""
    if deployment.id and TAG not in flow_run.tags and names_config(settings.get("inputs")):
        settings = _without_defaults(settings)

    return conclude(_build, settings, "build-summary")


def _build(given: dict[str, Any]) -> Summary:
    chosen = gather_settings(BuildFlowSettings, given)
    handed = {"bundle": chosen.out, "out": chosen.train, "cache": chosen.cache}
    training = gather_settings(TrainSettings, chosen.training | handed).model_dump(
        exclude_unset=True
    )
    summary = run_build(resolve_build(chosen), TaskRunner())
    if chosen.train and (state := train_model(**conceal(training), return_state=True)).is_failed():
        raise RelgridError(f"{summary}\nThe bundle is whole, but training failed: {state.message}")
    return summary


def _without_defaults(settings: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that differ from the deployment's defaults.

    A .toml file is a whole build. The deployment's `out` would send it over another bundle.
    """
    with get_client(sync_client=True) as client:
        defaults = client.read_deployment(deployment.id).parameters
    return {name: value for name, value in settings.items() if value != defaults.get(name)}
