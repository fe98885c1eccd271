"""The flow `build-kg`: the steps of `relgrid build`, each shard a task."""

from typing import Any

from prefect import flow, get_client
from prefect.runtime import deployment
from prefect.states import Completed, Failed, State

from relgrid.building.order import run_build
from relgrid.errors import RelgridError
from relgrid.settings import BuildSettings, names_config, resolve
from relgrid_flows.signatures import flow_parameter, takes_settings
from relgrid_flows.tasks import TaskRunner, publish


@flow(name="build-kg", persist_result=False)
@takes_settings(BuildSettings, flow_parameter)
def build_kg(**settings: Any) -> State[Any]:
    """Link and encode pairs into a bundle. The parameters are the flags of `relgrid build`."""
    if deployment.id and names_config(settings.get("inputs")):
        settings = _without_defaults(settings)
    try:
        summary = run_build(resolve(BuildSettings, settings), TaskRunner())
    except RelgridError as error:
        return Failed(message=str(error))
    publish(str(summary), "build-summary")
    return Completed(message=str(summary), data=str(summary.out))


def _without_defaults(settings: dict[str, Any]) -> dict[str, Any]:
    """A .toml file is a whole build. The deployment's `out` would send it over another bundle."""
    with get_client(sync_client=True) as client:
        defaults = client.read_deployment(deployment.id).parameters
    return {name: value for name, value in settings.items() if value != defaults.get(name)}
