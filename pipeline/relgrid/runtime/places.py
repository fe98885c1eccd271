"""Where a graph or a local model lies, without writing its path into files that are shared."""

import os
import re
from contextlib import suppress
from pathlib import Path

from relgrid.runtime.digests import digest
from relgrid.runtime.remote import Place


def cache_hint(graph: Path, owner: Place) -> str:
    """Return the way from a bundle or run to its graph's cache, if it names no other folder.

    Otherwise return "", and remember the graph's place for this user alone.
    """
    root = graph.parents[1].resolve()
    way = os.path.relpath(root, owner.resolve()) if isinstance(owner, Path) else ""
    if re.fullmatch(r"(\.\./)*[^/]+", way) and root != Path.home():
        return way
    remember_place(graph.name, graph)
    return ""


def remember_place(content: str, folder: Path) -> None:
    """Note, in this user's own state folder, that `folder` holds what has the digest `content`."""
    with suppress(OSError, RuntimeError):
        links = _links(content)
        links.mkdir(parents=True, exist_ok=True)
        for link in links.iterdir():
            if not link.exists():
                link.unlink()
        (links / digest(str(folder.resolve()))).symlink_to(folder.resolve())


def known_places(content: str) -> list[Path]:
    with suppress(OSError, RuntimeError):
        return sorted(link.readlink() for link in _links(content).iterdir() if link.exists())
    return []


def _links(content: str) -> Path:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(state, "relgrid", "places", digest(content))
