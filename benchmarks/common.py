"""The public data, a scratch folder, and timing."""

import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tests.helpers.places import DATA, ROOT

INFOTABS = DATA / "infotabs"
CONCEPTNET = DATA / "conceptnet" / "assertions-slice.csv.gz"
WORK = Path(os.environ.get("RELGRID_BENCH", ROOT / "build" / "bench"))
CACHE = WORK / "cache"


def timed(function, *arguments, **keywords):
    """(seconds, result)."""
    start = time.perf_counter()
    result = function(*arguments, **keywords)
    return time.perf_counter() - start, result


def alone(function, *arguments):
    """(result, peak memory in MB) from a process of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, arguments).result()


def _with_peak(function, arguments):
    return function(*arguments), _peak("self")


def _peak(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) / 1024


class Done(NamedTuple):
    seconds: float
    megabytes: float
    printed: str


def measured(line, also=None):
    """A process's time and peak memory, or the peak of what it makes the process `also` start."""
    earlier, peak = set(also.children(recursive=True) if also else ()), 0
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, line)), stdout=printed, stderr=errors, cwd=ROOT)
        with ThreadPoolExecutor(1) as pool:
            ended = pool.submit(lambda: (process.wait(), time.perf_counter()))
            while not wait([ended], 0.1).done:
                for each in set(also.children(recursive=True)) - earlier if also else [process]:
                    with suppress(OSError, TypeError):
                        peak = max(peak, _peak(each.pid))
        status, end = ended.result()
        printed.seek(0), errors.seek(0)
        if status:
            raise RuntimeError(errors.read())
        return Done(end - start, peak, printed.read())


def command(*arguments, also=None):
    return measured([sys.executable, "-m", "relgrid_cli", *arguments], also)


def infotabs_bundle(name="infotabs", **settings):
    import relgrid

    return relgrid.build(INFOTABS, WORK / name, conceptnet=CONCEPTNET, cache=CACHE, **settings)


def show(what, value, target=""):
    print(f"{what:<66} {value:>16}  {target and f'target {target}'}".rstrip(), flush=True)
