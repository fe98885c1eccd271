"""Excel workbooks."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from relgrid.errors import RelgridError
from relgrid.inputs.formats.archives import require_small
from relgrid.inputs.formats.layout import SAMPLE_ROWS, Layout, RawRows, cell_text


def read_workbook(path: Path, layout: Layout) -> RawRows:
    require_small(path, "Save it as CSV.")
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [name for name in book.sheet_names if layout.sheet in (None, name)]
            if not names:
                raise RelgridError(
                    f"{path} has no sheet {layout.sheet!r}. Its sheets: {book.sheet_names}."
                )
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except CalamineError as error:
        raise RelgridError(f"{path} is not an Excel workbook: {error}. Save it again.") from None
    headers = {name: layout.find_header(_cells(sheet)) for name, sheet in sheets.items()}
    fitting = [name for name in names if not layout.missing(headers[name][1])]
    # A sheet of notes may pass for one of single texts.
    best = min(layout.distance(top) for _, top in headers.values())
    if len(fitting := [n for n in fitting if layout.distance(headers[n][1]) == best]) > 1:
        raise RelgridError(
            f"{path} has several sheets that fit: {fitting}. Save each as a file of its own, "
            "or choose the sheet of pairs with --sheet."
        )
    name = min(names, key=lambda name: layout.distance(headers[name][1]))
    above, top = headers[name]
    if layout.needs_content(top):
        sample = list(islice(enumerate(_cells(sheets[name]), 1), SAMPLE_ROWS))
        skip, header = layout.bind_by_content(path, sample)
    else:
        skip, header = above + 1, layout.bind(path, above + 1, top)
    return header.raw_rows(islice(enumerate(_cells(sheets[name]), 1), skip, None))


def _cells(sheet: CalamineSheet) -> Iterator[list[str]]:
    for row in sheet.iter_rows() if sheet.height else ():
        yield [cell_text(value) or "" for value in row]
