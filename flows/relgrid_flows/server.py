"""`relgrid up`: a Prefect server, and the deployments served against it."""

import asyncio
import errno
import ipaddress
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
import requests

from relgrid.errors import RelgridError
from relgrid.settings import read_config
from relgrid_flows.address import announce

START_SECONDS = 180
PASSWORD = "PREFECT_SERVER_API_AUTH_STRING"


def bring_up(config: Path | None, host: str, port: int, api: str | None) -> None:
    if config is None and Path("relgrid.toml").exists():
        config = Path("relgrid.toml")
    defaults = read_config(config) if config else {}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), _children_stopped():
        address = api or _start_server(host, port)
        # Prefect reads its settings once, at import.
        os.environ["PREFECT_API_URL"] = address
        os.environ.setdefault("PREFECT_LOGGING_EXTRA_LOGGERS", "relgrid")
        with announce(address):
            _serve(address, defaults)


def _serve(api: str, defaults: dict[str, Any]) -> None:
    from prefect.runner import Runner
    from prefect.types.entrypoint import EntrypointType

    from relgrid_flows.build_flow import build_kg
    from relgrid_flows.client import reaching

    runner = Runner(name="relgrid", query_seconds=1, prefetch_seconds=1)
    with reaching(api):
        runner.add_flow(
            build_kg,
            name="build-kg",
            parameters=defaults,
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
    print(
        f"Serving build-kg. The UI is at {api.removesuffix('/api')}. Stop with Ctrl-C.\n"
        "In another terminal:\n"
        "  relgrid run build-kg\n"
        f"  PREFECT_API_URL={api} prefect deployment run build-kg/build-kg",
        flush=True,
    )
    asyncio.run(runner.start())


def _start_server(host: str, port: int) -> str:
    """Returns the address of its API."""
    bound = _check_address(host, port)
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(bound, host)
    origin = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
    if PASSWORD in os.environ:
        os.environ.setdefault("PREFECT_API_AUTH_STRING", os.environ[PASSWORD])
    environment = os.environ | {
        "PREFECT_API_URL": f"{origin}/api",
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": origin,
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    }
    command = [sys.executable, "-m", "uvicorn", "--factory", "relgrid_flows.guard:create_app"]
    command += ["--host", host, "--port", str(port), "--log-level", "warning"]
    command += ["--timeout-graceful-shutdown", "2"]
    print(f"Starting a Prefect server on {origin}", flush=True)
    # In a session of its own, Ctrl-C reaches it only after the deployments have signed off.
    server = subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, start_new_session=True
    )
    deadline = time.monotonic() + START_SECONDS
    while not _is_healthy(origin):
        if server.poll() is not None or time.monotonic() > deadline:
            raise RelgridError("The Prefect server did not start. Its messages are above.")
        time.sleep(0.1)
    return f"{origin}/api"


def _check_address(host: str, port: int) -> str:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not ipaddress.ip_address(address[0]).is_loopback and not os.environ.get(PASSWORD):
            raise RelgridError(
                f"Whoever reaches {host} could read and write this user's files through a run. "
                f"Set {PASSWORD}=user:password, or leave out --host."
            )
        if not 0 < port < 65_536:
            raise OSError("there is no such port")
        socket.create_server(address[:2], family=family).close()
    except OSError as error:
        reason = "the port is taken" if error.errno == errno.EADDRINUSE else error
        raise RelgridError(
            f"Cannot listen on {host}, port {port}: {reason}. "
            "Pass another --port, or --api URL to use a Prefect server that is running."
        ) from None
    return str(address[0])


def _is_healthy(origin: str) -> bool:
    with requests.Session() as session, suppress(requests.RequestException):
        session.trust_env = False
        return session.get(f"{origin}/api/health", timeout=2).ok
    return False


@contextmanager
def _children_stopped() -> Iterator[None]:
    try:
        yield
    finally:
        for interruption in (signal.SIGINT, signal.SIGTERM):
            signal.signal(interruption, signal.SIG_IGN)
        children = psutil.Process().children(recursive=True)
        for stop in (psutil.Process.terminate, psutil.Process.kill):
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    stop(child)
            children = psutil.wait_procs(children, timeout=10)[1]
