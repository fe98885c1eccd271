"""Time and memory for up to a million pairs: SNLI's premises and hypotheses, dealt anew."""

import tempfile
from pathlib import Path

from benchmarks.common import CONCEPTNET, WORK, command, deal_pairs, show

SIZES = (100_000, 1_000_000)
SPACE = {"the bundle's examples": "out/examples/*/*", "the cache's shards": "cache/[pl]*/*/*"}


def main():
    WORK.mkdir(parents=True, exist_ok=True)
    for size in SIZES:
        with tempfile.TemporaryDirectory(dir=WORK) as name:
            folder = Path(name)
            deal_pairs(pairs := folder / "train.jsonl", size)
            places = ["--out", folder / "out", "--cache", folder / "cache"]
            done = command("build", pairs, *places, "--conceptnet", CONCEPTNET)
            print(done.printed)
            show(f"{size:,} pairs, empty cache", f"{done.seconds:.0f} s")
            show("the largest process", f"{done.megabytes:.0f} MB", "< 2,000 MB")
            for what, pattern in SPACE.items():
                used = sum(path.stat().st_size for path in folder.glob(pattern))
                show(f"bytes a pair in {what}", f"{used / size:.0f}")
            page = folder / "report.html"
            seconds = command("report", folder / "out", "--out", page).seconds
            show("their report", f"{seconds:.1f} s, {page.stat().st_size / 1e6:.1f} MB")
