"""TOML files of settings."""

import tomllib
from pathlib import Path
from typing import Any

from relgrid.errors import RelgridError
from relgrid.settings.base import (
    Settings,
    as_texts,
)
from relgrid.settings.paths import anchor_paths
from relgrid.settings.serving import BuildFlowSettings, ServeSettings
from relgrid.settings.validation import validate

DEFAULT = Path("relgrid.toml")


class _BuildFile(ServeSettings, BuildFlowSettings):
    pass


def names_config(inputs: Any) -> bool:
    return any(str(item).lower().endswith(".toml") for item in as_texts(inputs))


def read_config(path: Path) -> dict[str, Any]:
    """Return what a build's TOML file sets, with its paths made absolute."""
    return read_settings(_BuildFile, path)


def read_settings(kind: type[Settings], path: Path) -> dict[str, Any]:
    try:
        document = tomllib.loads(path.expanduser().read_text("utf-8-sig"))
    except OSError as error:
        raise RelgridError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise RelgridError(f"{path} is not valid UTF-8 TOML: {error}.") from None
    values = anchor_paths(kind, document, path.expanduser().absolute().parent)
    return validate(kind, values, f"{path}: ").model_dump(exclude_unset=True)


def find_config(given: str | Path | None) -> Path | None:
    return Path(given or DEFAULT).expanduser().absolute() if given or DEFAULT.exists() else None
