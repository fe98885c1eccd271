"""The deployments that `relgrid up` serves, with CONFIG's defaults and schedule."""

import asyncio
import threading
import time
from pathlib import Path
from typing import Any

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType

from relgrid.errors import RelgridError
from relgrid.settings.serving import BuildFlowSettings, ServeSettings
from relgrid.settings.training import TrainSettings
from relgrid.settings.validation import only, validate
from relgrid_flows.build_flow import build_kg
from relgrid_flows.client import reaching
from relgrid_flows.credentials import conceal
from relgrid_flows.recovery import close_dead_runs, drop_missed_runs, keep_closing_dead_runs
from relgrid_flows.refresh_flow import refresh_cache
from relgrid_flows.train_flow import train_model
from relgrid_flows.translate_flow import translate

STOP_SECONDS = 20
_SLUG = "refresh"


def serve(api: str, config: Path | None, values: dict[str, Any]) -> None:
    schedule = _schedule(values)
    served: list[tuple[Any, dict[str, Any], Schedule | None]] = [
        (build_kg, only(BuildFlowSettings, values), None),
        (refresh_cache, {"config": str(config)} if config else {}, schedule),
        (train_model, training_defaults(values), None),
        (translate, {"cache": values["cache"]} if "cache" in values else {}, None),
    ]
    runner = Runner(name="relgrid", query_seconds=1, prefetch_seconds=1)
    with reaching(api), get_client(sync_client=True) as client:
        _retire_schedule(client, is_wanted=schedule is not None)
        deployments: list[Any] = [
            runner.add_flow(
                flow,
                name=flow.name,
                parameters=conceal(defaults),
                schedule=when,
                paused=False,
                entrypoint_type=EntrypointType.MODULE_PATH,
            )
            for flow, defaults, when in served
        ]
        close_dead_runs(client, deployments)
    threading.Thread(target=keep_closing_dead_runs, args=[deployments], daemon=True).start()
    timing = f"{schedule.cron} ({schedule.timezone})" if schedule else "none"
    notice = (
        f"Serving {', '.join(flow.name for flow, *_ in served)}. Refresh schedule: {timing}.\n"
        f"The UI is at {api.removesuffix('/api')}. Stop with Ctrl-C. In another terminal:\n"
        "  relgrid run build-kg\n"
        f"  PREFECT_API_URL={api} prefect deployment run build-kg/build-kg"
    )
    _run_until_stopped(runner, notice)


def _run_until_stopped(runner: Runner, notice: str) -> None:
    """Run it in a thread that can be left behind: stopped as a run starts, it may never return."""
    thread = threading.Thread(target=asyncio.run, args=[runner.start()], daemon=True)
    thread.start()
    try:
        _await_start(runner, thread)
        if runner.started:
            print(notice, flush=True)
        while thread.is_alive():
            time.sleep(0.2)
    except KeyboardInterrupt:
        _await_start(runner, thread)
        if runner.started:
            runner.execute_in_background(runner.astop)
            thread.join(STOP_SECONDS)
        return
    raise RelgridError("Prefect's runner ended. Its messages are above.")


def _await_start(runner: Runner, thread: threading.Thread) -> None:
    while thread.is_alive() and not runner.started:
        time.sleep(0.05)


def training_defaults(values: dict[str, Any]) -> dict[str, Any]:
    """Return CONFIG's table `training`, on the bundle that CONFIG builds."""
    inherited = {"bundle": values.get("out"), "cache": values.get("cache")}
    given = {name: value for name, value in inherited.items() if value} | values.get("training", {})
    return validate(TrainSettings, given, "[training]: ").model_dump(exclude_unset=True)


def _retire_schedule(client: SyncPrefectClient, is_wanted: bool) -> None:
    """Undo what an earlier runner's schedule left. Serving without one would keep the old one."""
    try:
        earlier = client.read_deployment_by_name(f"{refresh_cache.name}/{refresh_cache.name}")
    except ObjectNotFound:
        return
    for schedule in earlier.schedules:
        if schedule.slug == _SLUG and not is_wanted:
            client.delete_deployment_schedule(earlier.id, schedule.id)
    drop_missed_runs(client, earlier.id, keep_latest=is_wanted)


def _schedule(values: dict[str, Any]) -> Schedule | None:
    settings = ServeSettings(**only(ServeSettings, values))
    if settings.schedule.lower() == "none" or not (values.get("inputs") or settings.builds):
        return None
    try:
        CronSchedule(cron=settings.schedule, timezone=settings.timezone)
    except ValueError:
        raise RelgridError(
            f"The schedule {settings.schedule!r} in the time zone {settings.timezone!r} is not "
            'valid. Write, for instance, schedule = "0 3 * * 1" and timezone = "Europe/Paris".'
        ) from None
    return Cron(settings.schedule, timezone=settings.timezone, slug=_SLUG)
