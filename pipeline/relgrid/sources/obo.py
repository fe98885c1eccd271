"""Ontologies in the OBO format.

A stanza's lines are `tag: value`, and few tags hold knowledge. Reading only those is several times
quicker than a validating parser, and accepts the published files whose annotations break a rule.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from relgrid.errors import RelgridError, row_error
from relgrid.inputs.formats.text import read_lines
from relgrid.sources.graph_writer import (
    DESCRIPTION,
    DROPPED,
    NAME,
    PROPERTY,
    RELATED,
    SCOPES,
    GraphWriter,
    short_id,
)

_PARENTS = ("is_a", "equivalent_to", "instance_of")
_RELATED = ("relationship", "intersection_of")
_FLAGS = ("is_obsolete", "is_metadata_tag")
_SYNONYMS = {"synonym": RELATED} | {f"{scope}_synonym": kind for scope, kind in SCOPES.items()}
_TAGS = {"id", "name", "def", *_PARENTS, *_RELATED, *_FLAGS, *_SYNONYMS}
_QUOTED = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"\s*(\w*)')
_TRAILER = re.compile(r"\s+(?:!\s|!$|\{[^{}]*=[^{}]*\}(?=\s*(?:!|$))).*")
"""A comment, or qualifiers."""
_ESCAPE = re.compile(r"\\(.)")
_ABOUT = re.compile(
    r'data-version: *(?P<version>\S+)|property_value: \S*license "?(?P<licence>[^\s"]+)'
)

Clause = tuple[int, str, str]
"""Row, tag and value."""


def read_obo(path: Path, graph: GraphWriter) -> None:
    graph.has_ids = True
    for start, is_relation, clauses in _stanzas(path, graph):
        if clauses and clauses[0][1] != "id":
            clauses.sort(key=lambda clause: clause[1] != "id")
        if not (clauses and clauses[0][1] == "id" and (ids := _ids(clauses[0][2]))):
            raise row_error(path, start, "the stanza has no id. Give it one.")
        node = ids[0]
        if is_relation:
            graph.flag(node, PROPERTY)
        for row, tag, value in clauses[1:]:
            try:
                _read_clause(node, tag, value, is_relation, graph)
            except ValueError as error:
                raise row_error(path, row, f"{tag} {error}. Correct the line.") from None


def _stanzas(path: Path, graph: GraphWriter) -> Iterator[tuple[int, bool, list[Clause]]]:
    """Yield each stanza's first row, whether it defines a relation, and its clauses of use."""
    start, is_relation = 0, False
    clauses: list[Clause] = []
    for row, line in enumerate(read_lines(path), 1):
        tag, colon, value = line.strip().partition(":")
        if tag in _TAGS:
            clauses.append((row, tag, value.strip()))
        elif tag.startswith("["):
            if start:
                yield start, is_relation, clauses
            start, is_relation, clauses = row, tag.startswith("[Typedef]"), []
        elif not start and (found := _ABOUT.match(line)):
            graph.about |= {name: text for name, text in found.groupdict().items() if text}
        elif not colon and tag and not tag.startswith("!"):
            raise row_error(path, row, "this is not OBO's `tag: value`. Correct the line.")
    if not start:
        raise RelgridError(f"{path} has no [Term]. Check that it is an OBO file.")
    yield start, is_relation, clauses


def _read_clause(node: str, tag: str, value: str, is_relation: bool, graph: GraphWriter) -> None:
    if tag == "def" or tag in _SYNONYMS:
        if not (found := _QUOTED.match(value)):
            raise ValueError("needs its text in quotation marks")
        kind = DESCRIPTION if tag == "def" else SCOPES.get(found[2].lower(), _SYNONYMS[tag])
        graph.label(node, kind, _unescaped(found[1]))
    elif tag == "name":
        name = _TRAILER.sub("", value) if "!" in value or "{" in value else value
        graph.label(node, NAME, _unescaped(name))
    elif tag in _FLAGS:
        if value.lower().startswith("true"):
            graph.flag(node, DROPPED)
    elif tag != "id" and not is_relation:
        match _ids(value):
            case [tail] if tag != "relationship":
                graph.edge(node, tag if tag in _PARENTS else "is_a", tail)
            case [relation, tail] if tag in _RELATED:
                graph.edge(node, relation, tail)
            case _:
                raise ValueError("has too many or too few ids")


def _ids(value: str) -> list[str]:
    words = value.partition("!")[0].partition("{")[0].split()
    if "/" in value or "\\" in value:
        return [short_id(_unescaped(word)) for word in words]
    return words


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    return _ESCAPE.sub(lambda found: " " if found[1] in "nWt" else found[1], text)
