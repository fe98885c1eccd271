"""Files at an fsspec address, with retries, and with failures that show no credentials."""

import errno
import os
import re
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from relgrid.errors import RelgridError, Unreachable
from relgrid.settings.locations import USER, is_address, without_credentials

ATTEMPTS = 3
FIRST_PAUSE = 0.5
TRANSFERS = 4
_PACKAGES = {"s3": "s3fs", "s3a": "s3fs", "gs": "gcsfs", "gcs": "gcsfs", "az": "adlfs"}
_PACKAGES |= {"abfs": "adlfs", "sftp": "paramiko", "http": "aiohttp", "https": "aiohttp"}
# Each storage library has its own classes for these, and none of them is imported here.
_TRANSIENT = re.compile("Connect|Timeout|Payload|Incomplete|Streaming|HTTPClientError")
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)


class Absent(RelgridError):
    """There is nothing at the address."""


class Refused(RelgridError):
    """The credentials are absent or wrong, or do not allow this."""


@dataclass(frozen=True, repr=False)
class Address:
    """A file or folder that fsspec reaches. As text, it never shows credentials."""

    url: str
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """fsspec's `storage_options`."""

    def __repr__(self) -> str:
        return without_credentials(self.url)

    def __truediv__(self, name: str) -> Address:
        """Return the address of a file below this one. A query or a chain's rest stays last."""
        scheme, rest = self.url.split("://", 1)
        start = user.end() - 3 if (user := USER.match(f"://{rest}", 3)) else 0
        end = re.compile(r"::(?=[a-z/])|\?|$").search(rest, start)
        assert end
        folder = rest[: end.start()].rstrip("/")
        path = f"{folder}/{name}" if folder else name
        return replace(self, url=f"{scheme}://{path}{rest[end.start() :]}")

    @property
    def is_http(self) -> bool:
        return self.url.lower().startswith(("http://", "https://"))

    def inside_zip(self) -> Address:
        """Return the address of the top folder in this zip file."""
        url, options = self._url_and_options()
        return Address(f"zip://::{url}", {url.partition("://")[0]: options})

    def call[T](self, verb: str, action: Callable[[Any, str], T]) -> T:
        """Return `action(file system, path)`, which is repeated after a transient failure."""
        for attempt in range(ATTEMPTS):
            time.sleep(FIRST_PAUSE * attempt)
            try:
                return action(*self._file_system())
            except RelgridError:
                raise
            except Exception as error:
                failure = _failure(error, f"Cannot {verb} {self}")
            if not isinstance(failure, Unreachable):
                break
        raise failure

    def read_bytes(self) -> bytes:
        return self.call("read", lambda fs, path: fs.cat_file(path))

    def read_ranges(self, ranges: Sequence[Sequence[int]]) -> list[bytes]:
        def read(fs: Any, path: str) -> list[bytes]:
            starts, ends = map(list, zip(*ranges, strict=True))
            blocks = fs.cat_ranges([path] * len(ranges), starts, ends)
            for block in blocks:
                if isinstance(block, Exception):
                    raise block
            return blocks

        return self.call("read", read)

    def replace_with(self, content: bytes) -> None:
        """Write a small file in one step: as an object store always does, or else by renaming."""

        def write(fs: Any, path: str) -> None:
            if _has_objects(fs):
                fs.pipe_file(path, content)
            else:
                fs.pipe_file(_with_parent(fs, draft := f"{path}.relgrid-draft"), content)
                fs.mv(draft, path)

        self.call("write", write)

    def download(self, target: Path) -> None:
        self.call("read", lambda fs, path: fs.get_file(path, str(target)))

    def upload(self, source: Path) -> None:
        self.call("write", lambda fs, path: fs.put_file(str(source), _with_parent(fs, path)))

    def copy_within(self, source: str, target: str) -> None:
        """Copy one of this folder's files, on the server if it can do that."""

        def copy(fs: Any, path: str) -> None:
            to = _with_parent(fs, f"{path}/{target}")
            try:
                fs.cp_file(f"{path}/{source}", to)
            except NotImplementedError:
                with fs.open(f"{path}/{source}") as old, fs.open(to, "wb") as new:
                    shutil.copyfileobj(old, new)

        self.call("write in", lambda fs, path: copy(fs, path.rstrip("/")))

    def remove_within(self, names: Iterable[str]) -> None:
        with ThreadPoolExecutor(TRANSFERS) as pool:
            list(pool.map(lambda name: (self / name).unlink(), names))

    def unlink(self) -> None:
        with suppress(Absent):
            self.call("remove", lambda fs, path: fs.rm_file(path))

    def is_file(self) -> bool:
        return self.call("read", lambda fs, path: fs.isfile(path))

    def stamp(self) -> str:
        """Return a value that changes when the file does."""
        return self.call("read", lambda fs, path: str(fs.ukey(path)))

    def sizes(self) -> dict[str, int]:
        """Return the size of each file below this folder, by its relative path."""

        def find(fs: Any, path: str) -> dict[str, int]:
            start = f"{path.strip('/')}/".lstrip("/")
            return {
                name.lstrip("/").removeprefix(start): about["size"]
                for name, about in fs.find(path, detail=True).items()
                if name.lstrip("/").startswith(start) and not name.endswith("/")
            }

        try:
            return self.call("list", find)
        except Absent:
            return {}

    def _file_system(self) -> tuple[Any, str]:
        """Return fsspec's object and path. None is kept, since a forked worker needs its own."""
        url, options = self._url_and_options()
        try:
            from fsspec.core import url_to_fs

            fs, path = url_to_fs(url, **options)
        except ImportError:
            schemes = re.findall(r"(\w+)://", str(self).lower())
            package = _PACKAGES.get(schemes[-1], f"the fsspec package for {schemes[-1]}://")
            raise RelgridError(f"To reach {self}, install fsspec and {package}.") from None
        except ValueError as error:
            if "Protocol not known" not in str(error):
                raise
            raise RelgridError(f"fsspec knows no such address as {self}. Check it.") from None
        fs.invalidate_cache()
        return fs, path

    def _url_and_options(self) -> tuple[str, dict[str, Any]]:
        """Return both, with the keys of s3://KEY:SECRET@BUCKET among the options."""
        if not (self.url.startswith(("s3://", "s3a://")) and (user := USER.search(self.url))):
            return self.url, dict(self.options)
        key, _, secret = user[0][:-1].partition(":")
        keys = {"key": unquote(key), "secret": unquote(secret)}
        return USER.sub("", self.url), {**self.options, **keys}


Place = Path | Address


def place_of(
    location: str | os.PathLike[str] | Address, options: Mapping[str, Any] | None = None
) -> Place:
    if isinstance(location, Address):
        return location
    text = os.fspath(location)
    if text.startswith("file://"):
        path = text.removeprefix("file://")
        return Path(path if Path(path).exists() else unquote(path)).expanduser()
    return Address(text, options or {}) if is_address(text) else Path(text).expanduser()


def place_name(place: Place) -> str:
    """Return one name for all spellings of a place. It has no credentials."""
    return str(place.resolve()) if isinstance(place, Path) else str(place).rstrip("/")


def files_below(folder: Place) -> list[str]:
    """Return the relative paths of a folder's files, or none if it cannot be listed."""
    if isinstance(folder, Path):
        return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
    try:
        return [] if folder.is_http else list(folder.sizes())
    except Refused:
        return []


def _has_objects(fs: Any) -> bool:
    return fs.async_impl or fs.protocol == "hf"


def _with_parent(fs: Any, path: str) -> str:
    """Return the path, once its folder exists. An object store has no folders to make."""
    if not _has_objects(fs):
        fs.makedirs(fs._parent(path), exist_ok=True)
    return path


def _failure(error: Exception, what: str) -> RelgridError:
    """Return the error in a few words. Its own text may repeat the address or a signature."""
    causes = list(_causes(error))
    kinds = " ".join(kind.__name__ for cause in causes for kind in type(cause).__mro__)
    status = next(filter(None, map(_status, causes)), None)
    if getattr(error, "errno", None) == errno.ENOSPC:
        return RelgridError(f"{what}: the disk is full. Check the free space.")
    if status in (401, 403) or isinstance(error, PermissionError) or "Credential" in kinds:
        return Refused(f"{what}: access was refused. Check the credentials and permissions.")
    if re.search("SSL|Certificate", kinds):
        return RelgridError(f"{what}: the server's certificate was refused. Check the address.")
    if status in _TRANSIENT_STATUSES:
        return Unreachable(f"{what}: the server answered {status}. Try again.")
    if _TRANSIENT.search(kinds):
        return Unreachable(f"{what}: the connection failed or broke off. Check it, and try again.")
    if status == 404 or isinstance(error, FileNotFoundError | NotADirectoryError | KeyError):
        return Absent(f"{what}: there is no such file or bucket. Check the address.")
    if isinstance(error, NotImplementedError):
        return RelgridError(f"{what}: that kind of storage does not allow it. Use another address.")
    reason = f"the server answered {status}" if status else type(error).__name__
    return RelgridError(f"{what}: {reason}. Check the address and the storage's settings.")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _status(error: BaseException) -> int | None:
    reply = getattr(error, "response", None)
    if isinstance(reply, dict):
        return reply.get("ResponseMetadata", {}).get("HTTPStatusCode")
    return getattr(error, "status", None) or getattr(reply, "status_code", None)
