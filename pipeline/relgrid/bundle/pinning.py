"""One version of a bundle, whose files stay the same while it is open."""

import json
import os
import weakref
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from relgrid.bundle.fetching import Mirror
from relgrid.bundle.manifest import MANIFEST, VERSIONS, NotABundle, read_manifest
from relgrid.bundle.manifest_types import Manifest
from relgrid.errors import RelgridError, Unreachable
from relgrid.runtime.locks import hold
from relgrid.runtime.remote import Address, Place, place_of
from relgrid.settings.locations import cache_root

Location = str | os.PathLike[str] | Address
_ATTEMPTS = 5
"""A path can lead nowhere for an instant, if a build moves a link while it is followed."""


class Version(ABC):
    def __init__(self, manifest: Manifest, place: Place, home: Path, held: IO[bytes]) -> None:
        self.manifest, self.place = manifest, place
        self.home = home
        """The bundle's folder on this machine, from which the way to its cache starts."""
        self.key = home, manifest["version"]
        weakref.finalize(self, held.close)

    @abstractmethod
    def open(self, name: str, columns: Collection[str] | None = None) -> pa.NativeFile:
        """Return one of the files, of which at least these columns can be read."""

    @abstractmethod
    def folder(self, table: str = "") -> Path:
        """Return a local bundle folder that has this table's files, or else all of them."""


class LocalVersion(Version):
    """Its files are at the visible paths until a build moves them to .versions/VERSION."""

    def __init__(self, manifest: Manifest, root: Path) -> None:
        self._root, self._retired = root, root / VERSIONS / manifest["version"]
        for _ in range(_ATTEMPTS):
            if held := self._hold(manifest["version"]):
                break
        else:
            raise NotABundle(f"{root} was removed or replaced since it was opened. Open it again.")
        self._stat = os.fstat(held.fileno())
        home = root.parents[1] if root.parent.name == VERSIONS else root
        super().__init__(manifest, root, home, held)

    def __reduce__(self) -> tuple[Any, ...]:
        return LocalVersion, (self.manifest, self._root)

    def open(self, name: str, columns: Collection[str] | None = None) -> pa.NativeFile:
        for _ in range(_ATTEMPTS):
            with suppress(FileNotFoundError, NotADirectoryError):
                return pa.OSFile(os.fsencode(self._retired / name))
            with suppress(FileNotFoundError, NotADirectoryError):
                file = pa.OSFile(os.fsencode(self._root / name))
                if self._is_visible():  # Still so after the file was opened, so it is ours.
                    return file
                file.close()
        raise FileNotFoundError("there is no such file")

    def folder(self, table: str = "") -> Path:
        return self._retired if (self._retired / (table or MANIFEST)).exists() else self._root

    def _is_visible(self) -> bool:
        if os.path.samestat((self._root / MANIFEST).stat(), self._stat):
            return True
        return read_manifest(self._root)["version"] == self.manifest["version"]

    def _hold(self, version: str) -> IO[bytes] | None:
        for folder in (self._retired, self._root):
            with suppress(FileNotFoundError, NotADirectoryError):
                file = hold(folder / MANIFEST)
                with suppress(ValueError):
                    if os.fstat(file.fileno()).st_nlink and json.load(file)["version"] == version:
                        return file
                file.close()
        return None


class RemoteVersion(Version):
    """Its files are fetched into the cache when first read."""

    def __init__(self, manifest: Manifest, address: Address, cache: Path) -> None:
        self._arguments = manifest, address, cache
        self._mirror = Mirror(manifest, address, cache)
        super().__init__(manifest, address, self._mirror.root, self._mirror.hold())

    def __reduce__(self) -> tuple[Any, ...]:
        return RemoteVersion, self._arguments

    def open(self, name: str, columns: Collection[str] | None = None) -> pa.NativeFile:
        table, _, rest = name.partition("/")
        if rest == "part-000000.parquet":  # All tables but the examples are read whole.
            self._mirror.fetch_table(table, columns)
        return pa.OSFile(os.fsencode(self._mirror.fetch(name, columns)))

    def folder(self, table: str = "") -> Path:
        self._mirror.fetch_table(table)
        return self.home


def pin(
    location: Location,
    cache: str | os.PathLike[str] | None = None,
    storage_options: Mapping[str, Any] | None = None,
) -> Version:
    """Return the version that a folder, a zip file or an address has now."""
    place = locate(location, storage_options)
    while True:
        manifest = read_manifest(place)
        if isinstance(place, Address):
            return RemoteVersion(manifest, place, cache_root(cache))
        try:
            return LocalVersion(manifest, place.resolve())
        except NotABundle:
            if read_manifest(place)["version"] == manifest["version"]:
                raise


def locate(location: Location, storage_options: Mapping[str, Any] | None = None) -> Place:
    """Return the bundle's folder, which in a zip file may lie below the top."""
    place = place_of(location, storage_options)
    if isinstance(place, Path):
        if not (place.is_file() and zipfile.is_zipfile(place)):
            return place
        top = Address(f"zip://::{place.absolute()}")
    elif str(place).lower().endswith(".zip") and "::" not in str(place) and place.is_file():
        top = place.inside_zip()
    else:
        return place
    folders = {
        f"/{name}".removesuffix(f"/{MANIFEST}").split("/.")[0][1:]
        for name in top.sizes()
        if Path(name).name == MANIFEST
    }
    return top / folders.pop() if len(folders) == 1 else top


def is_bundle(location: Location) -> bool:
    """Return whether there is a bundle, even a damaged one, rather than data or nothing."""
    try:
        place = locate(location)
        return (isinstance(place, Path) and (place / MANIFEST).exists()) or bool(
            read_manifest(place)
        )
    except Unreachable:
        raise
    except RelgridError, OSError:
        return False
