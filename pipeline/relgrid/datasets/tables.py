"""Tables from JSON objects and HTML infoboxes, given in the premise's cell or named by it."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from relgrid.records.layout import cell_text

_FILE_NAME = re.compile(r"[^\s:]{1,1000}\.(json|html?)", re.I)
_SUFFIXES = (".json", ".html", ".htm")
_HIDDEN = "style, script, sup.reference, [style*='display:none'], [style*='display: none']"
_LINE_BREAK = re.compile(r"<(?=/?(?:br|li|p|div)\b)", re.I)
_BREAK_MARK = "\ue000"


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[tuple[str, list[str]]]
    """Each key with its values."""


def inline_table(value: Any) -> Table | None:
    """The table that a cell holds, if it holds one."""
    if isinstance(value, Mapping):
        return _from_object(value)
    if not isinstance(value, str):
        return None
    if re.match(r'\s*\{\s*"[^"]*"\s*:', value):
        try:
            return _from_object(json.loads(value))
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(
                f"the premise is broken JSON ({error}). Mend it, or pass --tables none."
            ) from None
    if re.match(r"\s*<", value) and re.search(r"<table\b", value, re.I):
        return _from_html(value)
    return None


def is_file_name(text: str) -> bool:
    return bool(_FILE_NAME.fullmatch(text.strip()))


def table_folders(data_file: Path, chosen: str | None) -> list[Path]:
    """Where the tables of a data file may lie. InfoTabS keeps them in ../tables/json."""
    here = data_file.parent.resolve()
    roots = [Path(chosen).expanduser()] if chosen else [here / "tables", here.parent / "tables"]
    folders = [root / kind for root in roots for kind in ("json", "", "html")]
    absolute = (
        Path(os.path.normpath(f.absolute())) for f in (folders if chosen else [here, *folders])
    )
    return [folder for folder in absolute if folder.is_dir()]


def find_table(name: str, folders: list[Path]) -> Path | None:
    """Only inside the folders: a stranger's data set must not copy other files into a bundle."""
    for folder in folders:
        path = os.path.normpath(folder / name)
        if path.startswith(str(folder).rstrip("/") + "/"):
            typed = path.lower().endswith(_SUFFIXES)
            for file in [path] if typed else [path + suffix for suffix in _SUFFIXES]:
                if os.access(file, os.F_OK):
                    return Path(file)
    return None


def read_table(path: Path) -> Table:
    try:
        text = path.read_text("utf-8-sig")
        return (
            _from_object(json.loads(text)) if path.suffix.lower() == ".json" else _from_html(text)
        )
    except (OSError, ValueError, RecursionError) as error:
        raise ValueError(f"the table {path} cannot be read: {error}") from None


def _from_object(cells: Any) -> Table:
    if not isinstance(cells, Mapping):
        raise ValueError("a table must be one JSON object of keys and values.")
    rows = list(_flatten("", cells))
    title = next((row for row in rows if row[0].lower() == "title"), None)
    return Table(", ".join(title[1]) if title else "", [row for row in rows if row is not title])


def _flatten(key: str, value: Any) -> Iterator[tuple[str, list[str]]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _flatten(f"{key} {name}", inner)
        return
    items = value if isinstance(value, list | tuple) else [value]
    nested = [item for item in items if isinstance(item, Mapping | list | tuple)]
    if values := [
        text for item in items if item not in nested and (text := _tidy(cell_text(item)))
    ]:
        yield _tidy(key), values
    for item in nested:
        yield from _flatten(key, item)


def _from_html(html: str) -> Table:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(_LINE_BREAK.sub(f"{_BREAK_MARK}<", html))
    for selector in _HIDDEN.split(", "):
        while node := page.css_first(selector):
            node.decompose()
    table = page.css_first("table.infobox") or page.css_first("table")
    if table is None:
        raise ValueError("the HTML has no <table>.")

    def lines(node: Any) -> list[str]:
        return [line for line in map(_tidy, node.text().split(_BREAK_MARK)) if line]

    caption = table.css_first("caption")
    title, heading = " ".join(lines(caption)) if caption else "", ""
    rows = []
    for row in table.css("tr"):
        cells = [cell for cell in row.iter() if cell.tag in ("th", "td")]
        if len(cells) > 1 and (values := [line for cell in cells[1:] for line in lines(cell)]):
            rows.append((" ".join(lines(cells[0])).lstrip("• "), values))
            heading = ""
        elif len(cells) != 1 or cells[0].css_first("tr") or not (values := lines(cells[0])):
            continue
        elif cells[0].tag == "th" and not (title or rows):
            title = " ".join(values)
        elif cells[0].tag == "th":
            heading = " ".join(values)
        elif heading:
            rows.append((heading, values))
    return Table(title, rows)


def _tidy(text: str | None) -> str:
    return " ".join((text or "").split())
