"""The order of a build's steps. The command line, Python and the flow all run this."""

import logging
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from relgrid.building.encode_step import describe_device, encode_part
from relgrid.building.graphs import prepare_graph
from relgrid.building.link_step import link_key, link_shard
from relgrid.building.merge_step import merge_shards
from relgrid.building.runner import Runner
from relgrid.building.summary import Summary
from relgrid.building.write_step import Plan, write_bundle
from relgrid.bundle.manifest import find_damage, read_manifest
from relgrid.bundle.versions import check_destination
from relgrid.cache import Cache, digest, read_notes
from relgrid.datasets.shards import read_data
from relgrid.encoding.models import find_model
from relgrid.encoding.vector_cache import VectorCache
from relgrid.errors import RelgridError
from relgrid.relations import relation_table
from relgrid.settings import BuildSettings

log = logging.getLogger("relgrid")


def run_build(settings: BuildSettings, runner: Runner) -> Summary:
    """What can fail quickly comes first: the folder, the model's name, the device, the data."""
    if not settings.out:
        raise RelgridError("Say where the bundle goes, with --out DIR.")
    out, cache = Path(settings.out).expanduser().absolute(), Cache(settings.cache_root)
    if cache.root.resolve().is_relative_to(out.resolve()):
        raise RelgridError(
            f"The cache {cache.root} would lie inside the bundle. Pass another --out or --cache."
        )
    previous = check_destination(out)
    model = vectors = None
    if settings.encoder.lower() != "none":
        model = find_model(settings.encoder, settings.encoder_revision, settings.refresh)
        vectors = VectorCache(cache, model, settings.precision)
        # Finding the device imports torch, which a build with cached vectors can do without.
        now = not vectors.segments() or (settings.device not in ("auto", "cpu") and not previous)
        log.info(
            "Encoder %s, device %s",
            model.name,
            describe_device(settings) if now else f"{settings.device}, if any sentence is new",
        )
    data = runner.one("read", partial(read_data, settings, cache))

    def texts(side: str) -> Iterator[list[str]]:
        return (shard.load()[side].unique().to_pylist() for shard in data.shards)

    graph = prepare_graph(settings, runner, texts)
    relations = relation_table(read_notes(graph)["relations"], settings.templates)
    plan = Plan(settings, out, data, graph, relations, model)
    key = digest(
        plan.describe(),
        [(shard.split, link_key(shard, graph, settings, relations)) for shard in data.shards],
    )
    if previous and previous.get("key") == key and not find_damage(out):
        return Summary(out, previous, runner.seconds, data.empty_texts, encoded=0, unchanged=True)

    numbers: Counter[str] = Counter()
    jobs = {}
    for shard in data.shards:
        numbers[shard.split] += 1
        jobs[f"link {shard.split} {numbers[shard.split]}"] = partial(
            link_shard, shard, graph, settings, relations, cache
        )
    linked = runner.many("link", jobs)
    merged = runner.one("merge", partial(merge_shards, linked, cache))
    encoded = 0
    if model and vectors:
        parts = enumerate(sorted((merged / "sentences").iterdir()), 1)
        encoded = sum(
            runner.many(
                "encode",
                {
                    f"encode {n}": partial(encode_part, part, model, settings, vectors)
                    for n, part in parts
                },
            )
        )
    runner.one("write", partial(write_bundle, plan, key, linked, merged, vectors))
    return Summary(
        out, read_manifest(out), runner.seconds, data.empty_texts, encoded, unchanged=False
    )
