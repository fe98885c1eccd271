"""`relgrid up`: a Prefect server, and the deployments served against it."""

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

import psutil
import requests

from relgrid.errors import RelgridError
from relgrid.settings.files import find_config, read_config
from relgrid_flows.address import announce

START_SECONDS = 180
PASSWORD = "PREFECT_SERVER_API_AUTH_STRING"


def bring_up(config: Path | None, host: str, port: int, api: str | None, server_only: bool) -> None:
    if api and server_only:
        raise RelgridError("With --api and --server-only nothing would run. Leave one out.")
    config = find_config(config)
    values = read_config(config) if config else {}
    for interruption in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(interruption) == signal.SIG_DFL:
            signal.signal(interruption, signal.default_int_handler)
    with suppress(KeyboardInterrupt), _children_stopped():
        address = api.rstrip("/") if api else _start_server(host, port)
        if server_only:
            print(f"Serving Prefect's API at {address}", flush=True)
            os.wait()
            raise RelgridError("The Prefect server ended. Its messages are above.")
        # Prefect reads its settings once, at import.
        os.environ["PREFECT_API_URL"] = address
        os.environ.setdefault("PREFECT_LOGGING_EXTRA_LOGGERS", "relgrid")
        from relgrid_flows.deployments import serve

        with announce(address):
            serve(address, config, values)


def _start_server(host: str, port: int) -> str:
    """Start a server, and return the address of its API."""
    bound = _check_address(host, port)
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(bound, host)
    origin = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
    if PASSWORD in os.environ:
        os.environ.setdefault("PREFECT_API_AUTH_STRING", os.environ[PASSWORD])
    environment = os.environ | {
        "PREFECT_API_URL": f"{origin}/api",
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": origin,
    }
    command = [sys.executable, "-m", "relgrid_flows.guard", host, str(port), str(os.getpid())]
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
        # multiprocessing's tracker ignores signals, and ends with this process.
        children = [
            child
            for child in psutil.Process().children(recursive=True)
            if "resource_tracker" not in " ".join(child.as_dict(["cmdline"])["cmdline"] or ())
        ]
        for stop in (psutil.Process.terminate, psutil.Process.kill):
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    stop(child)
            children = psutil.wait_procs(children, timeout=10)[1]
