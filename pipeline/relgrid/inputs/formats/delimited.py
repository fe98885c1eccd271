"""CSV and TSV, with any common separator, and with or without CSV quoting."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

from relgrid.errors import row_error
from relgrid.inputs.formats.layout import HEADER_WITHIN, SAMPLE_ROWS, Layout, RawRows, Row
from relgrid.inputs.formats.text import MAX_LINE, read_lines

SEPARATORS = "\t,;|"
_QUOTED_FIELD = re.compile(r'(?:^|(?<=\t))"((?:[^"]|"")*+)"(?=[\t\r\n]|$)')

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))


def read_delimited(path: Path, layout: Layout) -> RawRows:
    top = [line[:100_000] for line in islice(read_lines(path), HEADER_WITHIN)]
    headers = {
        separator: layout.find_header(
            next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in top
        )
        for separator in SEPARATORS
    }
    separator = min(headers, key=lambda s: (layout.distance(headers[s][1]), headers[s][0]))
    above, names = headers[separator]
    if layout.needs_content(names):
        return _by_content(path, layout, top)
    header = layout.bind(path, above + 1, names)
    quoted = _is_quoted(path, layout, separator, above, has_header=True)
    spaced = f"{separator} " in top[above]
    return header.raw_rows(_rows(path, above + 1, separator, quoted, spaced))


def _by_content(path: Path, layout: Layout, top: list[str]) -> RawRows:
    """Return the rows of a file that may have no header."""
    lines = [line for line in top if line.strip()]
    separator = _steadiest_separator(lines, is_csv=".csv" in path.name.lower())
    above = next((n for n, line in enumerate(top) if separator in line), 0)
    quoted = _is_quoted(path, layout, separator, above, has_header=False)
    spaced = separator != "\t" and _is_spaced(lines, separator)
    sample = list(islice(_rows(path, 0, separator, quoted, spaced), SAMPLE_ROWS))
    skip, header = layout.bind_by_content(path, sample)
    # STS-B's later rows have more notes than its first. A comma more would be a text's own.
    may_add_notes = separator == "\t" and header.is_guessed and len(header.unnamed) > 2
    return header.raw_rows(_rows(path, skip, separator, quoted, spaced), may_add_notes)


def _steadiest_separator(lines: list[str], is_csv: bool) -> str:
    """Return the separator that parts most lines alike, or a tab. A sentence's commas are none."""
    if 2 * sum("\t" in line for line in lines) >= len(lines):
        return "\t"
    steadiness = {"\t": (len(lines) // 3, False, 0)}
    for separator in SEPARATORS[1:]:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator))
        is_spaced = _is_spaced(lines, separator)
        for width, count in widths.items():
            if width > 1 and (not is_spaced or (is_csv and width > 2)):
                found = count, not is_spaced, width
                steadiness[separator] = max(found, steadiness.get(separator, found))
    return max(steadiness, key=steadiness.__getitem__)


def _is_spaced(lines: list[str], separator: str) -> bool:
    """Return whether, in most lines that have the separator, a space always follows it."""
    tight = sum(bool(re.search(rf"{re.escape(separator)}(?! )", line)) for line in lines)
    return 2 * tight < sum(separator in line for line in lines)


def _is_quoted(path: Path, layout: Layout, separator: str, above: int, has_header: bool) -> bool:
    if layout.quotes != "auto":
        return layout.quotes == "csv"
    return separator != "\t" or _tabs_are_quoted(path, above, has_header)


def _rows(path: Path, skip: int, separator: str, quoted: bool, spaced: bool) -> Iterator[Row]:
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


def _tabs_are_quoted(path: Path, above: int, has_header: bool) -> bool:
    """Return whether a CSV writer can have made every quotation mark in a tab-separated file.

    InfoTabS and spreadsheets quote fields. SNLI, MultiNLI and GLUE do not, and read as CSV their
    stray quotes would swallow rows.
    """
    with closing(read_lines(path)) as file:
        first = next(islice(file, above, None), "")
        is_all_quoted = "\t" in first and not _QUOTED_FIELD.sub("", first).strip()
        if is_all_quoted or (has_header and first.startswith('"')):
            return True
        tabs, lines = first.count("\t"), file if has_header else chain([first], file)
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
