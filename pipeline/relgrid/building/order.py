"""The order of a build's steps. The command line, Python and the flows all run this."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from relgrid.building import encode_step
from relgrid.building.changes import describe_changes, triple_ids
from relgrid.building.cluster import run_on_cluster
from relgrid.building.encode_step import Encoding
from relgrid.building.fact_step import Facts, pull_facts, retrieve_shard
from relgrid.building.graphs import check_sources, prepare_graph
from relgrid.building.languages import check_encoder, with_languages
from relgrid.building.link_step import link_key, link_shard
from relgrid.building.merge_step import merge_shards
from relgrid.building.runner import MAX_THREADS, Job, Runner, T
from relgrid.building.summary import Summary
from relgrid.building.write_step import Plan, write_bundle
from relgrid.bundle.manifest import Manifest, find_damage, read_manifest
from relgrid.bundle.versions import claim
from relgrid.cache import Cache, digest, read_notes
from relgrid.cache.upkeep import record_build
from relgrid.datasets.shards import read_data
from relgrid.encoding.models import find_model
from relgrid.errors import RelgridError, system_error
from relgrid.relations import relation_table
from relgrid.settings import BuildSettings

log = logging.getLogger("relgrid")


def run_build(settings: BuildSettings, runner: Runner, graph: Path | None = None) -> Summary:
    """`graph` is a compiled one, in place of that of the settings' sources."""
    if not settings.out:
        raise RelgridError("Say where the bundle goes, with --out DIR.")
    out, cache = Path(settings.out).expanduser().absolute(), Cache(settings.cache_root)
    if cache.root.resolve().is_relative_to(out.resolve()):
        raise RelgridError(
            f"The cache {cache.root} would lie inside the bundle. Pass another --out or --cache."
        )
    try:
        with claim(out) as previous, cache.in_use():
            return _Build(with_languages(settings), runner, cache, graph).run(out, previous)
    except OSError as error:
        raise system_error(error) from error


class _Build:
    def __init__(
        self, settings: BuildSettings, runner: Runner, cache: Cache, graph: Path | None
    ) -> None:
        self.settings, self.runner, self.cache, self.graph = settings, runner, cache, graph

    def run(self, out: Path, previous: Manifest | None) -> Summary:
        plan = self._plan(out, previous)
        shards = plan.data.shards
        keys = [link_key(shard, plan.graph, self.settings, plan.relations) for shard in shards]
        key = digest(plan.describe(), [shard.split for shard in shards], keys)
        summary = partial(Summary, out, self.runner.seconds, plan.data.remarks)
        self._record(plan, keep_earlier=True)
        if previous and previous.get("key") == key and not find_damage(out):
            return summary(previous, unchanged=True)

        linked = self._link(plan)
        sentences = [*linked, plan.facts.entry] if plan.facts else linked
        merged = self.runner.one("merge", partial(merge_shards, sentences, self.cache))
        encoded = self._encode(merged, plan.encoding) if plan.encoding else 0
        if plan.facts:
            linked = self._retrieve(linked, plan.facts, plan.encoding)
        before = triple_ids(out)
        self.runner.one("write", partial(write_bundle, plan, key, linked, merged))
        self._record(plan, keep_earlier=False)
        manifest = read_manifest(out)
        changes = describe_changes(previous, manifest, before, triple_ids(out)) if previous else ()
        return summary(manifest, encoded, tuple(changes))

    def _plan(self, out: Path, previous: Manifest | None) -> Plan:
        """What can fail quickly comes first: the model's name, the device, the data."""
        settings, encoding = self.settings, None
        check_sources(settings)
        if settings.encoder.lower() != "none":
            finding = partial(find_model, settings.encoder, settings.encoder_revision)
            model = self.runner.one("pull", finding, "find the encoder")
            check_encoder(model, settings)
            encoding = Encoding.of(model, settings, self.cache)
            log.info("Encoder %s, device %s", model.name, self._device(encoding, previous))
        data = self.runner.one("read", partial(read_data, settings, self.cache))
        if encoding and data.has_strange_script:
            check_encoder(encoding.model, settings, strange_script=True)
        pulling = partial(pull_facts, settings, self.cache)
        facts = self.runner.one("pull", pulling, "pull facts") if settings.facts else None

        def texts(side: str) -> Iterator[list[str]]:
            return (shard.load()[side].unique().to_pylist() for shard in data.shards)

        graph = self.graph or prepare_graph(settings, self.runner, self.cache, texts)
        relations = relation_table(read_notes(graph)["relations"], settings.templates)
        return Plan(settings, out, data, graph, relations, encoding, facts)

    def _record(self, plan: Plan, keep_earlier: bool) -> None:
        """A build on a given graph is a run's scratch work, which pruning need not spare."""
        if not self.graph:
            record_build(self.cache, plan.out, plan.graph, keep_earlier)

    def _device(self, encoding: Encoding, previous: Manifest | None) -> str:
        """Finding the device imports torch, which a build with cached vectors can do without."""
        name = self.settings.device
        if self.settings.dask:
            return f"{name} on each Dask worker"
        if encoding.vectors.segments() and (previous or name in ("auto", "cpu")):
            return f"{name}, if any sentence is new"
        return encode_step.describe_devices(self.settings)

    def _link(self, plan: Plan) -> list[Path]:
        numbers: Counter[str] = Counter()
        jobs = {}
        for shard in plan.data.shards:
            numbers[shard.split] += 1
            jobs[f"link {shard.split} {numbers[shard.split]}"] = partial(
                link_shard, shard, plan.graph, self.settings, plan.relations, self.cache
            )
        linked = self._spread("link", jobs, plan.graph, lambda: MAX_THREADS)
        self.cache.used.update(linked)
        return linked

    def _encode(self, merged: Path, encoding: Encoding) -> int:
        """Returns how many sentences were new."""
        new = encoding.count_new(merged)
        jobs = {f"encode {n}": partial(encoding.encode_part, part) for n, part in enumerate(new, 1)}
        if jobs:
            devices = partial(encode_step.local_devices, encoding.settings)
            self._spread("encode", jobs, merged, lambda: len(devices()))
        return sum(new.values())

    def _retrieve(self, linked: list[Path], facts: Facts, encoding: Encoding | None) -> list[Path]:
        jobs = {
            f"find facts {n}": partial(retrieve_shard, shard, facts, encoding, self.cache)
            for n, shard in enumerate(linked, 1)
        }
        retrieved = self._spread("find facts", jobs, facts.entry, lambda: MAX_THREADS)
        self.cache.used.update(retrieved)
        return retrieved

    def _spread(
        self, step: str, jobs: Mapping[str, Job[T]], needed: Path, at_once_here: Callable[[], int]
    ) -> list[T]:
        if self.settings.dask:
            return run_on_cluster(self.settings.dask, self.runner, step, jobs, needed)
        return self.runner.many(step, jobs, at_once_here())
