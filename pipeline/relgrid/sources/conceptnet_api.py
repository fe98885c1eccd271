"""ConceptNet's web API, for a small vocabulary: paged, rate-limited and cached by term."""

import hashlib
import logging
import time
from collections import deque
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import quote

import pyarrow as pa
import requests

from relgrid.errors import RelgridError
from relgrid.runtime import network
from relgrid.runtime.cache import Cache
from relgrid.runtime.digests import digest
from relgrid.runtime.progress import progress_bar
from relgrid.sources import conceptnet
from relgrid.sources.source import Source, write_edges

VERSION = 1
MAX_TERMS = 3_000
MAX_PAGES = 500
RATE_LIMITS = ((120, 60.0), (3_600, 3_600.0))
"""(requests, seconds), as the service states them."""

Edge = tuple[str, str, str, float]
Page = dict[str, Any]
"""Its English `edges`, the path of the `next` page, and the `headers` that ask for changes."""
log = logging.getLogger("relgrid")


def pull_api(server: str, terms: Collection[str], cache: Cache, refresh: bool = False) -> Source:
    if len(terms) > MAX_TERMS:
        raise RelgridError(
            f"The inputs have more than {MAX_TERMS:,} distinct terms, the limit for ConceptNet's "
            "API, which answers one request a second. Use the dump: --conceptnet PATH."
        )
    log.info("Looking up %d terms at %s", len(terms), network.without_credentials(server))
    edges: set[Edge] = set()
    with requests.Session() as session, progress_bar("ConceptNet API", len(terms)) as show:
        client = _Client(server.rstrip("/"), session)
        for done, term in enumerate(sorted(terms), 1):
            key = digest(VERSION, client.server, term)
            pages = known = cache.recall("conceptnet-api", key)
            if (refresh or known is None) and (pages := client.pages(term, known or {})) != known:
                cache.remember("conceptnet-api", key, pages)
            edges.update(tuple(edge) for page in pages.values() for edge in page["edges"])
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

    def pages(self, term: str, known: Mapping[str, Page]) -> dict[str, Page]:
        """Return a term's pages by path. A known page is sent again only if it has changed."""
        what = f"ConceptNet's API at {network.without_credentials(self.server)} failed for {term!r}"
        remedy = f"Earlier answers are cached. Try again later, or {conceptnet.REMEDY}."
        pages: dict[str, Page] = {}
        path = f"/c/en/{quote(term.replace(' ', '_'), '')}?limit=1000"
        try:
            while path:
                if not path.startswith("/") or path in pages or len(pages) == MAX_PAGES:
                    raise ValueError(f"it names {path!r} as the next page")
                headers = known[path]["headers"] if path in known else {}
                reply = network.retrying()(self._get, path, headers)
                pages[path] = known[path] if reply.status_code == 304 else _page(reply)
                path = pages[path]["next"]
        except requests.RequestException as error:
            raise network.failure(error, what, remedy) from None
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise RelgridError(
                f"{what}: the reply is not a page of edges ({error}). {remedy}"
            ) from None
        return pages

    def _get(self, path: str, headers: dict[str, str]) -> requests.Response:
        self._wait_for_turn()
        reply = self.session.get(self.server + path, headers=headers, timeout=network.TIMEOUT)
        # An unknown term is a 404 with a JSON body; any other 404 is a wrong server.
        if reply.status_code != 404 or b'"error"' not in reply.content:
            reply.raise_for_status()
        return reply

    def _wait_for_turn(self) -> None:
        for count, seconds in RATE_LIMITS:
            if len(self.sent) >= count:
                time.sleep(max(0, self.sent[-count] + seconds - time.monotonic()))
        self.sent.append(time.monotonic())


def _page(reply: requests.Response) -> Page:
    page = reply.json()
    if "error" in page:
        if page["error"]["status"] != 404:
            raise ValueError(page["error"])
        page = {"edges": []}
    edges: list[Any] = [
        [e["rel"]["@id"], e["start"]["@id"], e["end"]["@id"], float(e.get("weight", 1))]
        for e in page["edges"]
    ]
    return {
        "edges": [e for e in edges if e[1].startswith("/c/en/") and e[2].startswith("/c/en/")],
        "next": page.get("view", {}).get("nextPage"),
        "headers": network.conditions(reply),
    }
