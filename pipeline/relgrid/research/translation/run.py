"""One translation of a data set. The command line and the flow both run this."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from relgrid.errors import RelgridError, row_error, system_error
from relgrid.inputs.addresses import fetch_inputs
from relgrid.inputs.answers import Numbering
from relgrid.inputs.files import PairFile, find_files
from relgrid.inputs.formats.layout import cell_text
from relgrid.inputs.languages import ScriptCheck, row_language
from relgrid.inputs.pairs import read_pairs
from relgrid.inputs.questions import is_question
from relgrid.inputs.reading import Reading
from relgrid.inputs.tables.files import TableFiles
from relgrid.inputs.tables.sources import (
    find_table,
)
from relgrid.research.translation.rating import diverse, write_sheet
from relgrid.research.translation.round_trip import RoundTrips, Trip, chunks
from relgrid.research.translation.settings import TranslateSettings
from relgrid.runtime.cache import Cache
from relgrid.runtime.digests import digest
from relgrid.runtime.files import atomic_write
from relgrid.runtime.runner import Runner
from relgrid.settings.base import cache_root
from relgrid.settings.links import LanguageSettings
from relgrid.settings.reading import ReadSettings

MARKER = ".relgrid-translation"
MAX_CHARACTERS = 1_000


class _Row(NamedTuple):
    columns: dict[str, Any]
    hypothesis_column: str
    text: str
    language: str


def run_translation(settings: TranslateSettings, runner: Runner) -> str:
    """Translate the inputs, and return the summary."""
    if not (settings.out and settings.to):
        raise RelgridError("Say which language to translate into and where: --to de --out DIR.")
    out = Path(settings.out).expanduser().absolute()
    marker = out / f"{MARKER}-{digest(sorted(map(os.path.abspath, settings.inputs)))[:8]}"
    if out.is_file() or (out.exists() and any(out.iterdir()) and not marker.exists()):
        raise RelgridError(
            f"{out} holds other files, or other inputs' translation. Nothing was changed. "
            "Pass a new --out."
        )
    cache = Cache(cache_root(settings.cache))
    try:
        with cache.in_use():
            return _Translation(settings, runner, cache).write(out, marker)
    except OSError as error:
        raise system_error(error) from error


class _Translation:
    def __init__(self, settings: TranslateSettings, runner: Runner, cache: Cache) -> None:
        self.settings, self.runner = settings, runner
        languages = LanguageSettings(hypothesis_language=settings.hypothesis_language)
        self.reading = Reading(
            settings.inputs, settings.narrowed(ReadSettings), languages, is_language_named=True
        )
        self.tables: dict[str, Path] = {}
        self.texts: dict[str, dict[str, None]] = {}
        with fetch_inputs(self.reading, cache) as fetched:
            self.splits = find_files(self.reading, fetched)
            for file in chain(*self.splits.values()):
                for row in self._rows(file):
                    self.texts.setdefault(row.language, {})[row.text] = None
                self._note_tables(file)
        self.trips = RoundTrips(settings, cache)

    def write(self, out: Path, marker: Path) -> str:
        lines = []
        for target in self.settings.to:
            trips = self._translate(target)
            (out / target).mkdir(parents=True, exist_ok=True)
            marker.touch()
            for split, files in self.splits.items():
                self._write_split(files, trips, target, out / target / f"{split}.jsonl")
            weak = sum(t.is_weak(text, self.settings.min_score) for (_, text), t in trips.items())
            mean = fmean(trip.score for trip in trips.values())
            lines.append(
                f"{target}: {len(trips):,} texts, mean BERTScore {mean:.3f}, {weak:,} weak"
            )
            if self.settings.sample:
                there = {text: trip.there for (_, text), trip in trips.items()}
                chosen = diverse(list(there), self.settings.sample)
                lines.append(
                    f"To rate: {write_sheet(out, target, [(t, there[t]) for t in chosen])}"
                )
        for name, path in self.tables.items():
            (copy := out / "tables" / name).parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(copy) as draft:
                shutil.copyfile(path, draft)
        return "\n".join([*lines, f"Translated: {out}"])

    def _translate(self, target: str) -> dict[tuple[str, str], Trip]:
        if target in self.texts:
            raise RelgridError(
                f"Some hypotheses are in {target} already. Name their language with "
                "--hypothesis-language, and another with --to."
            )
        work = [
            (source, chunk) for source, texts in self.texts.items() for chunk in chunks(list(texts))
        ]
        jobs = {
            f"translate {source} to {target} {number}": partial(self.trips, chunk, source, target)
            for number, (source, chunk) in enumerate(work, 1)
        }
        return {
            (source, text): trip
            for (source, chunk), trips in zip(
                work, self.runner.many("translate", jobs, 1), strict=True
            )
            for text, trip in zip(chunk, trips, strict=True)
        }

    def _write_split(
        self, files: list[PairFile], trips: Mapping[tuple[str, str], Trip], target: str, path: Path
    ) -> None:
        with atomic_write(path) as draft, draft.open("w", encoding="utf-8") as file:
            for row in (row for source in files for row in self._rows(source)):
                trip = trips[row.language, row.text]
                record = row.columns | {
                    row.hypothesis_column: trip.there,
                    "language": target,
                    "original_language": row.language,
                    "original_hypothesis": row.text,
                    "back_translation": trip.back,
                    "bert_score": round(trip.score, 4),
                    "weak": trip.is_weak(row.text, self.settings.min_score),
                }
                print(json.dumps(record, ensure_ascii=False, default=str), file=file)

    def _rows(self, file: PairFile) -> Iterator[_Row]:
        path = file.path
        for record in file.records():
            roles = record.roles
            # What no header names is written under the name of its role.
            names = {role: role for role in roles} if record.is_guessed else {**record.columns}
            if file.labels:
                names["label"] = self.settings.label_column or "label"
            side = "text" if "text" in roles else "hypothesis"
            try:
                if is_question(record):
                    raise ValueError("it is a multiple-choice question. Only pairs are translated.")
                if isinstance(roles[side], list):
                    raise ValueError("its text is a list. Write it as one string.")
                if len(text := cell_text(roles[side]) or "") > MAX_CHARACTERS:
                    raise ValueError(
                        f"the hypothesis has over {MAX_CHARACTERS:,} characters. Split it."
                    )
                language = row_language(record, path, self.reading)
            except (ValueError, RelgridError) as error:
                raise row_error(path, record.row, error) from None
            columns = {
                names[role]: value for role, value in roles.items() if role != "language"
            } | record.others
            yield _Row(columns, names[side], text, language)

    def _note_tables(self, file: PairFile) -> None:
        """Note the table files that an input names.

        Reading the file as a build does finds its faults too, before any long work.
        """
        path, ways = file.path, partial(Numbering([file], self.reading).ways, file)
        scripts = ScriptCheck(path, self.reading.languages)
        tables = TableFiles(path, self.reading, object())
        for pair, *_ in read_pairs(file, file.records(), self.reading, ways, tables):
            scripts.add("", pair.hypothesis, pair.language)
        if not scripts.pairs:
            raise RelgridError(f"{path} has no pairs. Add some, or leave the file out.")
        if most := [finding for finding, is_most in scripts.findings() if is_most]:
            raise RelgridError(most[0])
        for name in tables.names:
            if found := find_table(name, tables.folders):
                copy = str(Path(name).with_name(found.name))
                if self.tables.setdefault(copy, found).read_bytes() != found.read_bytes():
                    raise RelgridError(f"Two tables are named {name}. Translate their files apart.")
