"""New pairs as a bundle that is linked and encoded exactly as an earlier one was."""

from pathlib import Path

from relgrid.building.fact_step import pull_facts
from relgrid.building.order import Steps
from relgrid.building.plan import Plan
from relgrid.bundle import reader
from relgrid.bundle.manifest_types import EncoderEntry
from relgrid.bundle.versions import claim
from relgrid.encoding.cached import Encoding
from relgrid.errors import RelgridError
from relgrid.inputs.reading import Reading
from relgrid.inputs.shards import read_data
from relgrid.linking.spec import LinkSpec
from relgrid.runtime.cache import Cache
from relgrid.runtime.hub import Pretrained, find_model
from relgrid.runtime.runner import Runner
from relgrid.settings.base import cache_root
from relgrid.settings.encoder import FactSettings
from relgrid.settings.machine import MachineSettings

_SHA_256_LENGTH = 64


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
    with claim(out), cache.in_use():
        if spec.encoder:
            model = stored_encoder(spec.encoder, encoder_folder)
            encoding = Encoding.of(model, machine.narrowed(MachineSettings), cache)
        if about := spec.facts:
            search = FactSettings(
                facts=[str(facts_file)], top_facts=about["top"], fact_search=about["search"]
            )
            facts = pull_facts(search, cache)
        plan = Plan(out, read_data(reading, cache), spec, graph, encoding, facts, {})
        Steps(Runner(), cache).run(plan, None)
    return reader.open(out)


def stored_encoder(about: EncoderEntry, folder: str | None) -> Pretrained:
    """Return the model that a manifest names: from the hub, or from a folder with its digest."""
    if len(about["revision"]) < _SHA_256_LENGTH:
        return find_model(about["name"], about["revision"])
    path = Path(folder or about["name"]).expanduser().absolute()
    if not path.is_dir() or (model := find_model(str(path))).revision != about["revision"]:
        raise RelgridError(
            f"The links were encoded by the model in a folder {about['name']!r}, and {path} is "
            "not that model. Pass its folder with --encoder."
        )
    return model
