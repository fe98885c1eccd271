"""Text files, plain or gzipped, read within a limit on the length of a line."""

import gzip
import io
from collections.abc import Generator
from functools import partial
from pathlib import Path
from typing import IO, Any

from relgrid.errors import row_error

MAX_LINE = 1 << 24


def open_bytes(path: Path) -> IO[bytes]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rb")


def open_text(path: Path, newline: str | None = "") -> IO[str]:
    return io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig", newline=newline)


def read_lines(path: Path) -> Generator[str]:
    """Yield each line with its line end. A line past the limit is refused before it is held."""
    with open_text(path) as file:
        for row, line in enumerate(iter(partial(file.readline, MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                problem = f"it is longer than the limit of {MAX_LINE:,} characters. Split it."
                raise row_error(path, row, problem)
            yield line
