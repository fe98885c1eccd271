"""Bring the builds that a configuration names up to date with their sources and inputs."""

from collections.abc import Callable
from dataclasses import dataclass

from relgrid.building.order import run_build
from relgrid.building.runner import Runner
from relgrid.config import configured_builds
from relgrid.errors import RelgridError
from relgrid.settings import RefreshSettings


@dataclass(frozen=True)
class Report:
    text: str
    failed: bool


def run_refresh(asked: RefreshSettings, runner: Callable[[], Runner]) -> Report:
    """One build's failure leaves its bundle as it was, and does not hold up the others."""
    parts, failed = [], False
    for settings in configured_builds(asked.config, {"refresh": True, "cache": asked.cache}):
        try:
            summary = run_build(settings, runner())
            parts.append(f"Unchanged: {summary.out}" if summary.unchanged else str(summary))
        except RelgridError as error:
            parts.append(f"Failed, and left as it was: {settings.out}\n{error}")
            failed = True
    return Report("\n\n".join(parts), failed)
