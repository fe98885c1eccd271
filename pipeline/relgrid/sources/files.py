"""A graph file's bytes, and the limit on their number."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from relgrid.errors import RelgridError
from relgrid.inputs.formats import text

MAX_BYTES = 8_000_000_000
MAX_GZIPPED = 2_000_000_000
DELIMITED = (".tsv", ".tab", ".txt", ".csv")
HEAD = 1 << 16


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a plain or gzipped file, after any UTF-8 byte order mark."""
    with text.open_bytes(path) as file:
        if file.read(3) != codecs.BOM_UTF8:
            file.seek(0)
        yield file


def head_of(path: Path) -> str:
    """Return the start of a file, enough to tell its format."""
    with open_bytes(path) as file:
        head = file.read(HEAD)
    is_wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return head.decode("utf-16" if is_wide else "utf-8", "replace")


def require_within_limit(path: Path) -> None:
    limit = MAX_GZIPPED if path.suffix.lower() == ".gz" else MAX_BYTES
    if path.is_file() and path.stat().st_size > limit:
        raise RelgridError(
            f"{path} is larger than the limit of {limit:,} bytes. "
            "Pass the part of it that your texts are about."
        )
