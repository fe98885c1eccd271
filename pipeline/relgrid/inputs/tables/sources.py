"""Tables from JSON objects and HTML infoboxes, given in the premise's cell or named by it."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from relgrid.inputs.formats.json_limits import parse_json
from relgrid.inputs.formats.layout import cell_text
from relgrid.inputs.tables.html import read_html
from relgrid.inputs.tables.table import Block, Table, tidy

MAX_MARKUP = 5_000_000
"""Characters of one table's JSON or HTML."""
_FILE_NAME = re.compile(r"[^\s:]{1,1000}\.(json|html?)", re.I)
_JSON_START = re.compile(r'\s*\{\s*"[^"]*"\s*:')
_SUFFIXES = (".json", ".html", ".htm")


def inline_table(value: Any) -> list[Block] | None:
    """Return the tables that a cell holds, with any prose around them, or None for plain text."""
    if isinstance(value, Mapping):
        return _from_object(value)
    if not isinstance(value, str):
        return None
    if _JSON_START.match(value):
        try:
            return _parse(value, is_json=True)
        except json.JSONDecodeError as error:
            raise ValueError(
                f"the premise is broken JSON ({error}). Mend it, or pass --tables none."
            ) from None
    if "<" in value and all(re.search(tag, value, re.I) for tag in (r"<table\b", r"<t[dh]\b")):
        return _parse(value, is_json=False)
    return None


def is_file_name(text: str) -> bool:
    return bool(_FILE_NAME.fullmatch(text.strip()))


def table_folders(data_file: Path, chosen: str | None) -> list[Path]:
    """Return where the tables of a data file may lie. InfoTabS keeps them in ../tables/json."""
    here = data_file.parent.resolve()
    roots = [Path(chosen).expanduser()] if chosen else [here / "tables", here.parent / "tables"]
    folders = [root / kind for root in roots for kind in ("json", "", "html")]
    absolute = (
        Path(os.path.normpath(f.absolute())) for f in (folders if chosen else [here, *folders])
    )
    return [folder for folder in absolute if folder.is_dir()]


def find_table(name: str, folders: Iterable[Path]) -> Path | None:
    """Return the table's file, only from inside the folders.

    Only inside the folders: a stranger's data set must not copy other files into a bundle.
    """
    for folder in folders:
        path = os.path.normpath(os.path.join(folder, name))  # noqa: PTH118 (five times as fast)
        if path.startswith(str(folder).rstrip("/") + "/"):
            typed = path.lower().endswith(_SUFFIXES)
            for file in [path] if typed else [path + suffix for suffix in _SUFFIXES]:
                if os.access(file, os.F_OK):
                    return Path(file)
    return None


def read_table(path: Path) -> list[Block]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return _parse(file.read(MAX_MARKUP + 1), path.suffix.lower() == ".json")
    except (OSError, ValueError) as error:
        raise ValueError(f"the table {path} cannot be read: {error}") from None


def _parse(text: str, is_json: bool) -> list[Block]:
    if len(text) > MAX_MARKUP:
        raise ValueError(f"the table is past the limit of {MAX_MARKUP:,} characters. Split it.")
    return _from_object(parse_json(text)) if is_json else read_html(text)


def _from_object(cells: Any) -> list[Block]:
    if not isinstance(cells, Mapping):
        raise ValueError("a table must be one JSON object of keys and values.")
    rows = list(_flatten("", cells))
    title = next((row for row in rows if row[0].lower() == "title"), None)
    return [Table(", ".join(title[1]) if title else "", [row for row in rows if row is not title])]


def _flatten(key: str, value: Any) -> Iterator[tuple[str, list[str]]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _flatten(f"{key} {name}", inner)
        return
    items = value if isinstance(value, list | tuple) else [value]
    nested = [item for item in items if isinstance(item, Mapping | list | tuple)]
    if values := [text for item in items if item not in nested and (text := tidy(cell_text(item)))]:
        yield tidy(key), values
    for item in nested:
        yield from _flatten(key, item)
