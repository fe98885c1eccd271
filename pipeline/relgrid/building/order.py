"""The order of a build's steps. The command line, Python and the flows all run this."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from itertools import compress
from pathlib import Path

from relgrid.building.changes import describe_changes, triple_ids
from relgrid.building.fact_step import Facts, retrieve_shard
from relgrid.building.link_step import link_key, link_shard, warm_up
from relgrid.building.merge_step import merge_shards
from relgrid.building.plan import Plan, make_plan
from relgrid.building.resolve import BuildJob
from relgrid.building.summary import Summary
from relgrid.building.write_step import write_bundle
from relgrid.bundle.card import write_card
from relgrid.bundle.destination import claim, needs_repair
from relgrid.bundle.manifest import read_manifest
from relgrid.bundle.manifest_types import Manifest
from relgrid.encoding.cached import Encoding, local_devices
from relgrid.errors import system_error
from relgrid.inputs.shards import processes_for
from relgrid.runtime.cache import Cache
from relgrid.runtime.cache_upkeep import record_build
from relgrid.runtime.cluster import run_on_cluster
from relgrid.runtime.digests import digest
from relgrid.runtime.runner import Job, Runner
from relgrid.runtime.workers import Workers


def run_build(job: BuildJob, runner: Runner) -> Summary:
    cache, workers = Cache(job.cache_root), Workers(job.workers, warm_up)
    try:
        with claim(job.out, cache) as previous, cache.in_use(), workers:
            plan = make_plan(job, runner, cache, workers, is_rebuild=previous is not None)
            record_build(cache, plan.out, plan.graph, keep_earlier=True)
            summary = Steps(runner, cache, workers, job.dask).run(plan, previous)
            write_card(plan.out, summary.manifest)
            if not summary.unchanged:
                record_build(cache, plan.out, plan.graph, keep_earlier=False)
            return summary
    except OSError as error:
        raise system_error(error) from error


class Steps:
    """From a plan to its bundle: link, merge, encode, retrieve facts, write."""

    def __init__(
        self, runner: Runner, cache: Cache, workers: Workers, dask: str | None = None
    ) -> None:
        self.runner, self.cache, self.workers, self.dask = runner, cache, workers, dask

    def run(self, plan: Plan, previous: Manifest | None) -> Summary:
        out, shards = plan.out, plan.data.shards
        keys = [link_key(shard, plan.spec) for shard in shards]
        key = digest(plan.provenance(), [shard.split for shard in shards], keys)
        summary = partial(Summary, out, self.runner.seconds, plan.data.remarks)
        if previous and previous.get("key") == key and not needs_repair(out, previous):
            return summary(previous, unchanged=True)

        linked = self._link(plan, keys)
        sentences = [*linked, plan.facts.entry] if plan.facts else linked
        merging = partial(merge_shards, sentences, self.cache, self.workers)
        merged = self.runner.one("merge", merging)
        encoded = self._encode(merged, plan.encoding) if plan.encoding else 0
        if plan.facts:
            linked = self._retrieve(linked, plan.facts, plan.encoding)
        before = triple_ids(out, self.cache) if previous else None
        writing = partial(write_bundle, plan, key, linked, merged, self.cache, self.workers)
        self.runner.one("write", writing)
        manifest = read_manifest(out)
        after = triple_ids(out, self.cache) if previous else None
        changes = describe_changes(previous, manifest, before, after) if previous else ()
        return summary(manifest, encoded, tuple(changes))

    def _link(self, plan: Plan, keys: list[str]) -> list[Path]:
        numbers: Counter[str] = Counter()
        jobs: dict[str, Job[Path]] = {}
        for shard in plan.data.shards:
            numbers[shard.split] += 1
            jobs[f"link {shard.split} {numbers[shard.split]}"] = partial(
                link_shard, shard, plan.graph, plan.spec, self.cache
            )
        workers, at_once = self.workers, self.workers.threads
        if not self.dask:
            is_new = (not self.cache.path("links", key).exists() for key in keys)
            workers.grow(processes_for(list(compress(plan.data.shards, is_new))))
            if workers.count > 1:
                jobs = {name: partial(workers.run, job) for name, job in jobs.items()}
                at_once = workers.count + 1  # The next job is ready when a process ends its own.
        linked = self._spread("link", jobs, plan.graph, lambda: at_once)
        workers.stop()
        self.cache.used.update(linked)
        return linked

    def _encode(self, merged: Path, encoding: Encoding) -> int:
        """Encode the sentences that the cache lacks, and return their number."""
        new = encoding.count_new(merged)
        jobs = {f"encode {n}": partial(encoding.encode_part, part) for n, part in enumerate(new, 1)}
        if jobs:
            devices = partial(local_devices, encoding.settings)
            self._spread("encode", jobs, merged, lambda: len(devices()))
        return sum(new.values())

    def _retrieve(self, linked: list[Path], facts: Facts, encoding: Encoding | None) -> list[Path]:
        jobs = {
            f"find facts {n}": partial(retrieve_shard, shard, facts, encoding, self.cache)
            for n, shard in enumerate(linked, 1)
        }
        retrieved = self._spread("find facts", jobs, facts.entry, lambda: self.workers.threads)
        self.cache.used.update(retrieved)
        return retrieved

    def _spread[T](
        self, step: str, jobs: Mapping[str, Job[T]], needed: Path, at_once_here: Callable[[], int]
    ) -> list[T]:
        if self.dask:
            return run_on_cluster(self.dask, self.runner, step, jobs, needed)
        return self.runner.many(step, jobs, at_once_here())
