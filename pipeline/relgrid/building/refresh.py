"""Bring the builds that a configuration names up to date with their sources and inputs."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from relgrid.building.order import run_build
from relgrid.building.runner import Runner
from relgrid.config import DEFAULT, find_config, names_config, read_config, resolve
from relgrid.errors import RelgridError
from relgrid.settings import BuildSettings, RefreshSettings


def configured_builds(given: str | None, overrides: Mapping[str, Any]) -> list[BuildSettings]:
    """The file's own build, if it has inputs, and those of the files under `builds`."""
    if not (path := find_config(given)):
        raise RelgridError(f"There is no {DEFAULT} here. Name the .toml file of your builds.")
    values = read_config(path)
    files = [str(path)] * bool(values.get("inputs")) + values.get("builds", [])
    if not files:
        raise RelgridError(f"{path} names no build. Give it `inputs` and `out`, or `builds`.")
    outs: dict[Path, str] = {}
    builds = []
    for file in files:
        if not names_config(file):
            raise RelgridError(f"{path}: `builds` lists .toml files, and {file} is none.")
        builds.append(settings := resolve(BuildSettings, {"inputs": [file], **overrides}))
        if not settings.out:
            raise RelgridError(f"{file} does not say where its bundle goes. Give it an `out`.")
        if (out := Path(settings.out).resolve()) in outs:
            raise RelgridError(f"{outs[out]} and {file} both build {out}. Change one `out`.")
        outs[out] = file
    return builds


def run_refresh(asked: RefreshSettings, runner: Callable[[], Runner]) -> str:
    """One build's failure leaves its bundle as it was, and does not hold up the others."""
    parts, failed = [], False
    for settings in configured_builds(asked.config, {"refresh": True, "cache": asked.cache}):
        try:
            summary = run_build(settings, runner())
            parts.append(f"Unchanged: {summary.out}" if summary.unchanged else str(summary))
        except RelgridError as error:
            parts.append(f"Failed, and left as it was: {settings.out}\n{error}")
            failed = True
    if failed:
        raise RelgridError("\n\n".join(parts))
    return "\n\n".join(parts)
