"""Reading a bundle's manifest, and checking its files against it."""

import json
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from relgrid.bundle.manifest_types import Manifest
from relgrid.bundle.schema import TABLES
from relgrid.errors import RelgridError
from relgrid.runtime.digests import file_digest
from relgrid.runtime.remote import TRANSFERS, Absent, Address, Place, Refused, files_below

FORMAT = 1
MANIFEST, VERSIONS, CURRENT = "manifest.json", ".versions", ".current"

_KEYS = {"version", "files", "splits", "relations", "labels", "counts", "encoder"}


class NotABundle(RelgridError):
    """The manifest is absent, damaged or someone else's."""


class BadFile(RelgridError):
    """A remote file is not what the manifest says."""

    def __init__(self, name: str, is_missing: bool) -> None:
        super().__init__(f"{name} is {'missing' if is_missing else 'damaged'}")


def read_manifest(place: Place) -> Manifest:
    """Return the manifest, also of a copy that lost its links and has a hidden version alone."""
    try:
        return _read(place)
    except NotABundle:
        if isinstance(place, Path):
            with suppress(NotABundle):
                return _read(place / CURRENT)
        names = files_below(place / VERSIONS)
        found = [name.split("/")[0] for name in names if re.fullmatch(rf"\w[^/]*/{MANIFEST}", name)]
    # Beside visible data, a hidden version is one that was replaced.
    if not found or files_below(place / "examples"):
        return _read(place)  # A build may have been moving it.
    if len(found) > 1:
        raise NotABundle(
            f"{place} was copied without its links, and nothing tells which version is the latest. "
            f"Open one of {', '.join(sorted(found))} in {place / VERSIONS}."
        )
    return _read(place / VERSIONS / found[0])


def _read(folder: Place) -> Manifest:
    try:
        content = (folder / MANIFEST).read_bytes()
    except Absent, FileNotFoundError, NotADirectoryError, IsADirectoryError:
        raise NotABundle(
            f"{folder} is not a bundle: it has no {MANIFEST}. "
            "Pass the folder that `relgrid build --out` wrote."
        ) from None
    try:
        manifest = json.loads(content)
        if manifest["format"] > FORMAT:
            raise RelgridError(
                f"{folder} is a bundle of format {manifest['format']}, and this relgrid reads up "
                f"to format {FORMAT}. Upgrade relgrid to a newer release to open it."
            )
        whole = manifest.keys() >= _KEYS and not any(
            map(_leads_outside, [manifest["version"], *manifest["files"]])
        )
    except ValueError, KeyError, TypeError, RecursionError:
        whole = False
    if not whole:
        raise NotABundle(
            f"{folder / MANIFEST} is damaged, or not relgrid's. Copy or build the bundle again."
        )
    return manifest


def _leads_outside(name: str) -> bool:
    """Return whether a name would leave its folder, as a path or as a chain of addresses."""
    return Path(name).is_absolute() or ".." in Path(name).parts or "::" in name


def find_damage(place: Place) -> list[str]:
    """Return one line for each of the bundle's files that is missing or damaged."""
    manifest = read_manifest(place)
    with ThreadPoolExecutor(TRANSFERS) as pool:
        problems = pool.map(partial(_problem, place, manifest), manifest["files"])
        return [str(problem) for problem in problems if problem]


def find_strays(place: Place) -> list[str]:
    """Return one line for each added Parquet file, which readers that glob would take for data."""
    files = read_manifest(place)["files"]
    found = (f"{table}/{name}" for table in TABLES for name in sorted(files_below(place / table)))
    return [
        f"{name} is not in the manifest"
        for name in found
        if name.endswith(".parquet") and name not in files
    ]


def _problem(place: Place, manifest: Manifest, name: str) -> BadFile | None:
    if isinstance(place, Address):
        with tempfile.TemporaryDirectory(prefix="relgrid-") as scratch:
            try:
                download_checked(place, manifest, name, Path(scratch, "file"))
            except BadFile as problem:
                return problem
        return None
    copies = (folder / name for folder in (place, place / VERSIONS / manifest["version"]))
    found = set(map(file_digest, {path.resolve() for path in copies if path.is_file()}))
    return None if found == {manifest["files"][name]["sha256"]} else BadFile(name, not found)


def download_checked(address: Address, manifest: Manifest, name: str, target: Path) -> None:
    """Download one of a bundle's files, from its visible path or where a rebuild has put it."""
    is_missing = True
    for folder in (address, address / VERSIONS / manifest["version"]):
        try:
            (folder / name).download(target)
        except Absent:
            continue
        except Refused:
            # A store that allows no listing refuses access to what is not there.
            if folder is address:
                raise
            break
        if file_digest(target) == manifest["files"][name]["sha256"]:
            return
        is_missing = False
    raise BadFile(name, is_missing)
