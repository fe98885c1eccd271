"""Rows from the files that people keep tables in. Pairs, triples and templates all read here."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from relgrid.errors import RelgridError
from relgrid.inputs.formats.delimited import read_delimited
from relgrid.inputs.formats.json_files import read_json, read_json_lines
from relgrid.inputs.formats.layout import Layout, RawRow, RawRows, Record
from relgrid.inputs.formats.parquet import read_parquet
from relgrid.inputs.formats.text import open_text
from relgrid.inputs.formats.workbook import read_workbook
from relgrid.inputs.formats.xml_files import read_xml
from relgrid.runtime.files import require_file


def _read_text(path: Path, layout: Layout) -> RawRows:
    """Read a .txt file, which is delimited unless, as SciTail's, it has JSON objects."""
    with open_text(path) as file:
        is_json = re.match(r'\s*\{\s*"', file.read(4096))
    return (read_json_lines if is_json else read_delimited)(path, layout)


# In order of preference, for a folder that holds one data set in several formats.
READERS: dict[str, Callable[[Path, Layout], RawRows]] = {
    ".parquet": read_parquet,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".json": read_json,
    ".tsv": read_delimited,
    ".tab": read_delimited,
    ".csv": read_delimited,
    ".txt": _read_text,
    ".xlsx": read_workbook,
    ".xml": read_xml,
}
_NOT_DATA = re.compile(r"[.~]|(readme|licen[cs]e|dataset_infos?|dataset_dict|state)\.", re.I)


def name_parts(path: Path) -> tuple[str, str]:
    """Return a file's stem and format: `Dev.TSV.gz` -> ("Dev", ".tsv")."""
    plain = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    return plain.stem, plain.suffix.lower()


def data_files(paths: Iterable[Path]) -> list[Path]:
    """Return the files that may hold rows, with part 2 before part 10. XML is a last resort."""
    kept = (p for p in paths if name_parts(p)[1] in READERS and not _NOT_DATA.match(p.name))
    files = sorted(filter(Path.is_file, kept), key=_natural_order)
    return [path for path in files if name_parts(path)[1] != ".xml"] or files


def _natural_order(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), str(path))


def read_records(path: Path, layout: Layout) -> Iterator[Record]:
    """Stream a file's rows, whatever its format."""
    raw = read_raw_rows(path, layout)
    yield from raw.parse(raw.rows)


def read_raw_rows(path: Path, layout: Layout) -> RawRows:
    reader = READERS.get(name_parts(require_file(path))[1])
    if reader is None:
        raise RelgridError(f"{path} is in no known format. Save it as {', '.join(READERS)}.")
    with readable(path):
        raw = reader(path, layout)

    def rows() -> Iterator[RawRow]:
        with readable(path):
            yield from raw.rows

    return raw._replace(rows=rows())


@contextmanager
def readable(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise RelgridError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise RelgridError(f"Cannot read {path}: {error}. Fetch or save it again.") from None
