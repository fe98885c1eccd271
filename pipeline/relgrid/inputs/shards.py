"""Read the inputs once, as a stream, into cached shards of pairs."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from relgrid.arrays import offsets_of
from relgrid.bundle.manifest_types import InputEntry
from relgrid.errors import RelgridError
from relgrid.inputs import extras
from relgrid.inputs.addresses import fetch_inputs
from relgrid.inputs.files import PairFile, find_files, with_one_label_column
from relgrid.inputs.folder_names import path_language
from relgrid.inputs.labels import in_order
from relgrid.inputs.reading import Reading
from relgrid.inputs.scores import spell_score
from relgrid.inputs.shard_writer import ShardWriter
from relgrid.inputs.tables.sources import (
    find_table,
    table_folders,
)
from relgrid.runtime.cache import Cache, read_notes
from relgrid.runtime.digests import digest, file_digest, require_unchanged
from relgrid.runtime.workers import Workers

VERSION = 5
SHARD_PAIRS = 8_192
SHARD_CHARACTERS = 3_000_000


@dataclass(frozen=True)
class Shard:
    split: str
    path: Path
    key: str
    """Changes whenever what `load` returns does."""
    size: float
    """As a share of a full shard, by its pairs or its characters."""

    def load(self) -> pa.Table:
        """Return the pairs, with the label names and the columns of the whole data set."""
        notes, folder = read_notes(self.path.parent), self.path.parent
        stored = pq.ParquetFile(self.path).read().combine_chunks()
        columns = {name: stored[name].chunk(0) for name in notes["columns"]}
        spellings = notes["spellings"]
        if (missing := notes["missing_scores"]) is not None:
            votes = columns.get("annotator_labels")
            found = {*columns["label"].to_pylist(), *(votes.values.to_pylist() if votes else ())}
            spellings = {label: spell_score(label) for label in found - {None, *missing}}
        typed, named = (
            pa.array(list(part), pa.string()) for part in (spellings, spellings.values())
        )
        columns["label"] = named.take(pc.index_in(columns["label"], typed))
        if (votes := columns.get("annotator_labels")) is not None:
            spelled = named.take(pc.index_in(votes.values, typed))
            kept = offsets_of(spelled.is_valid().to_numpy(zero_copy_only=False))
            offsets = pa.array(kept[votes.offsets.to_numpy()], pa.int32())
            columns["annotator_labels"] = pa.ListArray.from_arrays(
                offsets, spelled.drop_null(), mask=votes.is_null()
            )
        if fields := list(_extra_type(folder)):
            extra = stored["extra"].chunk(0) if "extra" in stored.column_names else None
            columns["extra"] = extras.conform(extra, len(stored), pa.struct(fields))
        return pa.table(columns)


@dataclass(frozen=True)
class Data:
    shards: list[Shard]
    labels: list[str]
    inputs: dict[str, list[InputEntry]]
    """The name and SHA-256 of each split's files."""
    tables: str
    """One SHA-256 for all the table files that they name."""
    has_unexpected_script: bool
    remarks: list[str]
    """What the summary should say about the pairs."""
    label_type: Literal["class", "real"]
    """Real numbers have no `labels`."""
    is_single: bool
    """Whether each row is one text, which is both its premise and its hypothesis."""
    answers: str
    """How numbered answers were read, as the setting has it."""


def processes_for(shards: Sequence[Shard]) -> int:
    """Return how many processes these shards would keep busy for longer than one takes to start."""
    return min(len(shards), int(2 * sum(shard.size for shard in shards)))


def read_data(reading: Reading, cache: Cache, workers: Workers) -> Data:
    with fetch_inputs(reading, cache) as fetched:
        return _read(find_files(reading, fetched), reading, cache, workers)


def _read(
    splits: dict[str, list[PairFile]], reading: Reading, cache: Cache, workers: Workers
) -> Data:
    settings, pair_files = reading.settings, list(chain(*splits.values()))
    files = [file.path for file in pair_files]
    label_files = [file.labels for file in pair_files if file.labels]
    digests = {path: file_digest(path) for path in files + label_files}

    def entry(path: Path, labels: Path | None = None) -> InputEntry:
        about: InputEntry = {"name": path.name, "sha256": digests[path]}
        if labels:
            about["labels"] = entry(labels)
        return about

    inputs = {split: [entry(f.path, f.labels) for f in found] for split, found in splits.items()}
    languages = [path_language(path) for path in files if reading.languages.foreign]
    class_names = [file.class_names for file in pair_files]
    key = digest(VERSION, list(inputs.items()), reading.cache_key(), languages, class_names)

    @lru_cache(maxsize=1)
    def tables_digest(names: tuple[tuple[str, ...], ...]) -> str:
        hashed = hashlib.sha256()
        for file, of_file in zip(files, names, strict=True):
            folders = table_folders(file, settings.tables)
            for path in (find_table(name, folders) for name in of_file):
                hashed.update(b"\0" + (path.read_bytes() if path else b"missing"))
        return hashed.hexdigest()

    def current_tables(notes: dict[str, Any]) -> str:
        return tables_digest(tuple(map(tuple, notes["tables"])))

    def make(folder: Path) -> dict[str, Any]:
        writer = ShardWriter(folder, reading, with_one_label_column(splits), workers)
        notes = writer.write(SHARD_PAIRS, SHARD_CHARACTERS)
        for path, sha256 in digests.items():
            require_unchanged(path, sha256)
        return notes | {"tables_digest": current_tables(notes)}

    # Which table files count is known only after a first reading.
    folder = cache.entry("pairs", key, make)
    notes = read_notes(folder)
    if (current := current_tables(notes)) != notes["tables_digest"]:
        folder = cache.entry("pairs", digest(key, current), make)
        notes = read_notes(folder)
    shared = (
        notes["columns"],
        notes["spellings"],
        notes["missing_scores"],
        file_digest(folder / "extra"),
    )
    shards = [
        Shard(split, folder / name, digest(sha256, shared), size)
        for split, name, sha256, size in notes["shards"]
    ]
    remarks, strange = notes["remarks"], any(is_most for _, is_most in notes["unexpected_scripts"])
    for finding, is_most in notes["unexpected_scripts"]:
        if is_most and not reading.allows_any_script:
            raise RelgridError(finding)
        remarks.append(finding)
    if empty := notes["empty_texts"]:
        remarks.append(f"{empty:,} pair(s) with an empty premise or hypothesis were kept")
    is_real = notes["missing_scores"] is not None
    if not (notes["spellings"] or is_real) and (others := _extra_type(folder).names):
        remarks.append(
            f"No pair has a label. If one of the columns {', '.join(others[:8])} has them, name it "
            "with --label-column."
        )
    labels, is_single = in_order(notes["spellings"].values()), notes["is_single"]
    return Data(
        shards,
        labels,
        inputs,
        current,
        strange,
        remarks,
        "real" if is_real else "class",
        is_single,
        notes["answers"],
    )


def _extra_type(folder: Path) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer((folder / "extra").read_bytes()))
