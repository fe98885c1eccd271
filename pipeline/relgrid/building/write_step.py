"""Assemble a bundle from the cached steps' files."""

import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pyarrow.parquet as pq

from relgrid.building.plan import Plan
from relgrid.bundle.destination import new_version
from relgrid.bundle.manifest_types import Contents, Manifest, RelationEntry
from relgrid.bundle.versions import GRAPH
from relgrid.bundle.writer import part_path, write_manifest, write_vectors
from relgrid.encoding.vector_cache import VectorCache
from relgrid.runtime.cache import Cache, read_notes
from relgrid.runtime.files import copy_files
from relgrid.runtime.workers import Workers

UNKNOWN_WORDS = 200


def write_bundle(
    plan: Plan, key: str, linked: Sequence[Path], merged: Path, cache: Cache, workers: Workers
) -> None:
    splits: dict[str, Counter[str]] = {}
    languages: dict[str, Counter[str]] = {}
    parts: Counter[str] = Counter()
    unknown: Counter[str] = Counter()
    by_source: Counter[int] = Counter()
    copies: dict[Path, Path] = {}
    provenance = plan.provenance()
    with new_version(plan.out, key, cache) as (folder, name, previous):
        for shard, entry in zip(plan.data.shards, linked, strict=True):
            target = part_path(folder / "examples" / f"split={shard.split}", parts[shard.split])
            copies[target] = entry / "examples.parquet"
            parts[shard.split] += 1
            notes = read_notes(entry)
            splits.setdefault(shard.split, Counter()).update(notes["counts"])
            for code, counts in notes["languages"].items():
                languages.setdefault(code, Counter()).update(counts)
            unknown.update(notes["unknown_words"])
            by_source.update(dict(enumerate(notes.get("source_links", ()))))
        workers.in_threads(copies, lambda target: shutil.copyfile(copies[target], target))
        if by_source:
            provenance["sources"] = [
                {**source, "links": by_source[n]} for n, source in enumerate(provenance["sources"])
            ]
        copy_files(merged / "triples", folder / "triples")
        if plan.encoding and (encoder := provenance["encoder"]):
            vectors = plan.encoding.vectors
            _write_vectors(merged, vectors, encoder["type"], folder / "vectors", workers)
            provenance["encoder"] = {**encoder, "dimension": vectors.dimension() or 0}
        if plan.with_graph:
            copy_files(plan.graph, folder / GRAPH)
        totals = {
            count: sum(split[count] for split in splits.values()) for count in notes["counts"]
        }
        if plan.facts:
            totals["facts"] = plan.facts.write(folder / "facts")
        provenance["relations"] = _grown(previous, provenance["relations"])
        contents: Contents = {
            "version": name,
            "key": key,
            **provenance,
            "splits": dict(splits),
            "languages": dict(languages),
            "counts": totals | read_notes(merged),
            "unknown_words": dict(unknown.most_common(UNKNOWN_WORDS)),
        }
        write_manifest(folder, contents, workers.limit)


def _write_vectors(
    merged: Path, vectors: VectorCache, kind: str, folder: Path, workers: Workers
) -> None:
    parts = sorted((merged / "sentences").iterdir())

    def write(number: int) -> None:
        sentences = pq.ParquetFile(parts[number]).read()
        values = vectors.get(sentences["vector_id"].to_numpy()).astype(kind, copy=False)
        write_vectors(sentences, values, part_path(folder, number))

    workers.in_threads(range(len(parts)), write)


def _grown(previous: Manifest | None, relations: list[RelationEntry]) -> list[RelationEntry]:
    """Return the relations, each at the index that it had in the bundle before."""
    earlier = {relation["name"]: relation for relation in previous["relations"]} if previous else {}
    return list((earlier | {relation["name"]: relation for relation in relations}).values())
