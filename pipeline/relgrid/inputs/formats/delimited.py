"""CSV and TSV, with any common separator, and with or without CSV quoting."""

import csv
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from relgrid.errors import row_error
from relgrid.inputs.formats.layout import HEADER_WITHIN, Layout, Record
from relgrid.inputs.formats.text import MAX_LINE, read_lines

SEPARATORS = "\t,;|"
_QUOTED_FIELD = re.compile(r'(?:^|(?<=\t))"((?:[^"]|"")*+)"(?=[\t\r\n]|$)')

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))


def read_delimited(path: Path, layout: Layout) -> Iterator[Record]:
    top = [line[:100_000] for line in islice(read_lines(path), HEADER_WITHIN)]
    headers = {
        separator: layout.find_header(
            next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in top
        )
        for separator in SEPARATORS
    }
    separator = min(headers, key=lambda s: (layout.distance(headers[s][1]), headers[s][0]))
    above, names = headers[separator]
    header = layout.bind(path, above + 1, names)
    quoted = layout.quotes == "csv" or (
        layout.quotes == "auto" and (separator != "\t" or _tabs_are_quoted(path, above))
    )
    spaced = f"{separator} " in top[above]
    yield from header.records(_rows(path, above + 1, separator, quoted, spaced))


def _rows(
    path: Path, skip: int, separator: str, quoted: bool, spaced: bool
) -> Iterator[tuple[int, list[str]]]:
    with closing(read_lines(path)) as file:
        reader = csv.reader(
            islice(file, skip, None),
            delimiter=separator,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=spaced,
            strict=True,
        )
        row = skip + 1
        try:
            for cells in reader:
                yield row, cells
                row = skip + reader.line_num + 1
        except csv.Error as error:
            problem = (
                f"a quotation mark opens a field that does not end properly ({error}). Double "
                "the quotes inside quoted fields, or pass --quotes text if none is quoted."
            )
            raise row_error(path, row, problem) from None


def _tabs_are_quoted(path: Path, above: int) -> bool:
    """Return whether a CSV writer can have made every quotation mark in a tab-separated file.

    InfoTabS and spreadsheets quote fields. SNLI, MultiNLI and GLUE do not, and read as CSV their
    stray quotes would swallow rows.
    """
    with closing(read_lines(path)) as file:
        lines = islice(file, above, None)
        header = next(lines)
        if header.startswith('"'):
            return True
        tabs = header.count("\t")
        escapes = needless = False
        for line in lines:
            if '"' not in line:
                continue
            record = [line]
            quotes, room = line.count('"'), MAX_LINE
            while quotes % 2 and len(record) < 1000 and room > 0 and (more := next(lines, "")):
                record.append(more)
                quotes, room = quotes + more.count('"'), room - len(more)
            if len(record) > 1 and min(record[0].count("\t"), record[-1].count("\t")) >= tabs:
                return False
            text = "".join(record)
            if '"' in _QUOTED_FIELD.sub("", text):
                return False
            for field in _QUOTED_FIELD.findall(text):
                escapes |= any(mark in field for mark in '"\t\r\n')
                needless |= not any(mark in field for mark in ",;")
        return escapes or not needless
