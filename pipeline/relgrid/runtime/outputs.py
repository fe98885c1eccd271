"""Single files that a command writes. It replaces its own, and nobody else's."""

import csv
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.errors import RelgridError
from relgrid.runtime.files import atomic_write


def destination(
    out: str, suffix: str, own_columns: Collection[str], inputs: Iterable[str | None] = ()
) -> Path:
    path = Path(out).expanduser()
    if path.suffix.lower() != suffix or path.is_dir():
        raise RelgridError(f"{out} is not the name of a {suffix} file. Pass --out FILE{suffix}.")
    if path.exists() and not set(own_columns) <= set(_columns(path)):
        raise RelgridError(f"{out} exists, and this command did not write it. Pass another --out.")
    if any(path.resolve().is_relative_to(Path(x).expanduser().resolve()) for x in inputs if x):
        raise RelgridError(f"{out} is, or would be, among the inputs. Pass another --out.")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with atomic_write(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(map(_as_text, row) for row in [columns, *rows])


def _as_text(cell: Any) -> Any:
    """Return a cell so that a spreadsheet sees no formula: after a space, which readers drop."""
    return f" {cell}" if str(cell).startswith(("=", "+", "-", "@")) else cell


def _columns(path: Path) -> list[str]:
    try:
        if path.suffix.lower() == ".parquet":
            return pq.read_schema(path).names
        with path.open(encoding="utf-8") as file:
            return file.readline(1000).strip().split(",")
    except pa.ArrowException, UnicodeDecodeError:
        return []
