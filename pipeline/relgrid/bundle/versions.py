"""Replacing a local bundle, without loss to its readers or to a user's own files.

A bundle is a plain folder. A build moves the version that it replaces to DIR/.versions/ID.
A reader holds a shared lock on its version's manifest, and a writer removes only unlocked ones.
"""

import filecmp
import logging
import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count, product
from pathlib import Path

from relgrid.bundle.manifest import CURRENT, MANIFEST, VERSIONS, NotABundle, read_manifest
from relgrid.bundle.manifest_types import Manifest
from relgrid.bundle.schema import TABLES
from relgrid.bundle.switching import has_links, is_our_link, link_entries, settle, switch, sync
from relgrid.bundle.writer import SPLIT_LIST
from relgrid.errors import RelgridError
from relgrid.runtime.files import files_under, remove_matching
from relgrid.runtime.locks import locked, unless_held

GRAPH = "graph"
GRAPH_FILES = r"(\w+\.\w+\.npy|notes\.json|relgrid-checks\.json)"
_PUBLIC = (*TABLES, GRAPH, MANIFEST)
_LOCK = ".lock"
OWN_FILES = re.compile(
    rf"(\.current/)?(({'|'.join(TABLES)})/((split=[^/]+/)?part-\d{{6}}\.parquet|\.huggingface\.yaml)"
    rf"|{GRAPH}/{GRAPH_FILES}|{'|'.join(_PUBLIC)})"
)

log = logging.getLogger("relgrid")


def check_destination(out: Path) -> Manifest | None:
    """Return the manifest of the bundle there, if any.

    Refuses whatever is not relgrid's to replace.
    """
    if out.is_dir():
        try:
            return read_manifest(out)
        except NotABundle:
            names = {path.name for path in out.iterdir() if not is_our_link(path)}
            was_interrupted = (out / CURRENT).is_symlink() and (out / VERSIONS).is_dir()
            if names <= {VERSIONS} or was_interrupted or _lost_its_manifest(out):
                return None
            raise RelgridError(
                f"{out} is a folder with other files, not a bundle. Nothing was changed. "
                "Pass a new or empty folder to --out."
            ) from None
    nearest = next(path for path in (out, *out.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise RelgridError(f"{nearest} is a file, not a folder. Pass another --out.")
    if not os.access(nearest, os.W_OK):
        raise RelgridError(f"There is no permission to write in {nearest}. Pass another --out.")
    return None


@contextmanager
def claim(out: Path) -> Iterator[Manifest | None]:
    """Be the one writer of `out`. Yields the manifest of the bundle that is there, if any."""
    check_destination(out)
    versions = out / VERSIONS
    made = [folder for folder in versions.parents if not folder.exists()]
    waiting = partial(log.info, "Waiting for another build of %s", out)
    try:
        with locked(versions / _LOCK, if_taken=waiting):
            if has_links(out):  # A crash may have left a path without its link.
                link_entries(out, out / CURRENT)
            yield check_destination(out)
            settle(out)
            _prune(versions, keep=read_manifest(out)["version"])
    finally:
        with suppress(OSError):
            for folder in (versions, *made):
                folder.rmdir()


def version_name(key: str, previous: Manifest | None, taken: Collection[str]) -> str:
    used = {*taken, previous and previous["version"]}
    return next(name for number in count() if (name := f"{key[:16]}-{number}") not in used)


@contextmanager
def new_version(out: Path, key: str) -> Iterator[tuple[Path, str, Manifest | None]]:
    """Yield (an empty folder, its version's name, the manifest that it replaces), within `claim`.

    When the block ends without an error, that folder becomes the bundle.
    """
    versions, previous = out / VERSIONS, check_destination(out)
    draft = versions / ".draft"
    name = version_name(key, previous, [path.name for path in versions.iterdir()])
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        yield draft, name, previous
        replaced = _replaced(out, draft, previous)
        added = _carry_over(out, replaced, draft, previous)
        sync(*(path for path in draft.rglob("*") if not path.is_symlink()), draft)
        old = switch(out, replaced, previous and previous["version"], draft.rename(versions / name))
        for place, path in product([old, *versions.glob(".old-*")], added):
            (place / path).unlink(missing_ok=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _lost_its_manifest(out: Path) -> bool:
    examples = out / "examples"
    return (examples / SPLIT_LIST).is_file() and any(examples.glob("split=*/part-000000.parquet"))


def _replaced(out: Path, draft: Path, previous: Manifest | None) -> list[str]:
    """Return the paths that the old bundle has or the new one needs, of those that exist."""
    own = {name.partition("/")[0] for name in previous["files"]} if previous else set()
    names = []
    for name in _PUBLIC:
        if not os.path.lexists(path := out / name):
            continue
        is_ours = name in (MANIFEST, *own) or is_our_link(path)
        if (draft / name).exists() and not is_ours and (path.is_symlink() or not path.is_dir()):
            raise _in_the_way(path)
        if is_ours or (draft / name).exists():
            names.append(name)
    return names


def _carry_over(out: Path, folders: list[str], draft: Path, previous: Manifest | None) -> list[str]:
    """Give the draft the files that a user put among the bundle's. Return their names."""
    added = []
    for folder in folders:
        for path in files_under(out / folder):
            name = path.relative_to(out).as_posix()
            if name in previous["files"] if previous else OWN_FILES.fullmatch(name):
                continue
            if os.path.lexists(draft / name):
                raise _in_the_way(path)
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, draft / name, follow_symlinks=False)
            added.append(name)
    return added


def _in_the_way(path: Path) -> RelgridError:
    return RelgridError(f"{path} is in the new bundle's way. Move it, and build again.")


def _remove_copies(version: Path, out: Path) -> None:
    """Remove the copies of a user's files that an interrupted build has left."""
    for path in files_under(version):
        with suppress(OSError):
            visible = out / path.relative_to(version)
            if not path.samefile(visible) and filecmp.cmp(path, visible, shallow=False):
                path.unlink()


def _prune(versions: Path, keep: str) -> None:
    for version in versions.iterdir():
        if version.name in (keep, _LOCK):
            continue
        with unless_held(version / MANIFEST) as is_free:
            if is_free and version.is_dir() and not version.is_symlink():
                (version / MANIFEST).unlink(missing_ok=True)
                remove_matching(version, OWN_FILES)
                _remove_copies(version, versions.parent)
                for folder, *_ in os.walk(version, topdown=False):
                    with suppress(OSError):
                        Path(folder).rmdir()
