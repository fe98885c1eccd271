"""Prefect's server, closed to the web pages that its user visits.

CORS alone stops a page from reading answers, but not from sending a request that starts a run.
"""

from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlsplit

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
