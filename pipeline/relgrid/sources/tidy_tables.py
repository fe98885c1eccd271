"""Large, tidy tables of edges or nodes, read a column at a time.

This is many times quicker than reading rows. At the first thing that needs judgement or a message,
such as a quotation mark or an empty cell, it gives up and leaves the file to the readers of rows.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from relgrid.inputs.formats.layout import Layout
from relgrid.sources.files import head_of, open_bytes
from relgrid.sources.graph_writer import DESCRIPTION, LABELS, NAME, SYNONYM, GraphWriter
from relgrid.sources.source import EDGES

MIN_BYTES = 1 << 20
_ADDRESS = r"^(/[cr]/|https?://(purl\.obolibrary|www\.wikidata)\.org/)"
_Cells = dict[str, pa.Array]


class _Untidy(Exception):
    pass


def read_tidy_edges(path: Path, layout: Layout, graph: GraphWriter, separator: str | None) -> bool:
    """Return whether the file was read. `separator` is that of a file without a header."""
    return _read(path, layout, graph, _write_edges, separator)


def read_tidy_nodes(path: Path, layout: Layout, graph: GraphWriter) -> bool:
    return _read(path, layout, graph, _write_nodes, None)


def _read(
    path: Path,
    layout: Layout,
    graph: GraphWriter,
    write: Callable[[_Cells, GraphWriter], None],
    headerless: str | None,
) -> bool:
    if path.stat().st_size < MIN_BYTES:
        return False
    first = head_of(path).partition("\n")[0].strip()
    separator = headerless or ("\t" if "\t" in first else ",")
    header = list(layout.required) if headerless else first.split(separator)
    places = layout.match(header)
    if layout.missing(header) or len(places) < len(header) or "deprecated" in places:
        return False
    roles = sorted(places, key=places.__getitem__)
    try:
        for cells in _batches(path, roles, separator, skip=0 if headerless else 1):
            if not headerless and pc.any(pc.equal(cells[roles[0]], header[0])).as_py():
                raise _Untidy
            write(cells, graph)
    except _Untidy, pa.ArrowInvalid:
        graph.edges.restart()
        graph.labels.restart()
        return False
    return True


def _batches(path: Path, roles: Sequence[str], separator: str, skip: int) -> Iterator[_Cells]:
    with open_bytes(path) as file:
        for batch in pyarrow.csv.open_csv(
            file,
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=1 << 22, skip_rows=skip, column_names=roles
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, quote_char=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(roles, pa.string())),
        ):
            _refuse(batch.columns, '"')
            yield {role: pc.utf8_trim_whitespace(batch[role]) for role in roles}


def _write_edges(cells: _Cells, graph: GraphWriter) -> None:
    columns = [cells[role] for role in ("head", "relation", "tail")]
    _refuse(columns, f"^$|{_ADDRESS}")
    _refuse([cells["relation"].unique()], "(?i)^((un)?directed|mutual)$")
    weights = np.ones(len(columns[0]), np.float32)
    if "weight" in cells:
        weights = cells["weight"].cast(pa.float32()).to_numpy()
        if not ((weights >= 0) & (weights < 1e38)).all():
            raise _Untidy
    graph.edges.extend(pa.table([*columns, weights], schema=EDGES))


def _write_nodes(cells: _Cells, graph: GraphWriter) -> None:
    ids = cells["id"]
    _refuse([ids], f"^$|{_ADDRESS}")
    if pc.any(pc.equal(ids, cells["name"])).as_py():
        raise _Untidy
    labels = [(ids, NAME, cells["name"])]
    if "description" in cells:
        labels.append((ids, DESCRIPTION, cells["description"]))
    if "synonym" in cells:
        lists = pc.split_pattern(cells["synonym"], "|")
        synonyms = pc.utf8_trim_whitespace(lists.flatten())
        labels.append((ids.take(pc.list_parent_indices(lists)), SYNONYM, synonyms))
    for nodes, kind, texts in labels:
        columns = [nodes, np.full(len(nodes), kind, np.int8), pa.repeat("", len(nodes)), texts]
        graph.labels.extend(pa.table(columns, schema=LABELS).filter(pc.not_equal(texts, "")))


def _refuse(columns: Sequence[pa.Array], pattern: str) -> None:
    if any(pc.any(pc.match_substring_regex(column, pattern)).as_py() for column in columns):
        raise _Untidy
