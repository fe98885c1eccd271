"""XML whose root has an element for each row, as COPA's and RTE's have."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError, iterparse

from relgrid.errors import RelgridError
from relgrid.inputs.formats.archives import require_small
from relgrid.inputs.formats.json_files import object_records
from relgrid.inputs.formats.layout import Layout, RawRows
from relgrid.inputs.formats.text import open_bytes


def read_xml(path: Path, layout: Layout) -> RawRows:
    require_small(path, "Save it as JSON Lines.")
    return RawRows.of_records(object_records(path, layout, _rows(path)))


def _rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    try:
        yield from enumerate(_objects(path), 1)
    except ParseError as error:
        raise RelgridError(f"{path} is not valid XML ({error}). Mend it.") from None


def _objects(path: Path) -> Iterator[dict[str, Any]]:
    """Yield each row's attributes and children's texts. Children of one name make a list."""
    depth = 0
    with open_bytes(path) as file:
        for event, element in iterparse(file, ("start", "end")):
            depth += 1 if event == "start" else -1
            if (event, depth) == ("end", 1):
                texts: dict[str, list[str]] = {}
                for child in element:
                    text = "".join(child.itertext()).strip()
                    texts.setdefault(child.tag.rpartition("}")[2], []).append(text)
                yield element.attrib | {
                    tag: found if len(found) > 1 else found[0] for tag, found in texts.items()
                }
                element.clear()
