"""The cache's copy of a remote bundle: the files that were used, checked against the manifest."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

from relgrid.bundle.manifest import MANIFEST, BadFile, download_checked, read_manifest
from relgrid.bundle.manifest_types import FileEntry, Manifest
from relgrid.errors import RelgridError
from relgrid.runtime.digests import digest, file_digest
from relgrid.runtime.files import atomic_write
from relgrid.runtime.locks import hold, locked
from relgrid.runtime.remote import TRANSFERS, Address

TEXTS = ".texts"
"""Has files of vectors with a hole in place of each run of embeddings."""


def ranges_digest(path: Path, ranges: Iterable[list[int]]) -> str:
    found = hashlib.sha256()
    with path.open("rb") as file:
        for start, end in ranges:
            file.seek(start)
            found.update(file.read(end - start))
    return found.hexdigest()


class Mirror:
    """Processes may share one. Each file is fetched once, and appears whole."""

    def __init__(self, manifest: Manifest, address: Address, cache: Path) -> None:
        self.manifest, self.address = manifest, address
        self.root = cache / "bundles" / digest(manifest)
        self._checked: set[Path] = set()

    def hold(self) -> IO[bytes]:
        """Return a file that keeps pruning away while it is open."""
        path, content = self.root / MANIFEST, json.dumps(self.manifest).encode()
        try:
            self._keep(
                path, lambda: path.read_bytes() == content, lambda to: to.write_bytes(content)
            )
            return hold(path)
        except OSError as error:
            raise RelgridError(
                f"Cannot keep the files of {self.address} in {self.root.parents[1]}: "
                f"{error.strerror}. Set RELGRID_CACHE to another folder."
            ) from None

    def fetch(self, name: str, columns: Collection[str] | None = None) -> Path:
        """Return a local file that has at least these columns."""
        path, entry = self.root / name, self.manifest["files"][name]
        if columns and "embedding" not in columns and "texts" in entry and not path.exists():
            with suppress(RelgridError):  # Not every server gives ranges. The whole file serves.
                return self._fetch_texts(name, entry)
        try:
            download = partial(download_checked, self.address, self.manifest, name)
            return self._keep(path, lambda: file_digest(path) == entry["sha256"], download)
        except BadFile as error:
            if read_manifest(self.address)["version"] != self.manifest["version"]:
                raise RelgridError(
                    f"{self.address} was replaced since it was opened. Open it again."
                ) from None
            raise RelgridError(
                f"In {self.address}, {error}. `relgrid verify` lists such files; copy or build "
                "the bundle again."
            ) from None

    def fetch_table(self, table: str, columns: Collection[str] | None = None) -> None:
        names = [name for name in self.manifest["files"] if name.startswith(table)]
        with ThreadPoolExecutor(TRANSFERS) as pool:
            list(pool.map(partial(self.fetch, columns=columns), names))

    def _fetch_texts(self, name: str, entry: FileEntry) -> Path:
        path, ranges = self.root / TEXTS / name, entry["texts"]["ranges"]

        def is_right(file: Path = path) -> bool:
            return ranges_digest(file, ranges) == entry["texts"]["sha256"]

        def download(target: Path) -> None:
            with target.open("wb") as file:
                blocks = (self.address / name).read_ranges(ranges)
                for (start, _), block in zip(ranges, blocks, strict=True):
                    file.seek(start)
                    file.write(block)
            if target.stat().st_size != entry["bytes"] or not is_right(target):
                raise BadFile(name, is_missing=False)

        return self._keep(path, is_right, download)

    def _keep(
        self, path: Path, is_right: Callable[[], bool], make: Callable[[Path], object]
    ) -> Path:
        """Return the path, after making its file unless a right one is there."""
        if path not in self._checked or not path.exists():
            with locked(path.with_name(f".{path.name}.lock")):
                if not (path.exists() and is_right()):
                    with atomic_write(path) as draft:
                        make(draft)
            self._checked.add(path)
        return path
