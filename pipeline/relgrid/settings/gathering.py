"""The settings that a user asks for: flags or keywords, over TOML files, over a preset."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from relgrid.settings.base import (
    Settings,
    as_texts,
)
from relgrid.settings.files import names_config, read_config
from relgrid.settings.validation import only, validate

PAPER = {
    "method": "paper",
    "vector_text": "phrase",
    "encoder": "sentence-transformers/all-mpnet-base-v2",
    "top_rows": 4,
}


def gather_settings[S: Settings](kind: type[S], given: Mapping[str, Any]) -> S:
    """Return settings from what was given, over any .toml among the inputs, over the preset."""
    values = {name: value for name, value in given.items() if value is not None}
    if "inputs" in values:
        inputs: list[str] = []
        from_files: dict[str, Any] = {}
        for item in as_texts(values["inputs"]):
            if names_config(item):
                from_files |= only(kind, read_config(Path(item)))
                inputs += from_files.pop("inputs", [])
            else:
                inputs.append(item)
        values = from_files | values | {"inputs": inputs}
    if values.get("preset") == "paper":
        values = only(kind, PAPER) | values
    return validate(kind, values)
