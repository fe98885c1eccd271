"""CONFIG, the file that `relgrid up` and `relgrid refresh` take: a build, and what is around it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from relgrid.errors import RelgridError
from relgrid.settings import BuildSettings, names_config, read_config, resolve

DEFAULT = Path("relgrid.toml")


def find_config(given: str | Path | None) -> Path | None:
    return Path(given or DEFAULT).expanduser().absolute() if given or DEFAULT.exists() else None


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
