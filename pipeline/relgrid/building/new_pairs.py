"""New pairs as a bundle that is linked and encoded exactly as an earlier one was."""

from pathlib import Path

from relgrid.building.fact_step import pull_facts
from relgrid.building.link_step import warm_up
from relgrid.building.linker import Linker
from relgrid.building.order import Steps
from relgrid.building.plan import Plan
from relgrid.bundle import reader
from relgrid.bundle.versions import claim
from relgrid.encoding.cached import Encoding
from relgrid.encoding.stored import ResidentEncoder, stored_encoder
from relgrid.inputs.reading import Reading
from relgrid.inputs.shards import read_data
from relgrid.linking.spec import LinkSpec
from relgrid.runtime.cache import Cache
from relgrid.runtime.runner import Runner
from relgrid.runtime.workers import Workers
from relgrid.settings.base import cache_root
from relgrid.settings.encoder import FactSettings
from relgrid.settings.machine import MachineSettings


def link_new_pairs(
    spec: LinkSpec,
    graph: Path,
    reading: Reading,
    out: Path,
    machine: MachineSettings,
    *,
    facts_file: Path,
    encoder_folder: str | None,
) -> reader.Bundle:
    """Build and open the bundle. `facts_file` is read only if the spec has facts."""
    cache, encoding, facts = Cache(cache_root(machine.cache)), None, None
    with claim(out), cache.in_use(), Workers(warm_up=warm_up) as workers:
        if spec.encoder:
            model = stored_encoder(spec.encoder, encoder_folder)
            encoding = Encoding.of(model, machine.narrowed(MachineSettings), cache)
        if about := spec.facts:
            search = FactSettings(
                facts=[str(facts_file)], top_facts=about["top"], fact_search=about["search"]
            )
            facts = pull_facts(search, cache)
        plan = Plan(out, read_data(reading, cache, workers), spec, graph, encoding, facts, {})
        Steps(Runner(), cache, workers).run(plan, None)
    return reader.open(out)


def resident_linker(
    spec: LinkSpec, graph: Path, machine: MachineSettings, encoder_folder: str | None
) -> Linker:
    """Return a linker whose encoder, if it needs one, is already loaded."""
    machine = machine.narrowed(MachineSettings)
    encoder = ResidentEncoder(spec.encoder, encoder_folder, machine) if spec.encoder else None
    if encoder:
        encoder.vectors_of(["is related to"])
    return Linker.from_spec(spec, graph, encoder)
