"""Where `relgrid up` leaves its server's address for `relgrid run`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def prefect_home() -> Path:
    return Path(os.environ.get("PREFECT_HOME", "~/.prefect")).expanduser()


def _note() -> Path:
    return prefect_home() / "relgrid-api-url"


@contextmanager
def announce(api: str) -> Iterator[None]:
    _note().parent.mkdir(parents=True, exist_ok=True)
    _note().write_text(api)
    try:
        yield
    finally:
        if announced() == api:
            _note().unlink()


def announced() -> str | None:
    return _note().read_text() if _note().exists() else None
