"""The cache: each step's output is a folder named by a digest of all that decides it."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def read_notes(entry: Path) -> Any:
    """What the step that made a cache entry returned."""
    return json.loads((entry / "notes.json").read_bytes())


@dataclass(frozen=True)
class Cache:
    root: Path

    def path(self, kind: str, key: str) -> Path:
        return self.root / kind / key

    @contextmanager
    def lock(self, kind: str, key: str) -> Iterator[None]:
        with FileLock(self.root / "locks" / f"{kind}-{key}".replace("/", "-")):
            yield

    def entry(self, kind: str, key: str, make: Callable[[Path], Any]) -> Path:
        """The folder for `key`. If it is absent, `make` fills one, which then appears whole."""
        path = self.path(kind, key)
        if path.exists():
            return path
        with self.lock(kind, key):
            if not path.exists():
                partial = path.with_name(f".{key}")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir(parents=True)
                try:
                    (partial / "notes.json").write_text(json.dumps(make(partial)))
                    partial.rename(path)
                finally:
                    shutil.rmtree(partial, ignore_errors=True)
        return path

    def discard(self, kind: str, key: str) -> None:
        """Forget an entry in one move, so that no half of it is ever seen."""
        path = self.path(kind, key)
        with self.lock(kind, key):
            if path.exists():
                partial = path.with_name(f".{key}")
                shutil.rmtree(partial, ignore_errors=True)
                shutil.rmtree(path.rename(partial))
