"""A run's own copy of its bundle's graph."""

import logging
import re
from pathlib import Path

from relgrid.bundle import versions
from relgrid.bundle.reader import Bundle
from relgrid.errors import RelgridError
from relgrid.graph.locate import find_graph
from relgrid.runtime.files import atomic_write, copy_files, remove_matching
from relgrid.settings.base import cache_root
from relgrid.settings.training import TrainSettings
from relgrid.training.run_folder import GRAPH, RunRecord

log = logging.getLogger("relgrid")


def graph_of(run: Path, record: RunRecord, cache: str | None) -> Path | None:
    return find_graph(run, record["graph"], run / GRAPH / record["graph"]["digest"], cache)


def graph_to_copy(
    out: Path, record: RunRecord, bundle: Bundle, settings: TrainSettings
) -> Path | None:
    """Return the graph to copy into the run: on request, or if the bundle has the only copy."""
    found = graph_of(out, record, settings.cache)
    if found and not settings.with_graph:
        return None
    if bundle.store.files(versions.GRAPH):
        return bundle.store.version.folder(versions.GRAPH) / versions.GRAPH
    if not found:
        problem = (
            f"The bundle's graph ({record['graph']['digest']}) is not in "
            f"{cache_root(settings.cache)}. To predict from new text, pass the --cache that built "
            "it, or build the bundle with --with-graph."
        )
        if settings.with_graph:
            raise RelgridError(problem)
        log.warning(problem)
    return found


def keep_graph(graph: Path | None, out: Path, record: RunRecord) -> None:
    """Leave the run with a copy of `graph`, or of its own if it has one, and of no other."""
    name = record["graph"]["digest"]
    remove_matching(out / GRAPH, re.compile(rf"(?!{name})[0-9a-f]{{32}}/{versions.GRAPH_FILES}"))
    if graph and not (out / GRAPH / name).exists():
        (out / GRAPH).mkdir(exist_ok=True)
        with atomic_write(out / GRAPH / name) as draft:
            copy_files(graph, draft)
