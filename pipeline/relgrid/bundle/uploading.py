"""Replacing a bundle at an address, where only the writing of one file is a single step.

1. The new files go to .versions/NEW. This is the long part, and it changes nothing visible.
2. The old files that will change are copied to .versions/OLD, where their readers also look.
3. The new files are copied to the visible paths, and then the manifest is written.
4. What is no longer needed goes. .versions/OLD stays until the next replacement.
"""

import logging
import shutil
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from relgrid.bundle.manifest import MANIFEST, VERSIONS, NotABundle, read_manifest
from relgrid.bundle.manifest_types import Manifest
from relgrid.bundle.versions import OWN_FILES, version_name
from relgrid.bundle.writer import SPLIT_LIST
from relgrid.errors import RelgridError
from relgrid.runtime.cache import Cache
from relgrid.runtime.digests import digest
from relgrid.runtime.remote import TRANSFERS, Address

log = logging.getLogger("relgrid")


@contextmanager
def claim(out: Address, cache: Cache) -> Iterator[Manifest | None]:
    """Be this cache's one writer of `out`. Yields the manifest of the bundle there, if any."""
    if out.is_http:
        raise RelgridError(f"{out} can only be read. Pass a folder or a bucket's address to --out.")
    with cache.lock("uploads", str(out)):
        yield _Listing(out).previous


def is_unfinished(out: Address, manifest: Manifest) -> bool:
    """Return whether a write was interrupted, so that the visible paths may not be right."""
    return bool((out / VERSIONS / manifest["version"]).sizes())


@contextmanager
def new_version(
    out: Address, key: str, cache: Cache
) -> Iterator[tuple[Path, str, Manifest | None]]:
    """Yield (an empty local folder, its version's name, the manifest that it replaces).

    When the block ends without an error, that folder becomes the bundle.
    """
    draft, there = cache.scratch("uploads", str(out)), _Listing(out)
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        yield draft, version_name(key, there.previous, there.hidden), there.previous
        _publish(draft, there)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


class _Listing:
    """What is at an address. Refuses whatever is not relgrid's to replace."""

    def __init__(self, out: Address) -> None:
        self.out, self.sizes = out, out.sizes()
        self.hidden: dict[str, set[str]] = {}
        for path in self.sizes:
            top, version, name = [*path.split("/", 2), "", ""][:3]
            if top == VERSIONS and OWN_FILES.fullmatch(name):
                self.hidden.setdefault(version, set()).add(name)
        self.previous = _manifest_at(out)
        visible = {path for path in self.sizes if not path.startswith(f"{VERSIONS}/")}
        # Every file that a write has put at a visible path was a hidden one first.
        self.ours = visible & set().union(*self.hidden.values())
        if self.previous:
            self.ours |= visible & {MANIFEST, *self.previous["files"]}
        elif f"examples/{SPLIT_LIST}" in visible:
            self.ours |= set(filter(OWN_FILES.fullmatch, visible))
        elif visible - self.ours - {".gitattributes"} or out.is_file():
            raise RelgridError(
                f"{out} has other files, and is not a bundle. Nothing was changed. "
                "Pass a new or empty address to --out."
            )


def _manifest_at(out: Address) -> Manifest | None:
    try:
        return read_manifest(out)
    except NotABundle:
        return None


def _publish(draft: Path, there: _Listing) -> None:
    out, old, new = there.out, there.previous, read_manifest(draft)
    files, staged = new["files"], f"{VERSIONS}/{new['version']}"
    if foreign := (files.keys() & there.sizes) - there.ours:
        raise RelgridError(
            f"{out / min(foreign)} is in the new bundle's way. Move it, and build again."
        )
    log.info("Uploading %d files to %s", len(files), out)
    _each(files, lambda name: (out / staged / name).upload(draft / name))
    if digest(_manifest_at(out)) != digest(old):
        raise RelgridError(f"Another build has replaced {out} meanwhile. Build again if need be.")
    if old:
        kept = f"{VERSIONS}/{old['version']}"
        changing = [
            name
            for name, about in old["files"].items()
            if name in there.sizes
            and files.get(name) != about
            and there.sizes.get(f"{kept}/{name}") != about["bytes"]
        ]
        _each(changing, lambda name: out.copy_within(name, f"{kept}/{name}"))
    _each(files, lambda name: out.copy_within(f"{staged}/{name}", name))
    (out / MANIFEST).replace_with((draft / MANIFEST).read_bytes())

    spare = [*(there.ours - {MANIFEST, *files}), *(f"{staged}/{name}" for name in files)]
    for version, names in there.hidden.items():
        if not old or version != old["version"]:
            spare += [f"{VERSIONS}/{version}/{name}" for name in names]
    try:
        out.remove_within(spare)
    except RelgridError as error:
        log.warning("The bundle is whole, but files that it does not need are left. %s", error)


def _each(names: Iterable[str], transfer: Callable[[str], None]) -> None:
    with ThreadPoolExecutor(TRANSFERS) as pool:
        list(pool.map(transfer, names))
