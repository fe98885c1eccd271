"""Reading a bundle's manifest, and checking its files against it."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from relgrid.bundle.manifest_types import Manifest
from relgrid.bundle.schema import TABLES
from relgrid.errors import RelgridError
from relgrid.runtime.digests import file_digest

FORMAT = 1
MANIFEST = "manifest.json"

_KEYS = {"version", "files", "splits", "relations", "labels", "counts", "encoder"}


class NotABundle(RelgridError):
    """The manifest is absent, damaged or someone else's."""


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise NotABundle(
            f"{folder} is not a bundle: it has no {MANIFEST}. "
            "Pass the folder that `relgrid build --out` wrote."
        )
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] > FORMAT:
            raise RelgridError(
                f"{folder} is a bundle of format {manifest['format']}, and this relgrid reads up "
                f"to format {FORMAT}. Upgrade relgrid to a newer release to open it."
            )
        whole = manifest.keys() >= _KEYS and not any(
            Path(name).is_absolute() or ".." in Path(name).parts
            for name in [manifest["version"], *manifest["files"]]
        )
    except (ValueError, KeyError, TypeError, RecursionError):
        whole = False
    if not whole:
        raise NotABundle(f"{path} is damaged, or not relgrid's. Copy or build the bundle again.")
    return manifest


def find_damage(folder: Path) -> list[str]:
    """Return one line for each of the bundle's files that is missing or damaged."""
    files = read_manifest(folder)["files"]

    def check(name: str) -> str | None:
        if not (folder / name).is_file():
            return f"{name} is missing"
        return None if file_digest(folder / name) == files[name]["sha256"] else f"{name} is damaged"

    with ThreadPoolExecutor(4) as pool:
        return [problem for problem in pool.map(check, files) if problem]


def find_strays(folder: Path) -> list[str]:
    """Return one line for each added Parquet file, which readers that glob would take for data."""
    files = read_manifest(folder)["files"]
    found = (
        path.relative_to(folder).as_posix()
        for table in TABLES
        for path in sorted((folder / table).rglob("*.parquet"))
    )
    return [f"{name} is not in the manifest" for name in found if name not in files]
