"""Immutable versions behind one atomic switch.

DIR/.versions/ID/   a whole bundle
DIR/.current        a link to one of them
DIR/manifest.json, DIR/examples, ...   links through .current, which never change

A reader holds a shared lock on its version's manifest, and a writer removes only unlocked ones.
"""

import logging
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count, product
from pathlib import Path
from typing import IO

from relgrid.bundle.manifest import MANIFEST, NotABundle, read_manifest
from relgrid.bundle.manifest_types import Manifest
from relgrid.bundle.schema import TABLES
from relgrid.errors import RelgridError
from relgrid.runtime.files import files_under, remove_matching
from relgrid.runtime.locks import locked

VERSIONS, CURRENT, GRAPH = ".versions", ".current", "graph"
GRAPH_FILES = r"(\w+\.\w+\.npy|notes\.json|relgrid-checks\.json)"
_PUBLIC = (*TABLES, GRAPH, MANIFEST)
_LOCK = ".lock"
_OWN_FILES = re.compile(
    rf"(\.current/)?(({'|'.join(TABLES)})/((split=[^/]+/)?part-\d{{6}}\.parquet|\.huggingface\.yaml)"
    rf"|{GRAPH}/{GRAPH_FILES}|{MANIFEST})"
)

log = logging.getLogger("relgrid")


def pin_version(folder: Path) -> tuple[Manifest, Path, IO[bytes]]:
    """Return (manifest, the folder of its files, a file that keeps them there while open)."""
    while True:
        manifest = read_manifest(folder)
        root = folder / VERSIONS / manifest["version"]
        with suppress(FileNotFoundError):
            held = hold(root)
            if (root / MANIFEST).exists():
                return manifest, root.resolve(), held
        if read_manifest(folder)["version"] == manifest["version"]:
            return manifest, folder.resolve(), hold(folder)  # A copy of the public paths alone.


def hold(root: Path) -> IO[bytes]:
    file = (root / MANIFEST).open("rb")
    # Where there are no locks, nobody can replace the bundle either.
    with suppress(ImportError, OSError):
        import fcntl

        fcntl.flock(file, fcntl.LOCK_SH)
    return file


def check_destination(out: Path) -> Manifest | None:
    """Return the manifest of the bundle there, if any.

    Refuses whatever is not relgrid's to replace.
    """
    if out.is_dir():
        names = {path.name for path in out.iterdir() if not _is_our_link(path)}
        try:
            return read_manifest(out) if names - {VERSIONS} else None
        except NotABundle:
            if (out / CURRENT).is_symlink() and (out / VERSIONS).is_dir():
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
    made = [folder for folder in (versions, *versions.parents) if not folder.exists()]
    waiting = partial(log.info, "Waiting for another build of %s", out)
    try:
        with locked(versions / _LOCK, if_taken=waiting):
            yield check_destination(out)
            _prune(versions, keep=read_manifest(out)["version"])
    finally:
        with suppress(OSError):
            for folder in made:
                folder.rmdir()


@contextmanager
def new_version(out: Path, key: str) -> Iterator[tuple[Path, str, Manifest | None]]:
    """Yield (an empty folder, its version's name, the manifest that it replaces), within `claim`.

    When the block ends without an error, that folder becomes the bundle.
    """
    versions = out / VERSIONS
    draft = versions / ".draft"
    name = next(n for i in count() if not (versions / (n := f"{key[:16]}-{i}")).exists())
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        yield draft, name, (previous := check_destination(out))
        _refuse_foreign(out, draft, previous)
        _sync(*draft.rglob("*"), draft)
        added = _carry_over(out, draft, previous)
        old_versions = [(out / CURRENT).resolve()] if (out / CURRENT).is_symlink() else []
        _switch(out, draft.rename(versions / name), previous)
        for place, path in product([*old_versions, *versions.glob(".old-*")], added):
            (place / path).unlink(missing_ok=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _refuse_foreign(out: Path, draft: Path, previous: Manifest | None) -> None:
    for path in (out / name for name in _PUBLIC if (draft / name).exists()):
        if os.path.lexists(path) and not _is_ours(path, previous):
            raise RelgridError(f"{path} is in the new bundle's way. Move it, and build again.")


def _carry_over(out: Path, draft: Path, previous: Manifest | None) -> list[str]:
    """Give the draft the files that a user put among the bundle's. Return their names."""
    added = []
    for folder in (out / name for name in _PUBLIC if _is_ours(out / name, previous)):
        for path in files_under(folder):
            name = path.relative_to(out).as_posix()
            if name in previous["files"] if previous else _OWN_FILES.fullmatch(name):
                continue
            if os.path.lexists(draft / name):
                raise RelgridError(f"{path} is in the new bundle's way. Move it, and build again.")
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, draft / name, follow_symlinks=False)
            added.append(name)
    return added


def _switch(out: Path, version: Path, previous: Manifest | None) -> None:
    _sync(version.parent)
    names = [name for name in _PUBLIC if (version / name).exists()]
    for name in names:
        if not os.path.lexists(out / name):
            _point(out / name, f"{CURRENT}/{name}")
    _point(out / CURRENT, f"{VERSIONS}/{version.name}")
    for name in _PUBLIC:
        if name in names and not _is_our_link(out / name):
            _point(out / name, f"{CURRENT}/{name}")
        elif name not in names and _is_ours(out / name, previous):
            _set_aside(out / name)
    _sync(out)


def _point(link: Path, target: str) -> None:
    fresh = link.parent / VERSIONS / ".link"
    fresh.unlink(missing_ok=True)
    fresh.symlink_to(target)
    if not link.is_symlink() and link.is_dir():  # A copy that followed the links.
        _set_aside(link)
    fresh.replace(link)


def _set_aside(path: Path) -> None:
    if path.is_symlink():
        path.unlink()
    elif path.exists():
        aside = Path(tempfile.mkdtemp(prefix=".old-", dir=path.parent / VERSIONS))
        path.rename(aside / path.name)


def _prune(versions: Path, keep: str) -> None:
    import fcntl

    for version in versions.iterdir():
        if version.name not in (keep, _LOCK):
            with suppress(BlockingIOError):
                with (
                    suppress(FileNotFoundError, NotADirectoryError),
                    (version / MANIFEST).open("rb") as file,
                ):
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    (version / MANIFEST).unlink()
                remove_matching(version, _OWN_FILES)
                for folder, *_ in os.walk(version, topdown=False):
                    with suppress(OSError):
                        Path(folder).rmdir()


def _is_ours(path: Path, manifest: Manifest | None) -> bool:
    """Return whether the path is our link, or a copy of what it led to, and no user's folder."""
    listed = [MANIFEST, *manifest["files"]] if manifest else []
    return _is_our_link(path) or any(name.partition("/")[0] == path.name for name in listed)


def _is_our_link(path: Path) -> bool:
    return path.is_symlink() and str(path.readlink()) == f"{CURRENT}/{path.name}"


def _sync(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
