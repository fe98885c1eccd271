"""Digests of values, files and folders."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from relgrid.errors import RelgridError


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_unchanged(path: Path, sha256: str) -> None:
    """Refuse a file whose digest has changed.

    What was read from a file must not be stored under the digest of other bytes.
    """
    if file_digest(path) != sha256:
        raise RelgridError(f"{path} changed while it was read. Try again once it is written.")


def folder_digest(folder: Path) -> str:
    """Return one SHA-256 for the names and bytes of a folder's files, hidden ones apart."""
    names = sorted(path.relative_to(folder) for path in _visible_files(folder, ()))
    listing = [(name.as_posix(), file_digest(folder / name)) for name in names]
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def _visible_files(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Yield the files below a folder, through symbolic links too, unless one leads in a circle."""
    if (real := folder.resolve()) not in above:
        for path in folder.glob("[!.]*"):
            if path.is_dir():
                yield from _visible_files(path, (*above, real))
            elif path.is_file():
                yield path


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]
