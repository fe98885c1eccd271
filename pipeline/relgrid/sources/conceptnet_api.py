"""ConceptNet's web API, for a small vocabulary: paged, rate-limited and cached by term."""

import hashlib
import logging
import time
from collections import deque
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pyarrow as pa
import requests

from relgrid.cache import Cache, digest, read_notes
from relgrid.errors import RelgridError
from relgrid.progress import progress_bar
from relgrid.sources import conceptnet, download
from relgrid.sources.source import Source, write_edges

VERSION = 1
MAX_TERMS = 3_000
MAX_PAGES = 500
RATE_LIMITS = ((120, 60.0), (3_600, 3_600.0))
"""(requests, seconds), as the service states them."""

Edge = tuple[str, str, str, float]
log = logging.getLogger("relgrid")


def pull_api(server: str, terms: Collection[str], cache: Cache, refresh: bool = False) -> Source:
    if len(terms) > MAX_TERMS:
        raise RelgridError(
            f"The inputs have more than {MAX_TERMS:,} distinct terms, the limit for ConceptNet's "
            "API, which answers one request a second. Use the dump: --conceptnet PATH."
        )
    log.info("Looking up %d terms at %s", len(terms), download.public(server))
    edges: set[Edge] = set()
    with requests.Session() as session, progress_bar("ConceptNet API", len(terms)) as show:
        client = _Client(server.rstrip("/"), session)
        for done, term in enumerate(sorted(terms), 1):
            key = digest(VERSION, client.server, term)
            if refresh:
                cache.discard("conceptnet-api", key)
            entry = cache.entry("conceptnet-api", key, partial(client.edges_of, term))
            edges.update(map(tuple, read_notes(entry)))
            show(done)
    rows = sorted(edges)
    sha256 = hashlib.sha256(repr(rows).encode()).hexdigest()
    types = (pa.string(), pa.string(), pa.string(), pa.float32())
    columns = [pa.array([row[n] for row in rows], kind) for n, kind in enumerate(types)]
    tables = cache.entry(
        "conceptnet",
        digest(VERSION, sha256),
        lambda folder: write_edges(folder, [conceptnet.edges_from_uris(*columns)]),
    )
    return Source("conceptnet", "web API", sha256, conceptnet.LICENCE, conceptnet.CREDIT, tables)


class _Client:
    def __init__(self, server: str, session: requests.Session) -> None:
        self.server = server
        self.session = session
        self.sent: deque[float] = deque(maxlen=max(count for count, _ in RATE_LIMITS))

    def edges_of(self, term: str, _folder: Path) -> list[Edge]:
        try:
            edges = [
                (e["rel"]["@id"], e["start"]["@id"], e["end"]["@id"], float(e.get("weight", 1)))
                for page in self._pages(f"/c/en/{quote(term.replace(' ', '_'), '')}?limit=1000")
                for e in page["edges"]
            ]
        except requests.RequestException as error:
            broken = isinstance(error, requests.JSONDecodeError)
            raise self._failure(
                term, "the reply is not JSON" if broken else download.failure_reason(error)
            ) from None
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise self._failure(term, f"the reply is not a page of edges ({error})") from None
        return [e for e in edges if e[1].startswith("/c/en/") and e[2].startswith("/c/en/")]

    def _failure(self, term: str, reason: str) -> RelgridError:
        return RelgridError(
            f"ConceptNet's API at {download.public(self.server)} failed for {term!r}: {reason}. "
            f"Earlier answers are cached. Try again later, or {conceptnet.WAY_OUT}."
        )

    def _pages(self, path: str) -> Iterator[Any]:
        seen: set[str] = set()
        while path:
            if not path.startswith("/") or path in seen or len(seen) == MAX_PAGES:
                raise ValueError(f"it names {path!r} as the next page")
            seen.add(path)
            page = self._get(path)
            if "error" in page:
                if page["error"]["status"] == 404:
                    return
                raise ValueError(page["error"])
            yield page
            path = page.get("view", {}).get("nextPage")

    def _get(self, path: str) -> Any:
        attempt = 0
        while True:
            self._wait_for_turn()
            try:
                reply = self.session.get(self.server + path, timeout=download.TIMEOUT)
                # An unknown term is a 404 with a JSON body; any other 404 is a wrong server.
                if reply.status_code != 404 or b'"error"' not in reply.content:
                    reply.raise_for_status()
                return reply.json()
            except requests.RequestException as error:
                attempt += 1
                if attempt == download.ATTEMPTS or not download.may_pass(error):
                    raise
                asked = (
                    "" if error.response is None else error.response.headers.get("Retry-After", "")
                )
                pause = download.FIRST_PAUSE * 2 ** (attempt - 1)
                time.sleep(min(int(asked), 120) if asked.isdigit() else pause)

    def _wait_for_turn(self) -> None:
        for count, seconds in RATE_LIMITS:
            if len(self.sent) >= count:
                time.sleep(max(0, self.sent[-count] + seconds - time.monotonic()))
        self.sent.append(time.monotonic())
