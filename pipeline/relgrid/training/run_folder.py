"""A run's folder, format 1. docs/training.md lists its files."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from relgrid.bundle.manifest_types import GraphEntry, LinkEntries, SourceEntry
from relgrid.errors import RelgridError
from relgrid.runtime.files import atomic_write, draft_of, remove_matching
from relgrid.runtime.locks import locked

FORMAT = 1
RECORD, METRICS, PREDICTIONS = "run.json", "metrics.json", "predictions.parquet"
CHECKPOINT, MODEL, GRAPH = "checkpoint.safetensors", "model", "graph"
_LOCK = ".relgrid-lock"
_MODEL_FILES = re.compile(
    r"""model\.safetensors | facts\.txt | fact-encoder\.json
    | (sentence-encoder/)? (word-vectors\.parquet | tokenizer\.json | embeddings\.safetensors)
    | wordnet/ ((synsets|senses|pointers|exceptions|glosses)\.parquet | LICENSE)
    | (backbone | sense-encoder(/\d+_\w+)?)/ (
        model(-\d+-of-\d+)?\.safetensors(\.index\.json)?
        | (config | generation_config | tokenizer | tokenizer_config | special_tokens_map | vocab
           | added_tokens | modules | sentence_bert_config | config_sentence_transformers)\.json
        | (vocab|merges)\.txt | (spiece|spm|tokenizer|sentencepiece\.bpe)\.model
        | chat_template\.jinja
    )""",
    re.VERBOSE,
)
"""What the models save. Any other file in a run's model folder is its user's."""
_KEYS = {"format", "relgrid", "settings", "digests", "bundle", "graph"}


class TrainedOn(LinkEntries):
    """What a run keeps of its bundle's manifest."""

    labels: list[str]
    label_scale: NotRequired[list[float] | None]
    """For a regression, the mean and the standard deviation of the training labels."""
    settings: dict[str, Any]
    sources: list[SourceEntry]
    has_questions: NotRequired[bool]
    has_tables: bool


class RunRecord(TypedDict):
    """The keys of run.json."""

    format: int
    relgrid: str
    settings: dict[str, Any]
    """The `TrainSettings` that decide the result."""
    digests: dict[str, str]
    graph: GraphEntry
    bundle: TrainedOn
    backbone_revision: NotRequired[str]


class NotARun(RelgridError):
    """run.json is absent, damaged or someone else's."""


def read_record(folder: Path) -> RunRecord:
    damage = (ValueError, KeyError, TypeError, AttributeError, RecursionError)
    with suppress(FileNotFoundError, NotADirectoryError, *damage):
        record = json.loads((folder / RECORD).read_bytes())
        if "relgrid" in record and record["format"] > FORMAT:
            raise RelgridError(
                f"{folder} is a run of format {record['format']}, and this relgrid reads up to "
                f"format {FORMAT}. Upgrade relgrid to a newer release to open it."
            )
        if record.keys() >= _KEYS:
            return record
    raise NotARun(
        f"{folder} is not a run: its {RECORD} is missing or damaged. "
        "Pass the folder that `relgrid train --out` wrote."
    )


def finished_model(run: Path) -> Path:
    read_record(run)
    if not (run / METRICS).exists():
        raise RelgridError(f"{run} has not finished. Run its training command again to resume it.")
    return run / MODEL


def previous_run(out: Path) -> RunRecord | None:
    """Return the record of the run there, if any.

    Refuses whatever is not relgrid's to write into.
    """
    if out.is_file():
        raise RelgridError(f"{out} is a file, not a folder. Pass another --out.")
    if not out.exists() or {path.name for path in out.iterdir()} <= {
        _LOCK,
        draft_of(out / RECORD).name,
    }:
        return None
    try:
        return read_record(out)
    except NotARun:
        raise RelgridError(
            f"{out} is a folder with other files, not a run. Nothing was changed. "
            "Pass a new or empty folder to --out."
        ) from None


@contextmanager
def claim(out: Path) -> Iterator[None]:
    """Be the one process that writes to a run. A new folder that stays empty is removed again."""

    def refuse() -> None:
        raise RelgridError(
            f"Another process is training in {out}. Wait for it, or pass another --out."
        )

    created = not out.exists()
    try:
        with locked(out / _LOCK, if_taken=refuse):
            yield
    finally:
        with suppress(OSError):
            if created:
                out.rmdir()


def clear(out: Path) -> None:
    """Take away a run's results, and leave its user's files."""
    for name in (METRICS, CHECKPOINT, PREDICTIONS):
        (out / name).unlink(missing_ok=True)
    remove_matching(out / MODEL, _MODEL_FILES)


def write_json(path: Path, content: Any) -> None:
    with atomic_write(path) as draft:
        draft.write_text(json.dumps(content, indent=1) + "\n")
