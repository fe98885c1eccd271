"""The tables that a data file's rows name, as premises."""

from functools import lru_cache
from pathlib import Path

from relgrid.inputs.reading import Reading
from relgrid.inputs.tables.sources import find_table, read_table, table_folders
from relgrid.inputs.tables.wording import Span, premise_of


class TableFiles:
    """Those with one `build` share what they have parsed, in each process."""

    def __init__(self, data_file: Path, reading: Reading, build: object) -> None:
        self.chosen, self.style, self.build = reading.settings.tables, reading.table_style, build
        self.folders = tuple(table_folders(data_file, self.chosen))
        self.names: set[str] = set()
        """Of the tables that were asked for."""

    def premise(self, name: str) -> tuple[str, list[Span]]:
        self.names.add(name)
        if found := _premise(name, self.folders, self.style, self.build):
            return found
        raise ValueError(
            f"there is no table {name[:200]!r} in "
            f"{', '.join(map(str, self.folders)) or self.chosen}. "
            "Pass its folder with --tables, or --tables none if the premise is plain text."
        )


@lru_cache(maxsize=4096)
def _premise(
    name: str, folders: tuple[Path, ...], style: str, _build: object
) -> tuple[str, list[Span]] | None:
    path = find_table(name, folders)
    return premise_of(read_table(path), style) if path else None
