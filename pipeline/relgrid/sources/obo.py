"""Ontologies in the OBO format."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fastobo

from relgrid.errors import RelgridError, row_error
from relgrid.inputs.formats.text import read_lines
from relgrid.sources.graph_writer import (
    DESCRIPTION,
    DROPPED,
    NAME,
    PROPERTY,
    SCOPES,
    GraphWriter,
    short_id,
)

_USED = re.compile(
    r"\[|(?:id|name|def|synonym|is_a|relationship|intersection_of|equivalent_to|is_obsolete"
    r"|is_metadata_tag|instance_of):"
)
_QUOTED = re.compile(r'(def: *"[^"\\]*(?:\\.[^"\\]*)*"|synonym: *"[^"\\]*(?:\\.[^"\\]*)*"( \w+)?)')
_ABOUT = re.compile(
    r"data-version: *(?P<version>\S+)"
    r'|property_value: \S*license "?(?P<licence>[^\s"]+)'
)
LINES = 100_000


def read_obo(path: Path, graph: GraphWriter) -> None:
    graph.has_ids = True
    for rows, lines in _parts(path, graph):
        try:
            for frame in fastobo.iter(io.BytesIO("\n".join(lines).encode()), threads=1):
                _read_frame(frame, graph)
        except SyntaxError as error:
            row = rows[min((error.lineno or 1), len(rows)) - 1]
            raise row_error(path, row, "this is not valid OBO. Correct the line.") from None
        except (ValueError, TypeError) as error:
            raise RelgridError(f"{path} is not valid OBO: {error}. Fetch it again.") from None


def _parts(path: Path, graph: GraphWriter) -> Iterator[tuple[list[int], list[str]]]:
    """Yield whole stanzas as (row numbers, lines), without annotations and cross-references.

    They are most of a file, and hold most of what a strict parser refuses in published ones.
    """
    rows: list[int] = []
    lines: list[str] = []
    for row, line in enumerate(map(str.strip, read_lines(path)), 1):
        if not lines and not line.startswith("["):
            if found := _ABOUT.match(line):
                graph.about |= {name: value for name, value in found.groupdict().items() if value}
        elif _USED.match(line):
            if line[0] == "[" and len(lines) > LINES:
                yield rows, [*lines, ""]
                rows, lines = [], []
            elif found := _QUOTED.match(line):
                is_scoped = line[0] == "d" or found[2]
                line = f"{found[1]} []" if is_scoped else f"{found[1]} RELATED []"
            rows.append(row)
            lines.append(line)
    if lines:
        yield rows, [*lines, ""]


def _read_frame(frame: Any, graph: GraphWriter) -> None:
    node = _id(frame.id)
    is_relation = isinstance(frame, fastobo.typedef.TypedefFrame)
    if is_relation:
        graph.flag(node, PROPERTY)
    for clause in frame:
        match clause.raw_tag():
            case "name":
                graph.label(node, NAME, _without_comment(clause.name))
            case "synonym":
                synonym = clause.synonym
                graph.label(node, SCOPES[synonym.scope.lower()], synonym.desc)
            case "def":
                graph.label(node, DESCRIPTION, clause.definition)
            case "is_obsolete" | "is_metadata_tag" if clause.raw_value() == "true":
                graph.flag(node, DROPPED)
            case _ if is_relation:
                pass
            case "is_a" | "equivalent_to" | "instance_of" as tag:
                graph.edge(node, tag, _id(clause.raw_value()))
            case "relationship" | "intersection_of":
                relation = _id(clause.typedef) if clause.typedef else "is_a"
                graph.edge(node, relation, _id(clause.term))


def _id(identifier: Any) -> str:
    text = str(identifier)
    return short_id(text) if text.startswith("http") else text


def _without_comment(name: str) -> str:
    return name.partition(" ! ")[0]
