"""Prefect's server, closed to the web pages that its user visits.

CORS alone stops a page from reading answers, but not from sending a request that starts a run.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlsplit

from relgrid.runtime.collector import collect_rarely
from relgrid_flows.address import prefect_home

App = Callable[[Any, Any, Any], Awaitable[None]]


def create_app() -> App:
    from prefect.server.api import server
    from prefect.settings import get_current_settings
    from starlette.responses import PlainTextResponse

    settings = get_current_settings()
    app = server.create_app(final=True)
    own_names = {"localhost", "127.0.0.1", "::1", urlsplit(settings.api.url or "").hostname}

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        headers = {name: value.decode("latin-1") for name, value in scope.get("headers", ())}
        host, origin = headers.get(b"host", "localhost"), headers.get(b"origin")
        # A page can point its own host name at this machine, but cannot know the password.
        known = settings.server.api.auth_string or urlsplit(f"//{host}").hostname in own_names
        if known and (origin is None or urlsplit(origin).netloc == host):
            await app(scope, receive, send)
        else:
            await PlainTextResponse("Only this server's own origin may call it.", 403)(
                scope, receive, send
            )

    return guarded


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os.kill(os.getpid(), signal.SIGTERM)


def main(host: str, port: str, parent: str) -> None:
    import uvicorn

    collect_rarely()
    os.environ.setdefault("PREFECT_SERVER_UI_API_URL", "/api")
    os.environ.setdefault("PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT", "false")
    # Prefect would unpack its UI into site-packages, which the user may not own.
    os.environ.setdefault("PREFECT_SERVER_UI_STATIC_DIRECTORY", str(prefect_home() / "ui"))
    threading.Thread(target=_end_with, args=[int(parent)], daemon=True).start()
    uvicorn.run(
        create_app(), host=host, port=int(port), log_level="warning", timeout_graceful_shutdown=2
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
