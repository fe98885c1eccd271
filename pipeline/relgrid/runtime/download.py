"""Local copies of remote files, which are checked before they get their name."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from relgrid.errors import RelgridError
from relgrid.runtime.cache import Cache, is_intact
from relgrid.runtime.digests import digest, file_digest
from relgrid.runtime.files import require_file
from relgrid.runtime.remote import Address
from relgrid.settings.locations import is_address, without_credentials
from relgrid.settings.paths import is_url
lazy from relgrid.runtime.http_download import fetch, require_valid

Copy = dict[str, Any]
"""A download's `sha256`, and the `headers` that ask whether it has changed."""
log = logging.getLogger("relgrid")


@contextmanager
def local_copy(
    location: str, cache: Cache, refresh: bool, remedy: str
) -> Iterator[tuple[Path, str]]:
    """Yield a local file and its SHA-256, from a path, a URL or an fsspec address.

    Each may end in `#sha256=DIGEST`. A download replaces the address's last good one only once the
    block has accepted it.
    """
    address, _, pinned = location.partition("#sha256=")
    if not is_address(address):
        path = require_file(Path(address).expanduser())
        yield path, _checked(path, str(path), pinned.lower(), remedy)
        return
    if is_url(address):
        require_valid(address, remedy)
    remote = _Remote(address, pinned.lower(), cache, remedy)
    with cache.lock("addresses", remote.key):
        last = remote.last_good()
        now = last if last and (pinned or not refresh) else remote.download(last)
        cache.used.add(remote.file(now).parent)
        if not last:
            remote.remember(now)
        try:
            yield remote.file(now), now["sha256"]
        except RelgridError as error:
            if last in (None, now):
                remote.remember({})
            message = str(error).replace(str(remote.file(now)), without_credentials(address))
            raise RelgridError(message) from None
        if last and now != last:
            remote.remember(now)


class _Remote:
    def __init__(self, url: str, pinned: str, cache: Cache, remedy: str) -> None:
        self.url, self.pinned, self.cache, self.remedy = url, pinned, cache, remedy
        self.key = digest(url, pinned)
        # The readers tell a format by its name.
        self.name = "file" + "".join(Path(file_name(url)).suffixes[-2:])[-40:]

    def file(self, copy: Copy) -> Path:
        return self.cache.path("downloads", self._entry(copy)) / self.name

    def last_good(self) -> Copy | None:
        copy = {"sha256": self.pinned} if self.pinned else self.cache.recall("addresses", self.key)
        return copy if copy and is_intact(self.file(copy).parent) else None

    def remember(self, copy: Copy) -> None:
        self.cache.remember("addresses", self.key, copy)

    def download(self, last: Copy | None) -> Copy:
        part = self.cache.scratch("addresses", self.key).with_suffix(".part")
        fetch = self._fetch if is_url(self.url) else self._fetch_with_fsspec
        headers = fetch(part, last["headers"] if last else {})
        if headers is None:
            assert last
            return last
        try:
            what = f"The download of {without_credentials(self.url)}"
            copy = {"sha256": _checked(part, what, self.pinned, self.remedy), "headers": headers}
            self.cache.entry(
                "downloads", self._entry(copy), lambda to: part.rename(to / self.name).name
            )
        finally:
            part.unlink(missing_ok=True)
        return copy

    def _entry(self, copy: Copy) -> str:
        return digest(copy["sha256"], self.name)

    def _fetch_with_fsspec(self, part: Path, conditions: dict[str, str]) -> dict[str, str] | None:
        address = Address(self.url)
        if (now := {"stamp": address.stamp()}) == conditions:
            return None
        log.info("Downloading %s", address)
        address.download(part)
        return now

    def _fetch(self, part: Path, conditions: dict[str, str]) -> dict[str, str] | None:
        return fetch(self.url, part, conditions, bool(self.pinned), self.remedy)


def file_name(location: str) -> str:
    address = location.partition("#sha256=")[0]
    if is_url(address):
        return Path(unquote(urlsplit(address).path)).name
    if is_address(address):  # Of a chain such as zip://a.csv::s3://b.zip, the innermost file.
        address = without_credentials(address).partition("://")[2].partition("::")[0]
    return Path(address).name


def _checked(path: Path, what: str, pinned: str, remedy: str) -> str:
    found = file_digest(path)
    if pinned not in ("", found):
        raise RelgridError(
            f"{what} is corrupt or has changed: its SHA-256 is {found}, not {pinned}. "
            f"Fetch it again, pin the new digest if you trust it, or {remedy}."
        )
    return found
