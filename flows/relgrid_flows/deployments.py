"""The deployments that `relgrid up` serves, with CONFIG's defaults and schedule."""

import asyncio
from pathlib import Path
from typing import Any

from prefect.client.schemas.schedules import CronSchedule
from prefect.runner import Runner
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType

from relgrid.config import only, validate
from relgrid.errors import RelgridError
from relgrid.settings import BuildFlowSettings, ServeSettings
from relgrid.training.settings import TrainSettings
from relgrid_flows.build_flow import build_kg
from relgrid_flows.client import reaching
from relgrid_flows.refresh_flow import refresh_cache
from relgrid_flows.train_flow import train_model
from relgrid_flows.translate_flow import translate


def serve(api: str, config: Path | None, values: dict[str, Any]) -> None:
    schedule = _schedule(values)
    served: list[tuple[Any, dict[str, Any], Schedule | None]] = [
        (build_kg, only(BuildFlowSettings, values), None),
        (refresh_cache, {"config": str(config)} if config else {}, schedule),
        (train_model, training_defaults(values), None),
        (translate, {"cache": values["cache"]} if "cache" in values else {}, None),
    ]
    runner = Runner(name="relgrid", query_seconds=1, prefetch_seconds=1)
    with reaching(api):
        for flow, defaults, when in served:
            runner.add_flow(
                flow,
                name=flow.name,
                parameters=defaults,
                schedule=when,
                paused=False,
                entrypoint_type=EntrypointType.MODULE_PATH,
            )
    timing = f"{schedule.cron} ({schedule.timezone})" if schedule else "none"
    print(
        f"Serving {', '.join(flow.name for flow, *_ in served)}. Refresh schedule: {timing}.\n"
        f"The UI is at {api.removesuffix('/api')}. Stop with Ctrl-C. In another terminal:\n"
        "  relgrid run build-kg\n"
        f"  PREFECT_API_URL={api} prefect deployment run build-kg/build-kg",
        flush=True,
    )
    asyncio.run(runner.start())


def training_defaults(values: dict[str, Any]) -> dict[str, Any]:
    """CONFIG's table `training`, on the bundle that CONFIG builds."""
    inherited = {"bundle": values.get("out"), "cache": values.get("cache")}
    given = {name: value for name, value in inherited.items() if value} | values.get("training", {})
    return validate(TrainSettings, given, "[training]: ").model_dump(exclude_unset=True)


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
    return Cron(settings.schedule, timezone=settings.timezone, slug="refresh")
