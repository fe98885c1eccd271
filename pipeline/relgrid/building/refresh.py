"""Bring the builds that a configuration names up to date with their sources and inputs."""

from collections.abc import Callable

from relgrid.building.order import run_build
from relgrid.building.resolve import resolve_build
from relgrid.errors import RelgridError
from relgrid.runtime.remote import place_name, place_of
from relgrid.runtime.runner import Runner
from relgrid.settings.build import BuildSettings
from relgrid.settings.files import DEFAULT, find_config, names_config, read_config
from relgrid.settings.gathering import gather_settings
from relgrid.settings.serving import RefreshSettings


def run_refresh(asked: RefreshSettings, runner: Callable[[], Runner]) -> str:
    """Refresh each build, and return the summaries.

    One build's failure leaves its bundle as it was, and does not hold up the others.
    """
    parts, failed = [], False
    built: dict[str, str] = {}
    for file in _build_files(asked.config):
        try:
            given = {"inputs": [file], "refresh": True, "cache": asked.cache}
            if not (settings := gather_settings(BuildSettings, given)).out:
                raise RelgridError("It does not say where its bundle goes. Give it an `out`.")
            if (other := built.setdefault(out := place_name(place_of(settings.out)), file)) != file:
                raise RelgridError(f"It and {other} both build {out}. Change one `out`.")
            summary = run_build(resolve_build(settings), runner())
            parts.append(f"Unchanged: {summary.out}" if summary.unchanged else str(summary))
        except RelgridError as error:
            parts.append(f"Failed, and left as it was: the build of {file}\n{error}")
            failed = True
    if failed:
        raise RelgridError("\n\n".join(parts))
    return "\n\n".join(parts)


def _build_files(config: str | None) -> list[str]:
    """Return the file itself, if it has inputs, and those under `builds`."""
    if not (path := find_config(config)):
        raise RelgridError(f"There is no {DEFAULT} here. Name the .toml file of your builds.")
    values = read_config(path)
    files = ([str(path)] if values.get("inputs") else []) + values.get("builds", [])
    if not (files and all(map(names_config, files))):
        raise RelgridError(
            f"{path} names no build, or a wrong one. Give it `inputs` and `out`, or list .toml "
            "files under `builds`."
        )
    return files
