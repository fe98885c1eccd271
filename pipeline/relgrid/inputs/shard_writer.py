"""Write the pairs of each split as shards, and note what only all of them together can tell."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.bundle.schema import TEXT_COLUMNS
from relgrid.errors import RelgridError
from relgrid.inputs import extras, overview
from relgrid.inputs.answers import Numbering
from relgrid.inputs.classes import LabelCensus
from relgrid.inputs.files import PairFile, check_label_column, require_one_text
from relgrid.inputs.formats.layout import is_among
from relgrid.inputs.kinds import SCORES
from relgrid.inputs.labels import in_order
from relgrid.inputs.languages import ScriptCheck
from relgrid.inputs.parts import COLUMNS, NumberingUnknown, Part, PartJob, runs_of
from relgrid.inputs.reading import Reading
from relgrid.inputs.scores import spell_score
from relgrid.inputs.split_shards import NewShard, SplitShards
from relgrid.runtime.digests import file_digest
from relgrid.runtime.workers import Workers

RUNS_A_PROCESS = 2
"""Fewer would be read and linked before a worker has started."""


class ShardWriter:
    def __init__(
        self, folder: Path, reading: Reading, splits: dict[str, list[PairFile]], workers: Workers
    ) -> None:
        self.folder, self.reading, self.settings = folder, reading, reading.settings
        self.splits, self.files = splits, list(chain(*splits.values()))
        self.workers, self.numbering = workers, Numbering(self.files, reading)
        self.is_single = any(file.first and "text" in file.first.roles for file in self.files[:1])
        self.typed_labels: dict[str, Counter[str | None]] = defaultdict(Counter)
        self.right_choices: dict[str, Counter[str]] = defaultdict(Counter)
        self.shards: list[tuple[str, str, str, float]] = []
        self.tables: list[set[str]] = []
        self.labels = LabelCensus()
        self.filled: Counter[str] = Counter()
        self.extra_types: dict[str, pa.DataType] = {}
        self.empty_texts = 0
        self.unexpected_scripts: list[tuple[str, bool]] = []

    def write(self, max_pairs: int, max_characters: int) -> dict[str, Any]:
        remarks = check_label_column(self.files, self.settings.label_column)
        with closing(self.workers.stream(self._jobs(), self._read)) as results:
            for split, files in self.splits.items():
                parts = chain.from_iterable(self._parts(results) for _ in files)
                self._write_split(SplitShards(split, max_pairs, max_characters), parts)
        (self.folder / "extra").write_bytes(pa.schema(self.extra_types).serialize())
        is_real = self._has_real_labels()
        missing = self.labels.missing_scores() if is_real else None
        spellings = {} if is_real else self.labels.classes(self.settings.labels)
        return {
            "shards": self.shards,
            "columns": [name for name in COLUMNS if name in TEXT_COLUMNS or self.filled[name]],
            "spellings": spellings,
            "missing_scores": missing,
            "is_single": self.is_single,
            "answers": self.numbering.found(),
            "remarks": [
                *overview.column_lines(self.splits),
                *self._label_lines(spellings, missing),
                *remarks,
                *self.labels.remarks,
            ],
            "tables": list(map(sorted, self.tables)),
            "empty_texts": self.empty_texts,
            "unexpected_scripts": self.unexpected_scripts,
        }

    def _has_real_labels(self) -> bool:
        if self.reading.label_type != "auto":
            return self.reading.label_type == "real"
        are_scores = any(is_among(file.label_column or "", SCORES) for file in self.files)
        return not self.settings.labels and self.labels.are_real(are_scores)

    def _label_lines(self, spellings: dict[str, str], missing: list[str] | None) -> Iterator[str]:
        """Yield each split's counts. `missing` is None unless the labels are real numbers."""
        spell = spellings.get if missing is None else spell_score
        for split, typed in self.typed_labels.items() if self.labels.first_rows else ():
            counts: Counter[str] = Counter()
            for label, number in typed.items():
                if label and label not in (missing or ()) and (name := spell(label)):
                    counts[name] += number
            unlabelled = typed.total() - counts.total()
            if missing is not None:
                yield overview.score_line(split, counts, unlabelled)
            else:
                yield overview.class_line(split, counts, in_order(counts), unlabelled)
            if right := self.right_choices[split]:
                yield overview.answer_line(split, right, self.numbering.found())

    def _jobs(self) -> Iterator[PartJob]:
        """Yield a job for each run of rows. Workers start as the rows turn out to be many."""
        build, runs = uuid4().hex, 0.0
        for file in self.files:
            require_one_text(file)
            for run in runs_of(file.raw_rows()):
                runs += run.size
                self.workers.grow(int(runs / RUNS_A_PROCESS))
                yield PartJob(file, run, self.reading, self.is_single, build)

    def _read(self, job: PartJob) -> tuple[PartJob, Part]:
        try:
            return job, self.workers.run(replace(job, ways=self.numbering.known_ways(job.file)))
        except NumberingUnknown:
            return job, self.workers.run(replace(job, ways=self.numbering.ways(job.file)))

    def _parts(self, results: Iterator[tuple[PartJob, Part]]) -> Iterator[Part]:
        """Yield the parts of the next file, and note what they have found."""
        tables, scripts = set[str](), None
        for job, part in results:
            scripts = scripts or ScriptCheck(job.file.path, self.reading.languages)
            while True:
                tables |= part.tables
                scripts.update(part.scripts)
                yield part
                if not part.is_cut:
                    break
                job, part = self._read(replace(job, skip=job.skip + len(part.names)))
            if job.run.is_last:
                if not scripts.pairs:
                    raise RelgridError(
                        f"{job.file.path} has no pairs. Add some, or leave the file out."
                    )
                self.tables.append(tables)
                self.unexpected_scripts += scripts.findings()
                return

    def _write_split(self, shards: SplitShards, parts: Iterable[Part]) -> None:
        for part in parts:
            self.labels.update(part.labels)
            self.right_choices[shards.split].update(part.right_choices)
            self.empty_texts += part.empty_texts
            for shard in shards.add(part):
                self._write_shard(shards.split, shard)
        for shard in shards.rest():
            self._write_shard(shards.split, shard)

    def _write_shard(self, split: str, shard: NewShard) -> None:
        pairs = shard.pairs
        for label, number in zip(*pairs["label"].value_counts().flatten(), strict=True):
            self.typed_labels[split][label.as_py()] += number.as_py()
        self.filled.update({name: len(pairs) - pairs[name].null_count for name in COLUMNS})
        if "extra" in pairs.column_names:
            extras.note_types(self.extra_types, pairs["extra"].type)
        path = self.folder / f"{len(self.shards):06}.parquet"
        pq.write_table(pairs, path, compression="lz4", write_statistics=False)
        self.shards.append((split, path.name, file_digest(path), shard.size))
