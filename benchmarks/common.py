"""The public data, a scratch folder, and timing."""

import multiprocessing
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("RELGRID_DATA", ROOT.parent / "shared" / "data"))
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
    result = function(*arguments)
    return result, int(
        re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    ) / 1024


def command(*arguments):
    """(seconds, the finished process) of a relgrid command, start-up included."""
    line = [sys.executable, "-m", "relgrid_flows", *map(str, arguments)]
    return timed(subprocess.run, line, capture_output=True, text=True, check=True)


def infotabs_bundle(name="infotabs", **settings):
    import relgrid

    return relgrid.build(INFOTABS, WORK / name, conceptnet=CONCEPTNET, cache=CACHE, **settings)


def show(what, value, target=""):
    print(f"{what:<66} {value:>16}  {target and f'target {target}'}".rstrip(), flush=True)
