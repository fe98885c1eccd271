"""Inputs at a URL, at an fsspec address or on the Hugging Face Hub, as local files."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from relgrid.errors import RelgridError
from relgrid.inputs.formats.records import READERS, name_parts
from relgrid.inputs.hub_data import fetch_data_set, hub_address
from relgrid.inputs.label_files import label_file_names
from relgrid.inputs.reading import Reading
from relgrid.runtime.cache import Cache
from relgrid.runtime.digests import digest
from relgrid.runtime.download import file_name, local_copy
from relgrid.runtime.remote import Address
from relgrid.settings.locations import is_address, without_credentials
from relgrid.settings.paths import is_url

MAX_FILES = 20_000
_KEPT_SUFFIXES = {*READERS, ".lst", ".label", ".labels", ".html", ".htm"}


@dataclass
class Fetched:
    """The inputs and labels files as paths, each perhaps after SPLIT=."""

    inputs: list[str] = field(default_factory=list)
    label_files: list[str] = field(default_factory=list)
    class_names: dict[Path, Mapping[str, Sequence[str]]] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    """The address, without credentials, that each local copy stands for."""


@contextmanager
def fetch_inputs(reading: Reading, cache: Cache) -> Iterator[Fetched]:
    """Yield local copies, which are fetched again only if they have changed.

    An error in the block names the address in place of its copy.
    """
    fetched = Fetched()
    for item in reading.inputs:
        split, location = _split_address(item)
        if location and (on_hub := hub_address(location)):
            files = fetch_data_set(on_hub)
            fetched.inputs += [_named(split or file.split, file.path) for file in files]
            fetched.class_names |= {file.path: file.class_names for file in files}
            fetched.origins |= {str(file.path): file.address for file in files}
        else:
            fetched.inputs.append(_as_local(item, fetched, cache, with_labels=True))
    for item in reading.settings.label_files:
        fetched.label_files.append(_as_local(item, fetched, cache, with_labels=False))
    try:
        yield fetched
    except RelgridError as error:
        message = str(error)
        for copy, address in fetched.origins.items():
            message = message.replace(copy, address)
        raise type(error)(message) from None


def _split_address(item: str) -> tuple[str | None, str | None]:
    """Return the split and the address of ADDRESS or SPLIT=ADDRESS. A path has neither."""
    split, _, rest = item.partition("=")
    if is_address(item):
        return None, item
    return (split, rest) if is_address(rest) else (None, None)


def _named(split: str | None, path: Path) -> str:
    return f"{split}={path}" if split else str(path)


def _as_local(item: str, fetched: Fetched, cache: Cache, with_labels: bool) -> str:
    split, location = _split_address(item)
    if not location:
        return item
    plain = location.partition("#sha256=")[0]
    # The folder above it may name a file's split or language.
    above = PurePosixPath(without_credentials(plain).partition("::")[0]).parent.name
    top = PurePosixPath(_safe(above), _safe(file_name(plain)))
    files = {top / name: inner for name, inner in _files_under(plain).items()}
    if not files:
        files = {top: location}
        if with_labels and plain == location and (labels := _labels_beside(location)):
            files[top.with_name(file_name(labels))] = labels
    path = _copies(files, cache) / top
    fetched.origins[str(path)] = without_credentials(plain).rstrip("/")
    return _named(split, path)


def _safe(name: str) -> str:
    return "data" if name in ("", ".", "..") else name


def _files_under(location: str) -> dict[str, str]:
    """Return the address of each file of use in a folder, by its relative path."""
    folder = Address(location)
    sizes = {} if is_url(location) else folder.sizes()
    names = [
        name
        for name in sorted(sizes)
        if name_parts(Path(name))[1] in _KEPT_SUFFIXES
        and not any(part.startswith(".") or not part for part in name.split("/"))
    ]
    if len(names) > MAX_FILES or (sizes and not names):
        raise RelgridError(
            f"{folder} has {len(names):,} data files, and a folder may have from 1 to "
            f"{MAX_FILES:,}. Name the data's own folder, or its files."
        )
    return {name: (folder / name).url for name in names}


def _labels_beside(location: str) -> str | None:
    """Return the address of the file's labels, if they lie beside it under their usual name."""
    name = file_name(location)
    before, found, after = location.rpartition(name)
    if not (name and found) or "?" in location:  # A signature is good for one file.
        return None
    beside = Address(before + label_file_names(Path(name))[0] + after)
    try:
        return beside.url if beside.is_file() else None
    except RelgridError as error:
        if type(error) is not RelgridError:
            raise
        return None  # A bucket that may not be listed refuses, where others say "absent".


def _copies(files: Mapping[PurePosixPath, str], cache: Cache) -> Path:
    """Return a folder that has the files under these names, which tell splits and formats."""
    copies = {}
    for name, location in files.items():
        with local_copy(location, cache, True, "pass a copy of the file") as copy:
            copies[str(name)] = copy

    def make(folder: Path) -> None:
        for name, (path, _) in copies.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            try:
                os.link(path, folder / name)
            except OSError:
                shutil.copyfile(path, folder / name)

    key = digest({name: sha256 for name, (_, sha256) in copies.items()})
    return cache.entry("downloads", key, make)
