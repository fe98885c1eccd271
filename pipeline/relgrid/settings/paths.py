"""Locations in settings: URLs, SPLIT=PATH, and paths relative to a file of settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from relgrid.settings.base import (
    Location,
    Nested,
    Settings,
)
from relgrid.settings.locations import is_address

MODEL_MARKERS = ("config.json", "modules.json")
_KEYWORDS = ("none", "official", "builtin", "api")


def anchor_paths(kind: type[Settings], values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Return the settings, spelled as in Python, with each relative path taken from `folder`."""

    def anchor(mark: Any, value: Any) -> Any:
        if isinstance(value, list):
            return [anchor(mark, item) for item in value]
        if isinstance(mark, Nested) and isinstance(value, dict):
            if mark.by_name:
                return {name: anchor(Nested(mark.kind), table) for name, table in value.items()}
            return anchor_paths(mark.kind, value, folder)
        if not isinstance(mark, Location) or type(value) not in (str, int) or value == "":
            return value
        if mark is not Location.MODEL:
            return _anchor(str(value), folder, mark is Location.INPUT)
        return str(folder / str(value)) if is_model_folder(folder / str(value)) else value

    marks = {
        name: mark
        for name, field in kind.model_fields.items()
        for mark in field.metadata
        if isinstance(mark, Location | Nested)
    }
    named = {name.lower().replace("-", "_"): value for name, value in values.items()}
    return {name: anchor(marks.get(name), value) for name, value in named.items()}


def is_model_folder(folder: Path) -> bool:
    return any((folder / marker).is_file() for marker in MODEL_MARKERS)


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def split_input(item: str, folder: Path = Path()) -> tuple[str | None, Path]:
    """Return an input's split and path: `dev=a.csv` -> ("dev", a.csv).

    An existing path stays whole.
    """
    name, equals, rest = item.partition("=")
    if not (equals and name) or "/" in name or (folder / item).exists():
        return None, folder / Path(item).expanduser()
    return name, folder / Path(rest).expanduser()


def _anchor(location: str, folder: Path, may_name_split: bool) -> str:
    if location.lower() in _KEYWORDS or is_address(location):
        return location
    if may_name_split and is_address(location.partition("=")[2]):
        return location
    if not may_name_split:
        return str(folder / Path(location).expanduser())
    name, path = split_input(location, folder)
    return f"{name}={path}" if name else str(path)
