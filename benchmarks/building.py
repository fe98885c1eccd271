"""Whole commands on InfoTabS, start-up included, and the Linker."""

import os
import statistics
import tempfile
from pathlib import Path
from unittest.mock import patch

import relgrid
from benchmarks.common import CONCEPTNET, INFOTABS, WORK, command, show, timed


def main():
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        out, sources = (
            Path(folder, "out"),
            ["--conceptnet", CONCEPTNET, "--cache", Path(folder, "cache")],
        )
        first, process = command("build", INFOTABS, "--out", out, *sources)
        print(process.stdout)
        with patch.dict(os.environ, PYTHONPROFILEIMPORTTIME="1"):
            again, process = command("build", INFOTABS, "--out", out, *sources)
        show("first build, empty cache", f"{first:.1f} s")
        show("the same again", f"{again:.2f} s, {again / first:.1%}", "< 5%")
        show("it imports torch", "yes" if " torch\n" in process.stderr else "no", "no")
        seconds, _ = command(
            "explain", "He was born in California.", "He died on the coast.", *sources
        )
        show("relgrid explain", f"{seconds:.2f} s", "about 1 s")
        show(
            "relgrid report", f"{command('report', out, '--out', Path(folder, 'r.html'))[0]:.2f} s"
        )
        linker = relgrid.Linker.from_bundle(out)
        pairs = [(e.premise, e.hypothesis) for e in relgrid.open(out)["dev"]]
        median = statistics.median(timed(linker, *pair)[0] for pair in pairs)
        show(
            "Linker, median of the dev pairs (whole tables)", f"{median * 1e3:.2f} ms", "about 1 ms"
        )
