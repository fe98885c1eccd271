"""The rows of `benchmarks.interfaces`. Each job yields (row, cell) for one input."""

import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.common import command, measured

MINI, FLAN = "sentence-transformers/all-MiniLM-L6-v2", "google/flan-t5-small"
PRELUDE = """
import json, statistics, sys, timeit, relgrid
settings = json.loads(sys.argv[1])

def new_pairs(split):
    return [(e.premise, e.hypothesis) for e in relgrid.open(settings["bundle"])[split][:300]]

def median(call, items):
    seconds = statistics.median(timeit.timeit(lambda: call(item), number=1) for item in items)
    print(f"{1000 * seconds:.1f} ms")
"""
READING = {
    "`relgrid.open`, an epoch of batches": """
bundle = relgrid.open(settings["bundle"]); split, collate = bundle["train"], bundle.collator()
for at in range(0, len(split), 32): collate(split[at : at + 32])""",
    "`Linker`, median for a pair": """
linker = relgrid.Linker.from_bundle(settings["bundle"])
median(lambda pair: linker(*pair), new_pairs("dev"))""",
    "`Linker.examples`, likewise": """
linker = relgrid.Linker.from_bundle(settings["bundle"])
median(lambda pair: linker.examples([pair]), new_pairs("dev"))""",
    "`example.prompt`, likewise": """
median(lambda example: example.prompt(), relgrid.open(settings["bundle"])["dev"][:300])""",
    "`example.to_pyg`, likewise": """
median(lambda example: example.to_pyg(), relgrid.open(settings["bundle"])["dev"][:300])""",
}
ATTACH = """
from examples.hf_trainer import main
main(settings["bundle"], settings["out"], epochs=1)"""
LOAD = """
answer = relgrid.load(settings["run"])
median(lambda pair: answer([pair]), new_pairs("dev"))"""


@dataclass
class Workplace:
    """Starts each process, with this folder's cache, and returns its cell of a table."""

    folder: Path
    server: Any
    every_way: bool
    """Whether to time a command's Python call and deployment too."""

    def __truediv__(self, name):
        return str(self.folder / name)

    def command(self, *arguments, **settings):
        flags = (f"--{name.replace('_', '-')}={value}" for name, value in settings.items())
        return _cell(command(*arguments, *flags))

    def python(self, code, shows_output=False, **settings):
        done = measured([sys.executable, "-c", PRELUDE + code, json.dumps(settings)])
        return f"{done.printed.strip()}, {done.megabytes:,.0f}" if shows_output else _cell(done)

    def deployed(self, name, **parameters):
        given = (part for item in parameters.items() for part in ("-p", "{}={}".format(*item)))
        return _cell(command("run", name, *given, also=self.server))

    def configure(self, settings):
        """Write a build's settings to a file, and return its path."""
        settings = settings | {"out": self / "bundle", "cache": self / "cache"}
        lines = (f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
        (self.folder / "build.toml").write_text("".join(lines))
        return self / "build.toml"

    def remove(self, *names):
        for name in names:
            shutil.rmtree(self / name, ignore_errors=True)


def _cell(done):
    return f"{done.seconds:.1f} s, {done.megabytes:,.0f}"


def _counts(place):
    counts = json.loads((place.folder / "bundle" / "manifest.json").read_text())["counts"]
    yield "Links, sentences", f"{counts['links']:,}; {counts['sentences']:,}"


def shapes(place, settings):
    config = place.configure(settings)
    for state in ("cold", "warm"):
        yield f"`build`, {state}", place.command("build", config)
    yield from _counts(place)


def building(place, settings):
    config, bundle, cache = place.configure(settings), place / "bundle", place / "cache"
    yield from shapes(place, settings)
    ways = {
        "relgrid.build": lambda: place.python("relgrid.build(**settings)", inputs=config),
        "build-kg": lambda: place.deployed("build-kg", inputs=config),
    }
    for name, build in ways.items() if place.every_way else ():
        place.remove("bundle", "cache")
        for state in ("cold", "warm"):
            yield f"`{name}`, {state}", build()
    yield "`refresh`, unchanged", place.command("refresh", config)
    yield "`refresh-cache`, unchanged", place.deployed("refresh-cache", config=config)
    yield "`verify`", place.command("verify", bundle)
    yield "`explain`", place.command("explain", "A dog ran.", "An animal moved.", bundle=bundle)
    yield "`report`", place.command("report", bundle, out=place / "report.html")
    yield "`audit`", place.command("audit", bundle)
    for verb in ("ls", "prune"):
        yield f"`cache {verb}`", place.command("cache", verb, cache=cache)
    for name, code in READING.items():
        yield name, place.python(code, "median" in code, bundle=bundle)
    yield "`--help`", place.command("--help")


def training(place, settings):
    """One epoch of MiniLM with links inside, which also labels dev."""
    place.command("build", place.configure(settings))
    bundle, run, new = place / "bundle", place / "run", settings["inputs"]
    cache = {"cache": place / "cache"}
    loop = {"backbone": MINI, "epochs": 1} | cache
    linked = loop | {"model": "linked-transformer", "bundle": bundle}

    yield "`train`", place.command("train", bundle, out=run, model=linked["model"], **loop)
    if place.every_way:
        yield "`relgrid.train`", place.python("relgrid.train(**settings)", out=f"{run}-2", **linked)
        yield "`train-model`", place.deployed("train-model", out=f"{run}-3", **linked)
    yield "`attach`, in `Trainer`", place.python(ATTACH, bundle=bundle, out=f"{run}-4")
    axes = {"models": "transformer,trans-kblstm", "seeds": 0, "out": place / "grid"}
    yield "`grid`, two other models", place.command("grid", bundle, **axes | loop)
    yield "`predict`, every pair", place.command("predict", run, new, out=f"{run}.parquet", **cache)
    if place.every_way:
        call = "relgrid.predict(**settings)"
        yield "`relgrid.predict`", place.python(call, run=run, inputs=new, **cache)
    yield "`relgrid.load`, median for a pair", place.python(LOAD, True, run=run, bundle=bundle)
    yield "`compare`", place.command("compare", run, run)


def research(place, given):
    """Flan-T5-small translates, and BERT is probed."""
    translating = {"to": "de", "model": FLAN, "out": place / "de", "cache": place / "cache"}
    for state in ("cold", "warm"):
        yield f"`translate`, {state}", place.command("translate", given["pairs"], **translating)
    if place.every_way:
        place.remove("de", "cache")
        deployed = place.deployed("translate", inputs=given["pairs"], **translating)
        yield "`translate`, the deployment", deployed
    mined = place / "markers.parquet"
    yield "`markers mine`", place.command("markers", "mine", given["books"], out=mined)
    if place.every_way:
        call = "relgrid.mine_markers(**settings)"
        yield "`relgrid.mine_markers`", place.python(call, texts=given["books"], out=mined)
    for name, settings in (("probe", {}), ("induce", {"max_facts": given["induced"], "epochs": 1})):
        yield f"`{name}`", place.command(name, given["probes"], **settings)
        if place.every_way:
            call = f"relgrid.{name}(**settings)"
            yield f"`relgrid.{name}`", place.python(call, source=given["probes"], **settings)
