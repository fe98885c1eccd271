"""Real processes for the tests."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil


def line(*arguments, module="relgrid_cli"):
    return [sys.executable, "-m", module, *map(str, arguments)]


def shell(*arguments, module="relgrid_cli", cwd=None, **environment):
    return subprocess.run(
        line(*arguments, module=module),
        capture_output=True,
        text=True,
        env=os.environ | environment,
        cwd=cwd,
        timeout=400,
        check=False,
    )


@contextmanager
def started(command, log, cwd=None, **environment):
    """Kills the process and its children at the end, if they still run."""
    with log.open("w") as file:
        process = psutil.Popen(
            command, stdout=file, stderr=file, env=os.environ | environment, cwd=cwd
        )
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [process] * (process.status() != psutil.STATUS_ZOMBIE)
    return found


def wait_for(condition, seconds=120, pause=0.2):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(pause)
    return result
