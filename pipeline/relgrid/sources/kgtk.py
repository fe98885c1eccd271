"""KGTK's edge files, in which a node's names are edges too."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from relgrid.errors import row_error
from relgrid.inputs.formats.layout import Layout
from relgrid.inputs.formats.records import read_records
from relgrid.sources.graph_writer import DESCRIPTION, NAME, SYNONYM, GraphWriter
from relgrid.sources.table_edges import read_weight

_ROLES = ("node1", "label", "node2")
_LAYOUT = Layout(
    {"node1": ("node1",), "label": ("label", "relation"), "node2": ("node2",)},
    required=_ROLES,
    remedy="Name the columns node1, label and node2.",
    quotes="text",
)
_LABELS = {"label": NAME, "alias": SYNONYM, "description": DESCRIPTION}
_BAR = re.compile(r"(?<!\\)\|")
_STRING = re.compile(r"""'(.*)'@([A-Za-z-]+)|"(.*)\"""")
_LITERAL = re.compile(r"""["'^@]|[+-]?\.?\d[\d.eE+-]*(?:\[.*|Q\d+)?$|True$|False$|$""")
_HEADER = re.compile(r"^(?=.*\bnode1\b)(?=.*\bnode2\b).*", re.I | re.M)
_SIGNS = re.compile(
    r"""\b(?:label|alias|description)"?[\t,;]["']|'@[a-z]|(?:^|[\t,;"])[QP]\d+["\t,;]""", re.M
)


def is_kgtk(head: str) -> bool:
    """Return whether a file has KGTK's columns and values, and is not a plain table of names."""
    header = _HEADER.search(head := head.replace("\r", "\n"))
    return bool(header and (";label\t" in f"{header[0]}\t" or _SIGNS.search(head, header.end())))


def read_kgtk(path: Path, graph: GraphWriter, head: str) -> None:
    # KGTK's quotation marks are part of its values, unless a spreadsheet has saved the file.
    is_saved = not re.search(r"node1\s*\t|\t\s*node1", head, re.I)
    layout = replace(_LAYOUT, quotes="csv") if is_saved else _LAYOUT
    graph.has_ids = True
    lifted: set[tuple[str, str]] = set()
    for row, cells, others, _ in read_records(path, layout):
        node, relation, tail = (cells[role].strip() for role in _ROLES)
        if not (node and relation):
            raise row_error(path, row, "node1 or label is empty. Fill it in, or delete the row.")
        if relation in _LABELS:
            for text, language in _strings(tail):
                graph.label(node, _LABELS[relation], text, language)
        elif others.get("node2;label") or not _LITERAL.match(tail):
            try:
                graph.edges.add(node, relation, tail, read_weight(others.get("weight")))
            except ValueError as error:
                raise row_error(path, row, error) from None
        nodes = {"node1": node, "label": relation, "relation": relation, "node2": tail}
        for column, value in others.items():
            role, _, kind = column.partition(";")
            if value and role in nodes and kind in _LABELS and (nodes[role], value) not in lifted:
                lifted.add((nodes[role], value))
                for text, language in _strings(value):
                    graph.label(nodes[role], _LABELS[kind], text, language)


def _strings(cell: str) -> Iterator[tuple[str, str | None]]:
    """Yield (text, language) for each of a cell's values: "dog", 'Hund'@de or a bare word."""
    for value in _BAR.split(cell):
        found = _STRING.fullmatch(value)
        text, language = (found[1] or found[3] or "", found[2]) if found else (value, None)
        yield re.sub(r"\\+([\"'|])", r"\1", text), language
