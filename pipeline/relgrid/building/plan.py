"""Everything that decides a bundle, and the first steps of a build, which find it out."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from relgrid.building.fact_step import Facts, pull_facts
from relgrid.building.graphs import check_sources, prepare_graph
from relgrid.building.resolve import BuildJob
from relgrid.bundle.manifest_types import Provenance
from relgrid.encoding.cached import Encoding, describe_devices
from relgrid.errors import RelgridError
from relgrid.inputs.shards import Data, read_data
from relgrid.linking.spec import LinkSpec
from relgrid.runtime.cache import Cache, read_notes
from relgrid.runtime.hub import Pretrained, find_model, is_english_only
from relgrid.runtime.places import cache_hint
from relgrid.runtime.remote import Place
from relgrid.runtime.runner import Runner
from relgrid.runtime.workers import Workers
from relgrid.settings.links import LinkSettings
from relgrid.verbalize.relations import relation_table

_ALWAYS_THERE = ("auto", "cpu")
log = logging.getLogger("relgrid")


@dataclass(frozen=True)
class Plan:
    out: Place
    data: Data
    spec: LinkSpec
    graph: Path
    encoding: Encoding | None
    facts: Facts | None
    noted_settings: dict[str, Any]
    """Those that the manifest has beside the spec's."""
    with_graph: bool = False

    def provenance(self) -> Provenance:
        return {
            "relgrid": version("relgrid"),
            "inputs": self.data.inputs,
            "tables": self.data.tables,
            "settings": self.noted_settings | {"with_graph": self.with_graph},
            "sources": read_notes(self.graph)["sources"],
            "graph": self.spec.graph,
            "labels": self.data.labels,
            "label_type": self.data.label_type,
            **self.spec.to_entries(),
        }


def make_plan(
    job: BuildJob, runner: Runner, cache: Cache, workers: Workers, is_rebuild: bool
) -> Plan:
    """Read and pull. What can fail quickly comes first: the model's name, the device, the data."""
    linker, encoding, facts = job.linker, None, None
    check_sources(linker)
    if job.encoder:
        finding = partial(find_model, job.encoder.encoder, job.encoder.encoder_revision)
        model = runner.one("pull", finding, "find the encoder")
        if linker.foreign:
            _require_multilingual(model, job)
        encoding = Encoding.of(model, job.encoder, cache)
    reading = replace(job.reading, single_text=linker.single_text or None)
    with _naming_the_device(encoding, job, workers, is_rebuild) if encoding else nullcontext():
        data = runner.one("read", partial(read_data, reading, cache, workers))
    if data.is_single:
        linker = linker.model_copy(update={"single_text": True, "premise_language": "same"})
    if encoding and data.has_unexpected_script:
        _require_multilingual(encoding.model, job)
    if job.facts:
        pulling = partial(pull_facts, job.facts, cache, linker.refresh)
        facts = runner.one("pull", pulling, "pull facts")

    def texts(side: str) -> Iterator[list[str]]:
        return (shard.load()[side].unique().to_pylist() for shard in data.shards)

    graph = prepare_graph(linker, runner, cache, texts)
    spec = LinkSpec(
        {"digest": graph.name, "cache": cache_hint(graph, job.out)},
        linker.narrowed(LinkSettings),
        relation_table(read_notes(graph)["relations"], linker.templates),
        encoding.describe() if encoding else None,
        facts.describe() if facts else None,
    )
    noted = reading.settings.model_dump(exclude={"tables", "label_files"})
    noted |= {"label_type": data.label_type, "answers": data.answers, "preset": linker.preset}
    return Plan(job.out, data, spec, graph, encoding, facts, noted, job.with_graph)


def _require_multilingual(model: Pretrained, job: BuildJob) -> None:
    sees_words = job.linker.vector_text == "sentence" or job.facts
    if sees_words and is_english_only(model):
        raise RelgridError(
            f"{model.name} knows only English, and the sentences would have other words. Name the "
            "language with --hypothesis-language and leave out --encoder, or pass a multilingual "
            "one."
        )


def _naming_the_device(
    encoding: Encoding, job: BuildJob, workers: Workers, is_rebuild: bool
) -> AbstractContextManager[None]:
    """Log the device. Unless it may be absent, workers read while this process imports torch."""

    def name() -> None:
        log.info("Encoder %s, device %s", encoding.model.name, _device(encoding, job, is_rebuild))

    if encoding.settings.device in _ALWAYS_THERE:
        return workers.meanwhile(name)
    name()
    return nullcontext()


def _device(encoding: Encoding, job: BuildJob, is_rebuild: bool) -> str:
    """Describe the device. Finding it imports torch, which a build with cached vectors spares."""
    name = encoding.settings.device
    if job.dask:
        return f"{name} on each Dask worker"
    if encoding.vectors.segments() and (is_rebuild or name in _ALWAYS_THERE):
        return f"{name}, if any sentence is new"
    return describe_devices(encoding.settings)
