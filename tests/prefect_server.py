"""`relgrid up` as a real process, and the commands that talk to it."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import requests

from tests.servers import free_port


class Up:
    def __init__(self, home):
        self.port = free_port()
        self.api = f"http://127.0.0.1:{self.port}/api"
        self.environment = os.environ | {"PREFECT_HOME": str(home)}

    def shell(self, module, *arguments, cwd=None, **environment):
        line = [sys.executable, "-m", module, *map(str, arguments)]
        return subprocess.run(
            line,
            capture_output=True,
            text=True,
            env=self.environment | environment,
            cwd=cwd,
            timeout=400,
            check=False,
        )

    def list(self, kind, **filters):
        return requests.post(f"{self.api}/{kind}/filter", json=filters, timeout=30).json()


@contextmanager
def running(config):
    up, log = Up(config.parent / "prefect"), config.with_suffix(".log")
    line = [sys.executable, "-m", "relgrid_flows", "up", config, "--port", str(up.port)]
    with log.open("w") as file:
        process = psutil.Popen(
            line, stdout=file, stderr=file, env=up.environment, cwd=config.parent
        )
    try:
        wait_for(lambda: "Serving" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield up
    finally:
        children = process.children(recursive=True)
        process.terminate()
        assert process.wait(60) == 0, log.read_text()
        assert not [
            child for child in children if child.is_running() and child.status() != "zombie"
        ]


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result
