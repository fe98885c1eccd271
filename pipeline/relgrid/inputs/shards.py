"""Read the inputs once, as a stream, into cached shards of pairs."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from relgrid.arrays import offsets_of
from relgrid.bundle.manifest_types import InputEntry
from relgrid.bundle.schema import OPTIONAL_COLUMNS, TEXT_COLUMNS
from relgrid.errors import RelgridError
from relgrid.inputs import extras
from relgrid.inputs.classes import LabelCensus
from relgrid.inputs.folder_names import path_language
from relgrid.inputs.formats.layout import MissingColumn
from relgrid.inputs.formats.records import read_records
from relgrid.inputs.labels import in_order
from relgrid.inputs.languages import ScriptCheck
from relgrid.inputs.pairs import Pair, pair_layout, read_pairs
from relgrid.inputs.reading import Reading
from relgrid.inputs.splits import find_splits
from relgrid.inputs.tables.sources import (
    find_table,
    table_folders,
)
from relgrid.runtime.cache import Cache, read_notes
from relgrid.runtime.digests import digest, file_digest, require_unchanged
from relgrid.settings.reading import ReadSettings
from relgrid.text.ids import text_id

VERSION = 3
SHARD_PAIRS = 8_192
SHARD_CHARACTERS = 6_000_000
_COLUMNS = TEXT_COLUMNS | OPTIONAL_COLUMNS


@dataclass(frozen=True)
class Shard:
    split: str
    path: Path
    key: str
    """Changes whenever what `load` returns does."""

    def load(self) -> pa.Table:
        """Return the pairs, with the label names and the columns of the whole data set."""
        notes, folder = read_notes(self.path.parent), self.path.parent
        stored = pq.ParquetFile(self.path).read().combine_chunks()
        columns = {name: stored[name].chunk(0) for name in notes["columns"]}
        typed, named = (
            pa.array(list(part), pa.string())
            for part in (notes["spellings"], notes["spellings"].values())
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


def read_data(reading: Reading, cache: Cache) -> Data:
    settings, layout = reading.settings, pair_layout(reading.settings, reading.likely_columns)
    splits = find_splits(reading.inputs, layout, reading.languages.hypothesis_language)
    inputs: dict[str, list[InputEntry]] = {
        split: [{"name": path.name, "sha256": file_digest(path)} for path in paths]
        for split, paths in splits.items()
    }
    files = [path for paths in splits.values() for path in paths]
    languages = [path_language(path) for path in files if reading.languages.foreign]
    key = digest(VERSION, list(inputs.items()), reading.cache_key(), languages)

    def tables_digest(names: list[list[str]]) -> str:
        hashed = hashlib.sha256()
        for folders, of_file in zip(
            (table_folders(f, settings.tables) for f in files), names, strict=True
        ):
            for path in (find_table(name, folders) for name in of_file):
                hashed.update(b"\0" + (path.read_bytes() if path else b"missing"))
        return hashed.hexdigest()

    def make(folder: Path) -> dict[str, Any]:
        notes = _ShardWriter(folder, reading).write(splits)
        for path, about in zip(files, chain(*inputs.values()), strict=True):
            require_unchanged(path, about["sha256"])
        return notes | {"tables_digest": tables_digest(notes["tables"])}

    # Which table files count is known only after a first reading.
    folder = cache.entry("pairs", key, make)
    notes = read_notes(folder)
    if (current := tables_digest(notes["tables"])) != notes["tables_digest"]:
        folder = cache.entry("pairs", digest(key, current), make)
        notes = read_notes(folder)
    shared = notes["columns"], notes["spellings"], file_digest(folder / "extra")
    shards = [
        Shard(split, folder / name, digest(sha256, shared))
        for split, name, sha256 in notes["shards"]
    ]
    remarks, strange = notes["remarks"], any(is_most for _, is_most in notes["unexpected_scripts"])
    for finding, is_most in notes["unexpected_scripts"]:
        if is_most and not reading.allows_any_script:
            raise RelgridError(finding)
        remarks.append(finding)
    if empty := notes["empty_texts"]:
        remarks.append(f"{empty:,} pair(s) with an empty premise or hypothesis were kept")
    if not notes["spellings"] and (others := _extra_type(folder).names):
        remarks.append(
            f"No pair has a label. If one of the columns {', '.join(others[:8])} has them, name it "
            "with --label-column."
        )
    return Data(shards, in_order(notes["spellings"].values()), inputs, current, strange, remarks)


def _check_label_column(files: list[Path], settings: ReadSettings) -> list[str]:
    """Return a remark for each file without the named label column. Some file must have it."""
    if not (name := settings.label_column):
        return []
    firsts = {path: next(read_records(path, pair_layout(settings)), None) for path in files}
    lacking = {
        path: first for path, first in firsts.items() if first and "label" not in first.roles
    }
    if len(lacking) == len(firsts):
        columns = ", ".join(map(repr, list(lacking[files[0]].others)[:20])) or "none"
        raise MissingColumn(
            f"{files[0]} has no column {name!r}, nor has any other input. Its other columns are: "
            f"{columns}. Name one with --label-column."
        )
    return [f"{path.name} has no column {name!r}, so its pairs have no label" for path in lacking]


def _extra_type(folder: Path) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer((folder / "extra").read_bytes()))


class _ShardWriter:
    def __init__(self, folder: Path, reading: Reading) -> None:
        self.folder, self.reading, self.settings = folder, reading, reading.settings
        self.shards: list[tuple[str, str, str]] = []
        self.tables: list[set[str]] = []
        self.labels = LabelCensus()
        self.filled: Counter[str] = Counter()
        self.extra_types: dict[str, pa.DataType] = {}
        self.empty_texts = 0
        self.unexpected_scripts: list[tuple[str, bool]] = []

    def write(self, splits: dict[str, list[Path]]) -> dict[str, Any]:
        remarks = _check_label_column(list(chain(*splits.values())), self.settings)
        for split, paths in splits.items():
            for batch in _batches(self._pairs(split, paths)):
                self._write_shard(split, batch)
        (self.folder / "extra").write_bytes(pa.schema(self.extra_types).serialize())
        return {
            "shards": self.shards,
            "columns": [name for name in _COLUMNS if name in TEXT_COLUMNS or self.filled[name]],
            "spellings": self.labels.classes(self.settings.labels),
            "remarks": [*remarks, *self.labels.remarks],
            "tables": list(map(sorted, self.tables)),
            "empty_texts": self.empty_texts,
            "unexpected_scripts": self.unexpected_scripts,
        }

    def _pairs(self, split: str, paths: list[Path]) -> Iterator[list[Pair]]:
        """Yield each record's pairs, with ids that are unique in the split."""
        taken: set[int] = set()
        numbers = count()

        def unique(name: str, number: int) -> str:
            while (hashed := text_id(name)) in taken:
                name = f"{name}#{number}"
            taken.add(hashed)
            return name

        for path in paths:
            before = len(taken)
            self.tables.append(set())
            records = read_pairs(path, self.reading, self.tables[-1])
            scripts = ScriptCheck(path, self.reading.languages)
            for pairs, number in zip(records, numbers, strict=False):
                scripts.add(pairs[0].premise, pairs[0].hypothesis, pairs[0].language)
                for pair in pairs:
                    if pair.label:
                        self.labels.add(pair.label, path, pair.row)
                name = unique(pairs[0].id or f"{split}-{number}", number)
                if len(pairs) > 1:
                    yield [
                        pair._replace(
                            id=unique(f"{name}-{pair.extra['choice']}", number), group=name
                        )
                        for pair in pairs
                    ]
                else:
                    yield pairs if name is pairs[0].id else [Pair(name, *pairs[0][1:])]
            if len(taken) == before:
                raise RelgridError(f"{path} has no pairs. Add some, or leave the file out.")
            self.unexpected_scripts += scripts.findings()

    def _write_shard(self, split: str, pairs: list[Pair]) -> None:
        values = dict(zip(Pair._fields, zip(*pairs, strict=True), strict=True))
        columns = {name: pa.array(values[name], kind) for name, kind in _COLUMNS.items()}
        self.filled.update(
            {name: len(column) - column.null_count for name, column in columns.items()}
        )
        self.labels.votes.update(columns["annotator_labels"].values.unique().to_pylist())
        self.empty_texts += sum(
            not (pair.premise.strip() and pair.hypothesis.strip()) for pair in pairs
        )
        if extra := extras.extra_columns(values["extra"]):
            columns["extra"] = pa.StructArray.from_arrays(extra.values(), list(extra))
            for name, column in extra.items():
                self.extra_types[name] = extras.widen(
                    self.extra_types.get(name, pa.null()), column.type
                )
        path = self.folder / f"{len(self.shards):06}.parquet"
        pq.write_table(pa.table(columns), path, compression="lz4", write_statistics=False)
        self.shards.append((split, path.name, file_digest(path)))


def _batches(records: Iterable[list[Pair]]) -> Iterator[list[Pair]]:
    """Yield the pairs of each shard. A question's choices stay together."""
    batch: list[Pair] = []
    size = 0
    for pairs in records:
        batch += pairs
        for pair in pairs:
            size += len(pair.premise) + len(pair.hypothesis) + len(pair.gold_fact or "")
            size += extras.extra_size(pair.extra) if pair.extra else 0
        if len(batch) >= SHARD_PAIRS or size > SHARD_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
