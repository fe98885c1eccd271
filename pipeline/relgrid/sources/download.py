"""Downloads that stream, resume, retry and are checked before they get their name."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import requests

from relgrid.bundle.manifest import file_digest
from relgrid.cache import Cache, digest, read_notes
from relgrid.errors import RelgridError
from relgrid.progress import progress_bar
from relgrid.records import require_file
from relgrid.settings import is_url

ATTEMPTS = 4
FIRST_PAUSE = 0.5
TIMEOUT = (10, 60)
PASSING_STATUSES = frozenset({408, 429, 500, 502, 503, 504})

log = logging.getLogger("relgrid")


def public(url: str) -> str:
    """A URL without the password or signature that it may carry."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def failure_reason(error: requests.RequestException) -> str:
    """The error in a few words. Its own text would repeat the whole URL."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer broke off before the end"
    if isinstance(error, requests.exceptions.SSLError):
        return "the server's certificate was not accepted"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the host cannot be reached or does not answer"
    return type(error).__name__


def may_pass(error: requests.RequestException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code in PASSING_STATUSES
    return not isinstance(error, ValueError)


@contextmanager
def obtain(location: str, cache: Cache, refresh: bool, way_out: str) -> Iterator[tuple[Path, str]]:
    """A local file and its SHA-256, from a path or a URL that may end in `#sha256=DIGEST`.

    A download that its reader then rejects is forgotten, so the next run fetches it again.
    """
    if not is_url(location):
        path = require_file(Path(location).expanduser())
        yield path, file_digest(path)
        return
    url, _, expected = location.partition("#sha256=")
    key = digest(url, expected.lower())
    if refresh and not expected:
        cache.discard("downloads", key)

    def fetch(folder: Path) -> str:
        partial = folder.with_name(f"{key}.part")
        _fetch(url, partial, way_out)
        found = file_digest(partial)
        if expected and found != expected.lower():
            partial.unlink()
            raise RelgridError(
                f"The download of {public(url)} is corrupt: its SHA-256 is {found}, not "
                f"{expected}. It was discarded. Try again, or {way_out}."
            )
        partial.rename(folder / "file")
        return found

    entry = cache.entry("downloads", key, fetch)
    try:
        yield entry / "file", read_notes(entry)
    except RelgridError as error:
        cache.discard("downloads", key)
        raise RelgridError(str(error).replace(str(entry / "file"), public(url))) from None


def _fetch(url: str, partial: Path, way_out: str) -> None:
    log.info("Downloading %s", public(url))
    partial.touch()
    failures = furthest = 0
    while True:
        try:
            return _continue(url, partial)
        except requests.RequestException as error:
            size = partial.stat().st_size
            failures = 1 if size > furthest else failures + 1
            furthest = max(furthest, size)
            if failures == ATTEMPTS or not may_pass(error):
                raise RelgridError(
                    f"Cannot download {public(url)}: {failure_reason(error)}. "
                    f"Try again, which resumes the download, or {way_out}."
                ) from None
            time.sleep(FIRST_PAUSE * 2 ** (failures - 1))


def _continue(url: str, partial: Path) -> None:
    """Append the rest of the file, or start over if the server cannot or the file has changed."""
    stamp = partial.with_suffix(".stamp")
    have = partial.stat().st_size
    headers = {"Accept-Encoding": "identity"}
    if have:
        headers["Range"] = f"bytes={have}-"
        if stamp.exists() and (validator := stamp.read_text()):
            headers["If-Range"] = validator
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as reply:
        resumed = reply.status_code == 206
        fits = re.match(rf"bytes {have}-", reply.headers.get("Content-Range", ""))
        if have and (reply.status_code == 416 or (resumed and not fits)):
            partial.write_bytes(b"")
            return _continue(url, partial)
        reply.raise_for_status()
        stamp.write_text(reply.headers.get("ETag") or reply.headers.get("Last-Modified", ""))
        length = reply.headers.get("Content-Length")
        total = have * resumed + int(length) if length else None
        with (
            partial.open("ab" if resumed else "wb") as file,
            progress_bar("download", total, in_bytes=True) as show,
        ):
            for block in reply.iter_content(1 << 16):
                file.write(block)
                show(file.tell())
    return stamp.unlink()
