"""What the cache holds, which of it bundles need, and freeing the rest."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.filesize import decimal

from relgrid.errors import RelgridError
from relgrid.runtime.cache import CHECKS, KINDS, Cache, read_record
from relgrid.runtime.digests import digest
from relgrid.runtime.locks import unless_held
from relgrid.runtime.remote import Place, place_name
from relgrid.settings.locations import is_address

_OUR_NAMES = re.compile(r"[0-9a-f]{32}(\.(json|lock|part|stamp))?")


@dataclass(frozen=True)
class Item:
    kind: str
    path: Path
    size: int
    needed: bool


def record_build(cache: Cache, out: Place, graph: Path, keep_earlier: bool) -> None:
    """Note what this build used, in place of what the last one did or beside it."""
    place = place_name(out)
    used = {path.relative_to(cache.root).as_posix() for path in cache.used}
    earlier = cache.recall("builds", digest(place)) or {"used": [], "graphs": []}
    record = {
        "out": place,
        "used": sorted(used.union(earlier["used"] if keep_earlier else ())),
        "graphs": sorted({graph.name, *earlier["graphs"]}),
    }
    if record != earlier:
        cache.remember("builds", digest(place), record)


def list_entries(cache: Cache, old_graphs: bool = False) -> list[Item]:
    """Return the cache's entries, each with whether a bundle needs it.

    A moved bundle, a copy or a training run may need an old graph: those stay unless asked.
    """
    needed: set[Path] = set()
    for path in _ours(cache.root / "builds"):
        if record := read_record(path):
            exists = is_address(record["out"]) or Path(record["out"], "manifest.json").exists()
            if exists:
                needed.update(cache.root / name for name in record["used"])
            if exists or not old_graphs:
                needed.add(path)
            if not old_graphs:
                needed.update(cache.path("graphs", name) for name in record["graphs"])
    for path in _ours(cache.root / "bundles"):
        with unless_held(path / "manifest.json") as is_free:
            needed.update(() if is_free else [path])
    places = [(kind, cache.root / kind) for kind in KINDS if kind != "vectors"]
    places += [("vectors", model) for model in _ours(cache.root / "vectors")]
    return [
        Item(kind, path, _size(path), path in needed)
        for kind, folder in places
        for path in _ours(folder)
        if kind in ("unfinished", "bundles") or _has_only_our_files(path)
    ]


def prune(cache: Cache, old_graphs: bool = False) -> list[Item]:
    """Remove the entries that no bundle needs, and return them."""

    def refuse() -> None:
        raise RelgridError(
            f"A build is using {cache.root}. Nothing was removed; prune again when it has ended."
        )

    if not cache.root.is_dir():
        return []
    with cache.alone(refuse):
        spare = [item for item in list_entries(cache, old_graphs) if not item.needed]
        for item in sorted(spare, key=lambda item: item.kind != "unfinished"):
            if item.path.is_dir():
                shutil.rmtree(item.path.rename(cache.scratch(item.kind, item.path.name)))
            else:
                item.path.unlink()
    return spare


def describe(items: Sequence[Item]) -> str:
    lines = [f"{'kind':<15}{'entries':>8}{'size':>12}{'to prune':>12}"]
    for kind, meaning in (KINDS | {"all": ""}).items():
        found = [item for item in items if kind in (item.kind, "all")]
        size = decimal(sum(item.size for item in found))
        spare = decimal(sum(item.size for item in found if not item.needed))
        if found or kind == "all":
            lines.append(f"{kind:<15}{len(found):>8,}{size:>12}{spare:>12}  {meaning}".rstrip())
    return "\n".join(lines)


def _ours(folder: Path) -> Iterator[Path]:
    return (p for p in folder.glob("*") if _OUR_NAMES.fullmatch(p.name) and not p.is_symlink())


def _has_only_our_files(path: Path) -> bool:
    if path.is_file():
        return read_record(path) is not None
    checks = read_record(path / CHECKS)
    files = (file for file in path.rglob("*") if file.is_symlink() or not file.is_dir())
    return checks is not None and all(
        file.relative_to(path).as_posix() in (CHECKS, *checks) for file in files
    )


def _size(path: Path) -> int:
    """Return an entry's bytes, or 0 if a running build takes it away meanwhile."""
    files = [Path(folder, name) for folder, _, names in os.walk(path) for name in names]
    try:
        return sum(file.lstat().st_size for file in files or [path])
    except FileNotFoundError:
        return 0
