"""Clear up after a runner that was killed, or was away: dead runs and missed refreshes."""

import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

import httpx
import psutil
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.sorting import FlowRunSort
from prefect.events.filters import EventFilter
from prefect.states import Crashed, State

SILENCE = timedelta(minutes=10)
"""A live run sends a heartbeat every three minutes."""
CHECK_SECONDS = 120


def process_name(pid: int | None = None) -> str:
    """Return a name that no other process has had: its host, id and time of start."""
    process = psutil.Process(pid)
    started = process.create_time() - psutil.boot_time()  # Setting the clock does not change this.
    return f"{socket.gethostname()}:{process.pid}:{started:.1f}"


def close_dead_runs(client: SyncPrefectClient, deployments: Sequence[UUID]) -> None:
    for run in _runs(client, deployments, ["PENDING", "RUNNING", "CANCELLING"]):
        if _is_dead(client, run):
            state: State[None] = Crashed(
                message="Its process was killed. Run it again, which resumes the work."
            )
            client.set_flow_run_state(run.id, state, force=True)


def keep_closing_dead_runs(deployments: Sequence[UUID]) -> None:
    """Run for ever. A run of another host shows that it is dead only by a long silence."""
    while True:
        time.sleep(CHECK_SECONDS)
        with suppress(httpx.HTTPError), get_client(sync_client=True) as client:
            close_dead_runs(client, deployments)


def drop_missed_runs(client: SyncPrefectClient, deployment: UUID, keep_latest: bool) -> None:
    """Delete the scheduled runs whose time has passed. One refresh does the work of them all."""
    past = {"expected_start_time": {"before_": datetime.now(UTC)}}
    missed = [run for run in _runs(client, [deployment], ["SCHEDULED"], past) if run.auto_scheduled]
    for run in missed[:-1] if keep_latest else missed:
        client.delete_flow_run(run.id)


def _is_dead(client: SyncPrefectClient, run: FlowRun) -> bool:
    name = run.infrastructure_pid or ""
    if name.count(":") == 2 and name.startswith(f"{socket.gethostname()}:"):
        try:
            process = psutil.Process(int(name.split(":")[1]))
            return process.status() == psutil.STATUS_ZOMBIE or process_name(process.pid) != name
        except psutil.NoSuchProcess:
            return True
    since = datetime.now(UTC) - SILENCE
    recent = {"occurred": {"since": since}, "resource": {"id": [f"prefect.flow-run.{run.id}"]}}
    is_old = run.state is not None and run.state.timestamp < since
    return is_old and not client.read_events(EventFilter.model_validate(recent), 1).events


def _runs(
    client: SyncPrefectClient,
    deployments: Sequence[UUID],
    states: list[str],
    conditions: dict[str, Any] | None = None,
) -> list[FlowRun]:
    """Return the deployments' runs in these states, the earliest first."""
    wanted = FlowRunFilter.model_validate(
        {"deployment_id": {"any_": deployments}, "state": {"type": {"any_": states}}}
        | (conditions or {})
    )
    runs: list[FlowRun] = []
    while page := client.read_flow_runs(
        flow_run_filter=wanted, sort=FlowRunSort.EXPECTED_START_TIME_ASC, offset=len(runs)
    ):
        runs += page
    return runs
