"""One file over HTTP: streamed, resumed and retried."""

import logging
import re
from pathlib import Path

import requests
from tenacity import RetryCallState

from relgrid.errors import RelgridError
from relgrid.runtime import network
from relgrid.runtime.progress import progress_bar
from relgrid.settings.locations import without_credentials

Headers = dict[str, str]
log = logging.getLogger("relgrid")


def require_valid(url: str, remedy: str) -> None:
    try:
        requests.Request("GET", url).prepare()
    except requests.RequestException:
        raise RelgridError(f"A source's URL is not valid. Check it, or {remedy}.") from None


def fetch(url: str, part: Path, conditions: Headers, pinned: bool, remedy: str) -> Headers | None:
    """Return the conditions for the next request, or None if the file has not changed."""
    furthest = attempts_before = 0

    def failures(state: RetryCallState) -> int:
        """Return the number of failures since the download last came further."""
        nonlocal furthest, attempts_before
        if (size := part.stat().st_size if part.exists() else 0) > furthest:
            furthest, attempts_before = size, state.attempt_number - 1
        return state.attempt_number - attempts_before

    try:
        return network.retrying(failures)(_continue, url, part, conditions, pinned)
    except requests.RequestException as error:
        what = f"Cannot download {without_credentials(url)}"
        again = f"Try again, which resumes the download, or {remedy}."
        raise network.failure(error, what, again) from None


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
