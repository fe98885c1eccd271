"""Write the pairs of each split as shards, and note what only all of them together can tell."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, count
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.bundle.schema import CORRECT, OPTIONAL_COLUMNS, TEXT_COLUMNS
from relgrid.errors import RelgridError, row_error
from relgrid.inputs import extras, overview
from relgrid.inputs.answers import Numbering
from relgrid.inputs.classes import LabelCensus
from relgrid.inputs.files import PairFile, check_label_column, require_one_text
from relgrid.inputs.formats.layout import is_among
from relgrid.inputs.kinds import SCORES
from relgrid.inputs.labels import in_order
from relgrid.inputs.languages import ScriptCheck
from relgrid.inputs.pairs import Pair, read_pairs
from relgrid.inputs.reading import Reading
from relgrid.inputs.scores import spell_score
from relgrid.runtime.digests import file_digest
from relgrid.text.ids import text_id

_COLUMNS = TEXT_COLUMNS | OPTIONAL_COLUMNS


class ShardWriter:
    def __init__(self, folder: Path, reading: Reading, splits: dict[str, list[PairFile]]) -> None:
        self.folder, self.reading, self.settings = folder, reading, reading.settings
        self.splits, self.files = splits, list(chain(*splits.values()))
        self.numbering = Numbering(self.files, reading)
        self.is_single = any(file.first and "text" in file.first.roles for file in self.files[:1])
        self.typed_labels: dict[str, Counter[str | None]] = defaultdict(Counter)
        self.right_choices: dict[str, Counter[str]] = defaultdict(Counter)
        self.shards: list[tuple[str, str, str]] = []
        self.tables: list[set[str]] = []
        self.labels = LabelCensus()
        self.filled: Counter[str] = Counter()
        self.extra_types: dict[str, pa.DataType] = {}
        self.empty_texts = 0
        self.unexpected_scripts: list[tuple[str, bool]] = []

    def write(self, max_pairs: int, max_characters: int) -> dict[str, Any]:
        remarks = check_label_column(self.files, self.settings.label_column)
        for split, files in self.splits.items():
            for batch in _batches(self._pairs(split, files), max_pairs, max_characters):
                self._write_shard(split, batch)
        (self.folder / "extra").write_bytes(pa.schema(self.extra_types).serialize())
        is_real = self._has_real_labels()
        missing = self.labels.missing_scores() if is_real else None
        spellings = {} if is_real else self.labels.classes(self.settings.labels)
        return {
            "shards": self.shards,
            "columns": [name for name in _COLUMNS if name in TEXT_COLUMNS or self.filled[name]],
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

    def _pairs(self, split: str, files: list[PairFile]) -> Iterator[list[Pair]]:
        """Yield each record's pairs, with ids that are unique in the split."""
        taken: set[int] = set()
        numbers = count()

        def unique(name: str, number: int) -> str:
            while (hashed := text_id(name)) in taken:
                name = f"{name}#{number}"
            taken.add(hashed)
            return name

        for file in files:
            require_one_text(file)
            path, before = file.path, len(taken)
            self.tables.append(set())
            records = read_pairs(file, self.reading, self.numbering, self.tables[-1])
            scripts = ScriptCheck(path, self.reading.languages)
            for pairs, number in zip(records, numbers, strict=False):
                if (first := pairs[0]).is_single != self.is_single:
                    raise _mixed_kinds(path, first)
                scripts.add(
                    "" if first.is_single else first.premise, first.hypothesis, first.language
                )
                for pair in pairs:
                    if pair.label:
                        self.labels.add(pair.label, path, pair.row)
                        if len(pairs) > 1 and pair.label == CORRECT:
                            self.right_choices[split][pair.extra["choice"]] += 1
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
        self.typed_labels[split].update(values["label"])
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


def _mixed_kinds(path: Path, pair: Pair) -> RelgridError:
    here, before = ("one text", "two") if pair.is_single else ("two texts", "one")
    problem = f"it has {here}, and the first row has {before}. Mend it, or build them apart."
    return row_error(path, pair.row, problem)


def _batches(
    records: Iterable[list[Pair]], max_pairs: int, max_characters: int
) -> Iterator[list[Pair]]:
    """Yield the pairs of each shard. A question's choices stay together."""
    batch: list[Pair] = []
    size = 0
    for pairs in records:
        batch += pairs
        for pair in pairs:
            size += len(pair.premise) + len(pair.hypothesis) + len(pair.gold_fact or "")
            size += extras.extra_size(pair.extra) if pair.extra else 0
        if len(batch) >= max_pairs or size > max_characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
