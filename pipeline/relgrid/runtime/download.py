"""Downloads that stream, resume, retry and are checked before they get their name."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import requests
from tenacity import RetryCallState

from relgrid.errors import RelgridError
from relgrid.runtime import network
from relgrid.runtime.cache import Cache, is_intact
from relgrid.runtime.digests import digest, file_digest
from relgrid.runtime.files import require_file
from relgrid.runtime.progress import progress_bar
from relgrid.runtime.remote import Address
from relgrid.settings.locations import is_address, without_credentials
from relgrid.settings.paths import is_url

Headers = dict[str, str]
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
    try:
        if is_url(address):
            requests.Request("GET", address).prepare()
    except requests.RequestException:
        raise RelgridError(f"A source's URL is not valid. Check it, or {remedy}.") from None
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

    def _fetch_with_fsspec(self, part: Path, conditions: Headers) -> Headers | None:
        address = Address(self.url)
        if (now := {"stamp": address.stamp()}) == conditions:
            return None
        log.info("Downloading %s", address)
        address.download(part)
        return now

    def _fetch(self, part: Path, conditions: Headers) -> Headers | None:
        """Return the conditions for the next request, or None if the file has not changed."""
        furthest = attempts_before = 0

        def failures(state: RetryCallState) -> int:
            """Return the number of failures since the download last came further."""
            nonlocal furthest, attempts_before
            if (size := part.stat().st_size if part.exists() else 0) > furthest:
                furthest, attempts_before = size, state.attempt_number - 1
            return state.attempt_number - attempts_before

        try:
            return network.retrying(failures)(
                _continue, self.url, part, conditions, bool(self.pinned)
            )
        except requests.RequestException as error:
            what = f"Cannot download {without_credentials(self.url)}"
            remedy = f"Try again, which resumes the download, or {self.remedy}."
            raise network.failure(error, what, remedy) from None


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


def _continue(url: str, part: Path, conditions: Headers, pinned: bool) -> Headers | None:
    """Append the rest of the file, or start over unless it is known to be the same file."""
    stamp = part.with_suffix(".stamp")
    validator = stamp.read_text("latin-1") if stamp.exists() else ""
    have = part.stat().st_size if part.exists() and (validator or pinned) else 0
    headers = conditions | {"Accept-Encoding": "identity"}
    if have:
        headers |= {"Range": f"bytes={have}-"} | ({"If-Range": validator} if validator else {})
    with requests.get(url, headers=headers, stream=True, timeout=network.TIMEOUT) as reply:
        if conditions and reply.status_code == 304:
            return None
        following = network.conditions(reply)
        current = next(iter(following.values()), "")
        resumed = reply.status_code == 206
        fits = re.match(rf"bytes {have}-", reply.headers.get("Content-Range", ""))
        if have and (reply.status_code == 416 or (resumed and not (fits and current == validator))):
            part.unlink()
            return _continue(url, part, conditions, pinned)
        reply.raise_for_status()
        log.info("Downloading %s", without_credentials(url))
        length = reply.headers.get("Content-Length")
        total = have * resumed + int(length) if length else None
        with (
            part.open("ab" if resumed and have else "wb") as file,
            progress_bar("download", total, in_bytes=True) as show,
        ):
            stamp.write_text(current, "latin-1")
            for block in reply.iter_content(1 << 16):
                file.write(block)
                show(file.tell())
    stamp.unlink()
    return following
