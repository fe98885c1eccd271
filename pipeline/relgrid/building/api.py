"""`relgrid.build`."""

from contextlib import nullcontext
from typing import Any

from relgrid.building.order import run_build
from relgrid.building.resolve import resolve_build
from relgrid.bundle import reader
from relgrid.inputs.frames import as_inputs, has_frames
from relgrid.runtime.cache import Cache
from relgrid.runtime.runner import Runner
from relgrid.settings.base import cache_root
from relgrid.settings.build import BuildSettings
from relgrid.settings.gathering import gather_settings
from relgrid.sources.frames import as_triples


def build(inputs: Any, out: Any = None, **settings: Any) -> reader.Bundle:
    """Build a bundle and open it. The settings are the command line's flags, with underscores.

    `inputs` is a path, a DataFrame, a Hugging Face data set, a list of these, or a mapping from
    split names to them. `triples` may also be a DataFrame or a networkx graph.
    """
    cache = Cache(cache_root(settings.get("cache")))
    if has_frames(inputs):
        settings.setdefault("tables", ".")
    triples = settings.get("triples")
    # A .toml file may name another cache, so this one is touched only for what is in memory.
    with (
        cache.in_use()
        if has_frames(inputs) or (triples is not None and has_frames(triples))
        else nullcontext()
    ):
        if triples is not None:
            settings["triples"] = as_triples(triples, cache)
        given = settings | {"inputs": as_inputs(inputs, cache), "out": out}
        job = resolve_build(gather_settings(BuildSettings, given))
        return reader.open(run_build(job, Runner()).out)
