"""What differs between a bundle and the one that it replaced."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from relgrid.arrays import Array
from relgrid.bundle import reader
from relgrid.bundle.manifest_types import Manifest
from relgrid.errors import RelgridError
from relgrid.runtime.cache import Cache
from relgrid.runtime.remote import Place

_PARTS: dict[str, Callable[[Manifest], dict[str, Any]]] = {
    "source": lambda m: {
        source["name"]: [s["digest"] for s in m["sources"] if s["name"] == source["name"]]
        for source in m["sources"]
    },
    "split": lambda m: m["inputs"],
    "setting": lambda m: m["settings"] | m["linker"],
    "the": lambda m: {
        "table files": m.get("tables"),
        "facts": m.get("facts"),
        "relations": m["relations"],
        "encoder": m["encoder"],
        "release of relgrid": m["relgrid"],
    },
}


def triple_ids(out: Place, cache: Cache) -> Array | None:
    """Return the ids of a bundle's triples, or None if it is absent or damaged."""
    try:
        return reader.open(out, cache=cache.root).store.triple_index.triple_id
    except RelgridError:
        return None


def describe_changes(
    old: Manifest, new: Manifest, old_triples: Array | None, new_triples: Array | None
) -> Iterator[str]:
    causes = []
    for kind, part in _PARTS.items():
        before, after = part(old), part(new)
        causes += [f"{kind} {n}" for n in before | after if before.get(n) != after.get(n)]
    yield f"Changed: {', '.join(causes)}" if causes else "Rewritten from the same sources"
    counts = [f"{new['counts'][n] - old['counts'][n]:+,} {n}" for n in ("pairs", "links")]
    if old_triples is not None and new_triples is not None:
        kept = len(np.intersect1d(old_triples, new_triples, assume_unique=True))
        counts += [
            f"{len(new_triples) - kept:,} triples added",
            f"{len(old_triples) - kept:,} removed",
        ]
    yield ", ".join(counts)
