"""`relgrid run`: start a served deployment by its short name."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import UUID

from relgrid.errors import RelgridError
from relgrid.research.translation.settings import TranslateSettings
from relgrid.runtime.network import without_credentials
from relgrid.settings.base import Settings
from relgrid.settings.files import names_config
from relgrid.settings.paths import anchor_paths
from relgrid.settings.serving import BuildFlowSettings, RefreshSettings
from relgrid.settings.training import TrainSettings
from relgrid.settings.validation import validate
from relgrid_flows.address import announced

TAG = "relgrid run"
"""Marks a run whose parameters have none of the deployment's defaults that do not apply."""
RUNNER_SECONDS = 15
"""relgrid's runner asks for work every second, and Prefect's own every ten."""
_PARAMETERS: dict[str, type[Settings]] = {
    "build-kg": BuildFlowSettings,
    "refresh-cache": RefreshSettings,
    "train-model": TrainSettings,
    "translate": TranslateSettings,
}


def run_deployment(name: str, assignments: Sequence[str], wait: bool) -> str:
    parameters = _parameters(name.partition("/")[0], assignments)
    if "PREFECT_API_URL" not in os.environ and (api := announced()):
        os.environ["PREFECT_API_URL"] = api

    from prefect import get_client
    from prefect.exceptions import ObjectNotFound
    from prefect.settings import get_current_settings
    from prefect.states import Cancelling

    from relgrid_flows.credentials import conceal

    if not (api := get_current_settings().api.url):
        raise RelgridError(
            "No Prefect server is running. Start one with `relgrid up`, or set PREFECT_API_URL."
        )
    with reaching(api), get_client(sync_client=True) as client:
        try:
            deployment = client.read_deployment_by_name(name if "/" in name else f"{name}/{name}")
        except ObjectNotFound:
            served = ", ".join(found.name for found in client.read_deployments()) or "none"
            raise RelgridError(
                f"There is no deployment {name!r}. `relgrid up` serves: {served}."
            ) from None
        if names_config(parameters.get("inputs")):
            parameters = dict.fromkeys(deployment.parameters) | parameters
        run = client.create_flow_run_from_deployment(
            deployment.id, parameters=conceal(parameters), tags=[TAG]
        )
        try:
            state = _follow(client, run.id, deployment.id, wait)
        except KeyboardInterrupt:
            client.set_flow_run_state(run.id, Cancelling())
            raise RelgridError(f"The run {run.name} is cancelled.") from None
        if not wait:
            return f"Started the run {run.name} ({run.id})."
    if not state.is_completed():
        raise RelgridError(f"The run {run.name} ended as {state.name}: {state.message}")
    return state.message or f"The run {run.name} completed."


def _follow(client: Any, run: UUID, deployment: UUID, to_end: bool) -> Any:
    """Return the run's final state or, without `to_end`, its state once a runner shows itself."""
    from prefect.states import Cancelled

    polled = client.read_deployment(deployment).last_polled
    deadline = time.monotonic() + RUNNER_SECONDS
    while not (state := client.read_flow_run(run).state).is_final():
        # A busy runner leaves the run waiting, but goes on asking for work.
        latest = client.read_deployment(deployment).last_polled if state.is_scheduled() else None
        if not state.is_scheduled() or latest != polled:
            if not to_end:
                break
            polled, deadline = latest, time.monotonic() + RUNNER_SECONDS
        elif time.monotonic() > deadline:
            client.set_flow_run_state(run, Cancelled(message="No runner took it."))
            raise RelgridError(
                "No runner serves this deployment, so the run is cancelled. Start one with "
                "`relgrid up`, adding `--api URL` if the server runs apart."
            )
        time.sleep(0.3)
    return state


@contextmanager
def reaching(api: str) -> Iterator[None]:
    """Turn the Prefect client's network errors into one message."""
    import httpx

    try:
        yield
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        remedy = (
            "Set PREFECT_API_AUTH_STRING=user:password."
            if status == 401
            else error.response.text[:300]
        )
        raise RelgridError(
            f"The Prefect server at {without_credentials(api)} answered {status}. {remedy}"
        ) from None
    except httpx.TransportError:
        raise RelgridError(
            f"No Prefect server answers at {without_credentials(api)}. Start one with `relgrid up`."
        ) from None


def _parameters(flow: str, assignments: Sequence[str]) -> dict[str, Any]:
    """Return the checked parameters, with relative paths from this folder and not the server's."""
    given = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise RelgridError(f"The parameter {assignment!r} has no value. Write -p NAME=VALUE.")
        try:
            value = json.loads(text) if text[:1] in '[{"' else text
        except ValueError:
            value = text
        given[name.replace("-", "_")] = value
    if flow not in _PARAMETERS:
        return given
    checked = validate(_PARAMETERS[flow], given).model_dump(exclude_unset=True)
    return anchor_paths(_PARAMETERS[flow], checked, Path.cwd())
