"""Assemble a bundle from the cached steps' files."""

import shutil
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from relgrid.building.encode_step import Encoding
from relgrid.building.fact_step import Facts
from relgrid.building.runner import MAX_THREADS
from relgrid.bundle.manifest import Manifest
from relgrid.bundle.versions import GRAPH, new_version
from relgrid.bundle.writer import part_path, write_manifest, write_split_list, write_vectors
from relgrid.cache import read_notes
from relgrid.datasets.shards import Data
from relgrid.encoding.vector_cache import VectorCache
from relgrid.files import copy_files
from relgrid.linking.links import VERSION as LINKER_VERSION
from relgrid.places import cache_hint
from relgrid.relations import Relation
from relgrid.settings import BuildSettings, LinkSettings, ReadSettings

UNKNOWN_WORDS = 200


@dataclass(frozen=True)
class Plan:
    """Everything that decides a bundle."""

    settings: BuildSettings
    out: Path
    data: Data
    graph: Path
    relations: list[Relation]
    encoding: Encoding | None
    facts: Facts | None

    def describe(self) -> Manifest:
        """The manifest's part that is known before linking. It has no URL and no absolute path."""
        settings = self.settings
        reading = {
            name: value for name, value in settings.part(ReadSettings).items() if name != "tables"
        }
        return {
            "relgrid": version("relgrid"),
            "inputs": self.data.inputs,
            "tables": self.data.tables,
            "settings": reading | {"preset": settings.preset, "with_graph": settings.with_graph},
            "linker": {"version": LINKER_VERSION} | settings.part(LinkSettings),
            "sources": read_notes(self.graph)["sources"],
            "graph": {
                "digest": self.graph.name,
                "cache": cache_hint(self.graph, self.out),
            },
            "facts": self.facts and self.facts.describe(),
            "encoder": self.encoding
            and {
                "name": self.encoding.model.name,
                "revision": self.encoding.model.revision,
                "precision": settings.precision,
                "type": settings.vector_type,
            },
            "labels": self.data.labels,
        }


def write_bundle(plan: Plan, key: str, linked: Sequence[Path], merged: Path) -> None:
    splits: dict[str, Counter[str]] = {}
    languages: dict[str, Counter[str]] = {}
    parts: Counter[str] = Counter()
    unknown: Counter[str] = Counter()
    manifest = plan.describe()
    with new_version(plan.out, key) as (folder, name, previous):
        for shard, entry in zip(plan.data.shards, linked, strict=True):
            target = part_path(folder / "examples" / f"split={shard.split}", parts[shard.split])
            shutil.copyfile(entry / "examples.parquet", target)
            parts[shard.split] += 1
            notes = read_notes(entry)
            splits.setdefault(shard.split, Counter()).update(notes["counts"])
            for code, counts in notes["languages"].items():
                languages.setdefault(code, Counter()).update(counts)
            unknown.update(notes["unknown_words"])
        write_split_list(folder / "examples", splits)
        copy_files(merged / "triples", folder / "triples")
        if plan.encoding:
            vectors = plan.encoding.vectors
            _write_vectors(merged, vectors, plan.settings.vector_type, folder / "vectors")
            manifest["encoder"]["dimension"] = vectors.dimension()
        if plan.settings.with_graph:
            copy_files(plan.graph, folder / GRAPH)
        totals = {
            count: sum(split[count] for split in splits.values()) for count in notes["counts"]
        }
        if plan.facts:
            totals["facts"] = plan.facts.write(folder / "facts")
        manifest |= {
            "splits": splits,
            "languages": languages,
            "counts": totals | read_notes(merged),
            "relations": _grown(previous, plan.relations),
            "unknown_words": dict(unknown.most_common(UNKNOWN_WORDS)),
        }
        write_manifest(folder, {"version": name, "key": key} | manifest)


def _write_vectors(merged: Path, vectors: VectorCache, kind: str, folder: Path) -> None:
    def write(number: int, part: Path) -> None:
        sentences = pq.ParquetFile(part).read()
        values = vectors.get(sentences["vector_id"].to_numpy()).astype(kind, copy=False)
        write_vectors(sentences, values, part_path(folder, number))

    parts = sorted((merged / "sentences").iterdir())
    with ThreadPoolExecutor(MAX_THREADS) as pool:
        list(pool.map(write, range(len(parts)), parts))


def _grown(previous: Manifest | None, relations: Sequence[Relation]) -> list[dict[str, Any]]:
    """A relation keeps the index that it had in the bundle before."""
    earlier = {relation["name"]: relation for relation in previous["relations"]} if previous else {}
    return list((earlier | {relation.name: asdict(relation) for relation in relations}).values())
