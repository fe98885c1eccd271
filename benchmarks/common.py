"""The public data, a scratch folder, and timing."""

import gzip
import json
import multiprocessing
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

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
    """The peak of the largest process."""
    megabytes_of_all: float
    """The sum of the processes' peaks, which counts shared files once for each."""
    printed: str


def measured(line, also=None):
    """A process's time and memory with its children, or that of what it makes `also` start."""
    earlier, peaks = set(also.children(recursive=True) if also else ()), {}
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, line)), stdout=printed, stderr=errors, cwd=ROOT)
        with ThreadPoolExecutor(1) as pool:
            root = also or psutil.Process(process.pid)
            ended = pool.submit(lambda: (process.wait(), time.perf_counter()))
            while not wait([ended], 0.1).done:
                with suppress(psutil.Error):
                    for each in {root, *root.children(recursive=True)} - {also, *earlier}:
                        with suppress(OSError, TypeError):
                            peaks[each.pid] = _peak(each.pid)
        status, end = ended.result()
        printed.seek(0), errors.seek(0)
        if status:
            raise RuntimeError(errors.read())
        return Done(
            end - start, max(peaks.values(), default=0), sum(peaks.values()), printed.read()
        )


def command(*arguments, also=None):
    return measured([sys.executable, "-m", "relgrid_cli", *arguments], also)


def infotabs_bundle(name="infotabs", **settings):
    import relgrid

    return relgrid.build(INFOTABS, WORK / name, conceptnet=CONCEPTNET, cache=CACHE, **settings)


def deal_pairs(path, size):
    """Write SNLI's premises and hypotheses, dealt anew, as JSON Lines."""
    files = (gzip.decompress(file.read_bytes()) for file in sorted((DATA / "snli").iterdir()))
    rows = [json.loads(line) for file in files for line in file.splitlines()]
    deal = random.Random(0)
    with path.open("w") as file:
        for number in range(size):
            a, b = deal.choice(rows), deal.choice(rows)
            # The number makes every text distinct, so that none is grounded only once.
            pair = {
                "premise": f"{a['sentence1']} (p{number})",
                "hypothesis": f"{b['sentence2']} (h{number})",
            }
            print(json.dumps(pair | {"label": a["gold_label"]}), file=file)


def show(what, value, target=""):
    print(f"{what:<66} {value:>16}  {target and f'target {target}'}".rstrip(), flush=True)
