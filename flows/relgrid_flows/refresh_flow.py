"""The flow `refresh-cache`: `relgrid refresh`, for a schedule."""

from typing import Any

from prefect import flow
from prefect.states import State

from relgrid.building.refresh import run_refresh
from relgrid.settings.gathering import gather_settings
from relgrid.settings.serving import RefreshSettings
from relgrid_flows.signatures import flow_parameter, takes_settings
from relgrid_flows.tasks import TaskRunner, conclude


@flow(name="refresh-cache", persist_result=False)
@takes_settings(RefreshSettings, flow_parameter)
def refresh_cache(**settings: Any) -> State[Any]:
    """Check the sources and inputs of a configuration's builds, and rebuild those affected."""
    return conclude(
        lambda given: run_refresh(gather_settings(RefreshSettings, given), TaskRunner),
        settings,
        "refresh-summary",
    )
