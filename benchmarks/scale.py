"""Time and memory for up to a million pairs: SNLI's premises and hypotheses, dealt anew."""

import gzip
import json
import random
import tempfile
from pathlib import Path

from benchmarks.common import CONCEPTNET, DATA, WORK, alone, command, show, timed

SIZES = (100_000, 1_000_000)
SPACE = {"the bundle's examples": "out/examples/*/*", "the cache's shards": "cache/[pl]*/*/*"}


def build(folder):
    from relgrid.building.order import run_build
    from relgrid.runtime.runner import Runner
    from relgrid.settings.build import BuildSettings

    settings = BuildSettings(
        inputs=[folder / "train.jsonl"],
        out=folder / "out",
        cache=folder / "cache",
        conceptnet=CONCEPTNET,
    )
    seconds, summary = timed(run_build, settings, Runner())
    return seconds, str(summary)


def main():
    WORK.mkdir(parents=True, exist_ok=True)
    files = (gzip.decompress(path.read_bytes()) for path in sorted((DATA / "snli").iterdir()))
    rows = [json.loads(line) for file in files for line in file.splitlines()]
    deal = random.Random(0)
    for size in SIZES:
        with tempfile.TemporaryDirectory(dir=WORK) as name:
            folder = Path(name)
            with (folder / "train.jsonl").open("w") as file:
                for number in range(size):
                    a, b = deal.choice(rows), deal.choice(rows)
                    # The number makes every text distinct, so that none is grounded only once.
                    pair = {
                        "premise": f"{a['sentence1']} (p{number})",
                        "hypothesis": f"{b['sentence2']} (h{number})",
                    }
                    print(json.dumps(pair | {"label": a["gold_label"]}), file=file)
            (seconds, summary), peak = alone(build, folder)
            print(summary)
            show(f"{size:,} pairs, empty cache", f"{seconds:.0f} s, {peak:.0f} MB", "< 2,000 MB")
            for what, pattern in SPACE.items():
                used = sum(path.stat().st_size for path in folder.glob(pattern))
                show(f"bytes a pair in {what}", f"{used / size:.0f}")
            page = folder / "report.html"
            seconds = command("report", folder / "out", "--out", page).seconds
            show("their report", f"{seconds:.1f} s, {page.stat().st_size / 1e6:.1f} MB")
