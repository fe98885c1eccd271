"""The tables that every reader of a user's graph fills: its edges, and the labels of its nodes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.errors import RelgridError
from relgrid.sources.source import EDGES, EDGES_FILE

LABELS_FILE = "labels.parquet"
LABELS = pa.schema(
    {"id": pa.string(), "kind": pa.int8(), "language": pa.string(), "text": pa.string()}
)
NAME, SYNONYM, RELATED, INEXACT, DESCRIPTION, PROPERTY, DROPPED = range(7)
"""The kinds of label. INEXACT is a broader or narrower name. The last two have no text: they say
that the id is a relation's, or that it is obsolete or an annotation."""
SCOPES = {"exact": SYNONYM, "related": RELATED, "broad": INEXACT, "narrow": INEXACT}
"""OBO's kinds of synonym."""
MAX_ROWS = 50_000_000
BATCH = 65_536

_OBO = re.compile(r"https?://purl\.obolibrary\.org/obo/([A-Za-z][A-Za-z0-9]*)_([^/#]+)")
_WIKIDATA = re.compile(r"https?://www\.wikidata\.org/(?:entity|prop/direct)/([PQ]\d+)")


def short_id(iri: str) -> str:
    """Return an OBO or Wikidata address as their tables write it: HP:0000118, Q42."""
    if found := _OBO.fullmatch(iri):
        return f"{found[1]}:{found[2]}"
    return found[1] if (found := _WIKIDATA.fullmatch(iri)) else iri


class _Rows:
    def __init__(self, file: Path, schema: pa.Schema, origin: Path) -> None:
        self._file, self._schema, self._origin = file, schema, origin
        self._open()

    def _open(self) -> None:
        repeated = ["relation", "language"]
        self._writer = pq.ParquetWriter(self._file, self._schema, use_dictionary=repeated)
        self._waiting: list[Any] = []
        """Rows end to end: tuples would keep the garbage collector busy."""
        self.count = 0

    def restart(self) -> None:
        self.close()
        self._open()

    def add(self, *row: Any) -> None:
        self._waiting.extend(row)
        if len(self._waiting) >= BATCH * len(row):
            self.flush()

    def flush(self) -> None:
        if cells := self._waiting:
            self._waiting, width = [], len(self._schema)
            self.extend(pa.table([cells[n::width] for n in range(width)], schema=self._schema))

    def extend(self, table: pa.Table) -> None:
        self.count += table.num_rows
        if self.count > MAX_ROWS:
            raise RelgridError(
                f"{self._origin} has more than {MAX_ROWS:,} {self._file.stem}, the limit. "
                "Pass the part of it that your texts are about."
            )
        self._writer.write_table(table)

    def close(self) -> None:
        self._writer.close()


class GraphWriter:
    def __init__(self, folder: Path, origin: Path) -> None:
        self.edges = _Rows(folder / EDGES_FILE, EDGES, origin)
        self.labels = _Rows(folder / LABELS_FILE, LABELS, origin)
        self.has_ids = False
        """Whether the format says that the ends of edges are ids, and never names."""
        self.about: dict[str, str] = {}
        """The version and the licence, where the file states them."""

    def edge(self, head: str, relation: str, tail: str) -> None:
        self.edges.add(head, relation, tail, 1.0)

    def label(self, node: str, kind: int, text: str, language: str | None = None) -> None:
        if text := text.strip():
            self.labels.add(node, kind, language or "", text)

    def flag(self, node: str, kind: int) -> None:
        self.labels.add(node, kind, "", "")


@contextmanager
def writing_graph(folder: Path, origin: Path) -> Iterator[GraphWriter]:
    writer = GraphWriter(folder, origin)
    try:
        yield writer
        writer.edges.flush()
        writer.labels.flush()
    finally:
        writer.edges.close()
        writer.labels.close()
