"""The flow `refresh-cache`: `relgrid refresh`, for a schedule."""

from typing import Any

from prefect import flow
from prefect.states import Completed, Failed, State

from relgrid.building.refresh import run_refresh
from relgrid.errors import RelgridError
from relgrid.settings import RefreshSettings, resolve
from relgrid_flows.signatures import flow_parameter, takes_settings
from relgrid_flows.tasks import TaskRunner, publish


@flow(name="refresh-cache", persist_result=False)
@takes_settings(RefreshSettings, flow_parameter)
def refresh_cache(**settings: Any) -> State[Any]:
    """Check the sources and inputs of a configuration's builds, and rebuild those affected."""
    try:
        report = run_refresh(resolve(RefreshSettings, settings), TaskRunner)
    except RelgridError as error:
        return Failed(message=str(error))
    publish(report.text, "refresh-summary")
    return (Failed if report.failed else Completed)(message=report.text)
