"""The limit on what a compressed file may hold, where a library reads it whole."""

import gzip
import zipfile
from pathlib import Path

from relgrid.errors import RelgridError

MAX_UNPACKED = 1 << 28


def require_small(path: Path, remedy: str) -> None:
    """Refuse a plain, zipped or gzipped file whose content is past the limit."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    elif path.suffix.lower() == ".gz":
        with gzip.open(path) as file:
            size = file.seek(MAX_UNPACKED + 1)
    else:
        size = path.stat().st_size
    if size > MAX_UNPACKED:
        raise RelgridError(f"{path} holds more than the limit of {MAX_UNPACKED:,} bytes. {remedy}")
