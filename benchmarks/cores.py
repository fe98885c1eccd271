"""One build without vectors on 1, 2, 4... cores: its time, its memory, and whether it is the same.

python -m benchmarks.cores [--pairs 300000] [--cores 1 2 4 8 16] [--cold]
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.common import CONCEPTNET, WORK, command, deal_pairs, measured
from relgrid.runtime.cores import usable_cores


def cores_in_order():
    """The usable CPUs, with the second threads of a physical core last."""

    def thread(cpu):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        first = siblings.read_text().replace("-", ",").split(",")[0] if siblings.exists() else cpu
        return int(first) != cpu

    return sorted(os.sched_getaffinity(0), key=lambda cpu: (thread(cpu), cpu))


def cpu_seconds():
    """Of the children that have ended, with their workers."""
    times = os.times()
    return times.children_user + times.children_system


def build(folder, cpus, is_cold):
    """(the measured process, its CPU seconds, its bundle's manifest)."""
    cache, out = folder / "cache", folder / "out"
    if not is_cold:
        shutil.copytree(folder / "compiled", cache)
    before = cpu_seconds()
    done = measured([
        "taskset", "-c", ",".join(map(str, cpus)), sys.executable, "-m", "relgrid_cli", "build",
        folder / "train.jsonl", "--out", out, "--cache", cache, "--conceptnet", CONCEPTNET,
        "--encoder", "none",
    ])  # fmt: skip
    manifest = json.loads((out / "manifest.json").read_text())
    shutil.rmtree(cache), shutil.rmtree(out)
    return done, cpu_seconds() - before, manifest


def main(pairs=300_000, cores=None, cold=False):
    WORK.mkdir(parents=True, exist_ok=True)
    cpus, first = cores_in_order()[: usable_cores()], None
    print(f"{pairs:,} pairs, {'an empty cache' if cold else 'the graph compiled'}\n")
    print("| Cores | Time | Speed | CPU time | Largest process | All | Same bundle | Steps |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=WORK) as name:
        folder = Path(name)
        deal_pairs(folder / "train.jsonl", pairs)
        if not cold:
            sources = ["--conceptnet", CONCEPTNET, "--cache", folder / "compiled"]
            command("explain", "dog", "animal", *sources)
        for count in (n for n in cores or (1, 2, 4, 8, 16) if n <= len(cpus)):
            done, cpu, manifest = build(folder, cpus[:count], cold)
            seconds, expected = first = first or (done.seconds, manifest)
            print(
                f"| {count} | {done.seconds:.1f} s | {seconds / done.seconds:.2f}x | {cpu:.1f} s "
                f"| {done.megabytes:,.0f} MB | {done.megabytes_of_all:,.0f} MB "
                f"| {'yes' if manifest == expected else 'NO'} | {done.printed.splitlines()[-2]} |",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)
    parser.add_argument("--pairs", type=int)
    parser.add_argument("--cores", type=int, nargs="+")
    parser.add_argument("--cold", action="store_true", help="also read and compile the graph")
    main(**vars(parser.parse_args()))
