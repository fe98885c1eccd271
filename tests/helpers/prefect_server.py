"""`relgrid up` as a real process, and the commands that talk to it."""

import io
import os
from contextlib import contextmanager, redirect_stdout
from unittest import mock

import requests

from relgrid_cli.app import app
from tests.helpers.processes import alive, line, shell, started, wait_for
from tests.helpers.servers import free_port


class Up:
    def __init__(self, home, login=None):
        self.port = free_port()
        self.api = f"http://127.0.0.1:{self.port}/api"
        self.environment = {"PREFECT_HOME": str(home)}
        self.session = requests.Session()
        if login:
            self.environment["PREFECT_API_AUTH_STRING"] = login
            self.session.auth = tuple(login.split(":"))

    def shell(self, module, *arguments, **keywords):
        return shell(*arguments, module=module, **self.environment | keywords)

    def run(self, *arguments, login=None):
        """`relgrid run` in this process, which saves importing Prefect again."""
        from prefect import settings

        login = login or self.environment.get("PREFECT_API_AUTH_STRING")
        chosen = {settings.PREFECT_API_URL: self.api, settings.PREFECT_API_AUTH_STRING: login}
        with (
            mock.patch.dict(os.environ, PREFECT_API_URL=self.api),
            settings.temporary_settings(chosen),
            redirect_stdout(io.StringIO()) as printed,
        ):
            app(["run", *map(str, arguments)], exit_on_error=False)
        return printed.getvalue()

    def list(self, kind, **filters):
        return self.session.post(f"{self.api}/{kind}/filter", json=filters, timeout=30).json()

    @contextmanager
    def running(self, log, *arguments, **environment):
        """`relgrid up`, which must then stop cleanly with all its children."""
        command = line("up", *arguments, "--port", self.port)
        with started(command, log, log.parent, **self.environment | environment) as process:
            wait_for(lambda: "Serving" in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            yield process
            if process.poll() is None:
                children = process.children(recursive=True)
                process.terminate()
                assert process.wait(60) == 0, log.read_text()
                wait_for(lambda: not alive(children), 5)


@contextmanager
def running(config):
    up = Up(config.parent / "prefect")
    with up.running(config.with_suffix(".log"), config):
        yield up
