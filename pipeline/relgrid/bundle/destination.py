"""Writing a bundle, in the way that its place needs."""

from contextlib import AbstractContextManager
from pathlib import Path

from relgrid.bundle import uploading, versions
from relgrid.bundle.manifest import find_damage
from relgrid.bundle.manifest_types import Manifest
from relgrid.runtime.cache import Cache
from relgrid.runtime.remote import Place


def claim(out: Place, cache: Cache) -> AbstractContextManager[Manifest | None]:
    return versions.claim(out) if isinstance(out, Path) else uploading.claim(out, cache)


def new_version(
    out: Place, key: str, cache: Cache
) -> AbstractContextManager[tuple[Path, str, Manifest | None]]:
    if isinstance(out, Path):
        return versions.new_version(out, key)
    return uploading.new_version(out, key, cache)


def needs_repair(out: Place, manifest: Manifest) -> bool:
    is_unfinished = not isinstance(out, Path) and uploading.is_unfinished(out, manifest)
    return is_unfinished or bool(find_damage(out))
