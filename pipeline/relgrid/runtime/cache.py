"""The cache: each step's output is a folder named by a digest of all that decides it."""

import hashlib
import json
import logging
import shutil
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

import xxhash

from relgrid.runtime.digests import digest
from relgrid.runtime.locks import locked

KINDS = {
    "downloads": "downloaded files",
    "addresses": "what each URL last gave",
    "conceptnet-api": "the web API's answers",
    "conceptnet": "ConceptNet's edges",
    "wordnet": "WordNet's tables",
    "omw": "other languages' wordnets",
    "triples": "your triples",
    "graphs": "compiled graphs",
    "frames": "data passed from Python",
    "pairs": "shards of pairs",
    "links": "linked shards",
    "facts": "your facts",
    "retrieved": "shards with their facts",
    "merged": "triples and sentences",
    "vectors": "encoded sentences",
    "translations": "translated texts",
    "word-vectors": "word vectors for training",
    "tuned": "fine-tuned backbones",
    "outputs": "frozen backbones' outputs",
    "bundles": "files of remote and zipped bundles",
    "builds": "what each bundle needs",
    "unfinished": "work that was interrupted",
}
CHECKS = "relgrid-checks.json"

log = logging.getLogger("relgrid")


def read_notes(entry: Path) -> Any:
    """Return what the step that made a cache entry returned."""
    return json.loads((entry / "notes.json").read_bytes())


def read_record(path: Path) -> Any:
    """Return a small value that carries its own digest. None if it is absent or damaged."""
    with suppress(FileNotFoundError, ValueError, TypeError):
        check, value = json.loads(path.read_bytes())
        return value if check == digest(value) else None
    return None


def is_intact(entry: Path, unread: Collection[str] = ()) -> bool:
    """Return whether its files, but for those left `unread`, have their original bytes."""
    checks = read_record(entry / CHECKS)
    return checks is not None and all(
        (entry / name).is_file() and (name in unread or _checksum(entry / name) == check)
        for name, check in checks.items()
    )


class Cache:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.used: set[Path] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return Cache, (self.root,)

    def path(self, kind: str, key: str) -> Path:
        return self.root / kind / key

    def scratch(self, kind: str, key: str) -> Path:
        """Return where the holder of this entry's lock prepares it."""
        (self.root / "unfinished").mkdir(parents=True, exist_ok=True)
        return self.path("unfinished", digest(kind, key))

    def lock(self, kind: str, key: str) -> AbstractContextManager[None]:
        return locked(self.path("unfinished", f"{digest(kind, key)}.lock"))

    def in_use(self) -> AbstractContextManager[None]:
        """Return a shared lock that keeps pruning away."""
        return locked(self.root / ".relgrid-lock", shared=True)

    def alone(self, if_in_use: Callable[[], None]) -> AbstractContextManager[None]:
        return locked(self.root / ".relgrid-lock", if_taken=if_in_use)

    def entry(self, kind: str, key: str, make: Callable[[Path], Any]) -> Path:
        """Return the folder for `key`.

        If absent or damaged, `make` fills one, which appears whole.
        """
        self.used.add(path := self.path(kind, key))
        if is_intact(path):
            return path
        with self.lock(kind, key):
            if not is_intact(path):
                draft = self._clear(kind, key)
                draft.mkdir()
                try:
                    (draft / "notes.json").write_text(json.dumps(make(draft)))
                    files = (file for file in draft.rglob("*") if file.is_file())
                    checks = {file.relative_to(draft).as_posix(): _checksum(file) for file in files}
                    _write_record(draft / CHECKS, checks)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    draft.rename(path)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
        return path

    def discard_if_damaged(self, kind: str, key: str) -> None:
        with self.lock(kind, key):
            if not is_intact(self.path(kind, key)):
                self._clear(kind, key)

    def recall(self, kind: str, key: str) -> Any:
        self.used.add(path := self.path(kind, f"{key}.json"))
        return read_record(path)

    def remember(self, kind: str, key: str, value: Any) -> None:
        """Store a record in one step. Unlike an entry, a record can change."""
        self.used.add(path := self.path(kind, f"{key}.json"))
        path.parent.mkdir(parents=True, exist_ok=True)
        with self.lock(kind, path.name):
            _write_record(draft := self.scratch(kind, path.name).with_suffix(".json"), value)
            draft.replace(path)

    def _clear(self, kind: str, key: str) -> Path:
        """Remove a damaged entry and any earlier draft. Returns the draft's place."""
        path, draft = self.path(kind, key), self.scratch(kind, key)
        shutil.rmtree(draft, ignore_errors=True)
        if path.exists():
            log.warning("%s is damaged, and will be made again.", path)
            shutil.rmtree(path.rename(draft))
        return draft


def _write_record(path: Path, value: Any) -> None:
    path.write_text(json.dumps([digest(value), value]))


def _checksum(path: Path) -> str:
    """Return a checksum that guards against accidents only, at the speed of memory."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
