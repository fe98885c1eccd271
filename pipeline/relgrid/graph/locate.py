"""Where the compiled graph of a bundle or a run lies."""

import os
from pathlib import Path

from relgrid.bundle.manifest_types import GraphEntry
from relgrid.runtime.cache import Cache, is_intact
from relgrid.runtime.places import known_places
from relgrid.settings.base import cache_root


def find_graph(
    owner: Path, about: GraphEntry, copy: Path, cache: str | os.PathLike[str] | None
) -> Path | None:
    """Return the graph of a bundle or run: its own copy, the chosen cache's, or its build's."""
    roots = cache_root(cache), Path(os.path.normpath(owner.resolve() / about["cache"]))
    places = [copy, *(Cache(root).path("graphs", about["digest"]) for root in roots)]
    places += [] if about["cache"] else known_places(about["digest"])
    return next(filter(is_intact, places), None)
