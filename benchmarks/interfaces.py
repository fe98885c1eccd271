"""Each command, Python call and deployment on inputs of each size, with start-up and peak memory.

Cold is an empty cache with the models downloaded. Warm is the same call again.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks import inputs
from benchmarks.common import DATA, ROOT, WORK, command, measured, show
from tests.helpers.prefect_server import Up

SIZES = (inputs.ten_pairs, inputs.snli, inputs.infotabs, inputs.infotabs_times_ten)
SHAPES = (inputs.long_premises, inputs.large_vocabulary, inputs.full_size_graph)
CALLS = {
    "build": "relgrid.build(**settings)",
    "open, and an epoch of batches": """
b = relgrid.open(settings["out"]); split, collate = b["train"], b.collator()
for at in range(0, len(split), 32): collate(split[at : at + 32])""",
    "Linker on up to 1,000 pairs": """
linker = relgrid.Linker.from_bundle(settings["out"])
pairs = [(e.premise, e.hypothesis) for e in relgrid.open(settings["out"])["dev"][:1000]]
times = [timeit.timeit(lambda: linker(*pair), number=1) for pair in pairs]
print(f"median {1000 * statistics.median(times):.1f} ms")""",
}
QUICK_MODEL = {"model": "relation-counts", "epochs": 1, "batch_size": 256}
"""So that the time is relgrid's own, and not a backbone's."""


def flags(settings):
    return [
        part for name, value in settings.items() for part in (f"--{name}".replace("_", "-"), value)
    ]


def python(call, settings):
    code = (
        f"import json, statistics, sys, timeit, relgrid\nsettings = json.loads(sys.argv[1])\n{call}"
    )
    return measured([sys.executable, "-c", code, json.dumps(settings)])


def report(what, *results):
    show(what, "; ".join(f"{done.seconds:.1f} s, {done.megabytes:.0f} MB" for done in results))


def time_input(make, folder, server):
    (data := folder / "data").mkdir()
    out, cache, run = (str(folder / name) for name in ("out", "cache", "run"))
    settings = make(data) | {"out": out, "cache": cache}
    (config := folder / "build.toml").write_text(
        "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
    )

    def deployed(name, **parameters):
        given = (part for item in parameters.items() for part in ("-p", "{}={}".format(*item)))
        return command("run", name, *given, also=server)

    builds = {"relgrid build": lambda: command("build", config)}
    if make in SIZES:
        builds["relgrid.build"] = lambda: python(CALLS["build"], settings)
        builds["build-kg"] = lambda: deployed("build-kg", inputs=config)
    print(f"\n{make.__name__}")
    for name, build in builds.items():
        for place in (out, cache):
            shutil.rmtree(place, ignore_errors=True)
        report(f"{name}, cold and warm", cold := build(), build())
        if name == "relgrid build":
            print(*(f"    {line}" for line in cold.printed.splitlines()[-4:-1]), sep="\n")
    for name, arguments in {
        "refresh": [config],
        "verify": [out],
        "report": [out, "--out", folder / "report.html"],
        "audit": [out],
        "explain": ["He was born in California.", "He died on the coast.", "--bundle", out],
        "train": [out, "--out", run, "--cache", cache, *flags(QUICK_MODEL)],
        "predict": [run, settings["inputs"], "--cache", cache, "--out", folder / "p.parquet"],
        "compare": [run, run],
        "cache ls": ["--cache", cache],
        "cache prune": ["--cache", cache],
    }.items():
        report(f"relgrid {name}", command(*name.split(), *arguments))
    for name in list(CALLS)[1:]:
        done = python(CALLS[name], settings)
        report(f"{name} {done.printed.strip()}", done)
    if make in SIZES:
        report("refresh-cache", deployed("refresh-cache", config=config))
        training = {"bundle": out, "out": f"{run}-2", "cache": cache} | QUICK_MODEL
        report("train-model", deployed("train-model", **training))


def time_the_rest(folder):
    dev, flan = ROOT / "examples" / "demo" / "dev.csv", "google/flan-t5-small"
    pairs = (
        DATA / "probing" / "BATS_3.0" / "3_Encyclopedic_semantics" / "E01 [country - capital].txt"
    )
    show(
        "relgrid --help, best of five",
        f"{min(command('--help').seconds for _ in range(5)):.2f} s",
        "0.3 s",
    )
    translate = [
        dev,
        "--to",
        "de",
        "--model",
        flan,
        "--cache",
        folder / "cache",
        "--out",
        folder / "de",
    ]
    report(
        "relgrid translate, 3 pairs, cold and warm",
        *(command("translate", *translate) for _ in range(2)),
    )
    report(
        "relgrid markers mine, 7 books",
        command("markers", "mine", DATA / "books", "--out", folder / "m.parquet"),
    )
    report("relgrid probe, 50 facts", command("probe", pairs))


def main():
    chosen = os.environ.get("RELGRID_INPUTS", "").split()
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as name:
        up = Up(Path(name, "prefect"))
        os.environ.update(up.environment, PREFECT_API_URL=up.api)
        if not chosen:
            time_the_rest(Path(name))
        with up.running(Path(name, "up.log")) as server:
            for make in SIZES + SHAPES:
                if make.__name__ in chosen or not chosen:
                    with tempfile.TemporaryDirectory(dir=WORK) as folder:
                        time_input(make, Path(folder), server)
