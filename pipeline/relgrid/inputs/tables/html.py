"""HTML as its tables and its prose, in reading order."""

import re
from collections.abc import Iterator
from typing import Any

from relgrid.inputs.tables.table import Block, Table, tidy

MAX_CELLS = 100_000
_HIDDEN = (
    "head", "style", "script", "sup.reference",
    "[style*='display:none']", "[style*='display: none']",
)  # fmt: skip
_LINE_BREAK = re.compile(r"<(?=/?(?:br|li|p|div|h[1-6]|d[dt]|blockquote)\b)", re.I)
_BREAK_MARK = "\ue000"
Node = Any


def read_html(html: str) -> list[Block]:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(_LINE_BREAK.sub(f"{_BREAK_MARK}<", html))
    for selector in _HIDDEN:
        while node := page.css_first(selector):
            node.decompose()
    if page.css_first("table") is None:
        raise ValueError("the HTML has no <table>.")
    try:
        return list(_blocks(page.body, ""))
    except RecursionError:
        raise ValueError("the HTML is nested too deeply. Flatten it.") from None


def _blocks(node: Node, title: str) -> Iterator[Block]:
    """Yield what lies in a node. `title` is that of the table around it."""
    text = ""
    for child in node.iter(include_text=True):
        if child.is_element_node and child.css_first("table"):
            yield from _split(text)
            yield from _table(child, title) if child.tag == "table" else _blocks(child, title)
            text = ""
        elif not child.is_comment_node:
            text += child.text()
    yield from _split(text)


def _table(table: Node, outer_title: str) -> Iterator[Block]:
    """Yield a table of keys and values, or one subject for each row under a header."""
    captions = (child for child in table.iter() if child.tag == "caption")
    title = " ".join(line for caption in captions for line in _lines(caption))
    rows = list(_rows(table))
    if not title and rows and _is_heading(rows[0]):
        title = " ".join(_lines(rows.pop(0)[0]))
    blocks: list[Block] = []
    header: list[list[Node]] = []
    for number, row in enumerate(rows):
        cells, before = _distinct(row), rows[number - 1] if number else []
        if _is_header(row, rows[number + 1 : number + 4]):
            header = [*header, row] if header and header[-1] is before else [row]
        elif len(cells) == 1 and cells[0].css_first("table"):
            blocks += _blocks(cells[0], title or outer_title)
        elif len(cells) == 1 and number and _is_heading(before) and not _is_heading(row):
            blocks[-1] = Table(title or outer_title, [(str(blocks[-1]), _lines(cells[0]))])
        elif len(cells) == 1:
            blocks.append(" ".join(_lines(cells[0])))
        elif header and len(row) <= len(header[-1]) and not _is_key_row(row, header[-1]):
            blocks.append(_under_header(row, header))
        else:
            key, header = " ".join(_lines(cells[0])).lstrip("• "), []
            values = [line for cell in cells[1:] for line in _lines(cell)]
            blocks.append(Table(title or outer_title, [(key, values)]) if values else key)
    if title and not any(isinstance(block, Table) and block.title == title for block in blocks):
        yield Table(title, [])
    yield from filter(None, blocks)


def _rows(table: Node) -> Iterator[list[Node]]:
    """Yield the table's own rows that have text. A cell stands in each place that it spans."""
    size = 0
    for section in table.iter():
        hanging: dict[int, tuple[Node, int]] = {}
        for tr in (child for child in section.iter() if child.tag == "tr"):
            places = {place: cell for place, (cell, _) in hanging.items()}
            hanging = {
                place: (cell, left - 1) for place, (cell, left) in hanging.items() if left > 1
            }
            place = 0
            for cell in (child for child in tr.iter() if child.tag in ("th", "td")):
                for _ in range(_span(cell, "colspan")):
                    while place in places:
                        place += 1
                    places[place] = cell
                    if _span(cell, "rowspan") > 1:
                        hanging[place] = cell, _span(cell, "rowspan") - 1
                if size + len(places) > MAX_CELLS:
                    raise ValueError(
                        f"the table has over {MAX_CELLS:,} cells, the limit. Split it."
                    )
            size += len(places)
            if any(map(_lines, places.values())):
                yield [places[place] for place in sorted(places)]


def _under_header(row: list[Node], header: list[list[Node]]) -> Table:
    """Return the row as a table about its first cell."""
    cells = []
    for place, cell in enumerate(row):
        above = _distinct([line[place] for line in header if place < len(line)])
        if _lines(cell) and not (place and cell is row[place - 1]):
            cells.append((" ".join(text for name in above for text in _lines(name)), _lines(cell)))
    (key, values), *rest = cells
    return Table(", ".join(values), rest, key)


def _is_header(row: list[Node], following: list[list[Node]]) -> bool:
    """Return whether the row names the columns of those that follow."""
    named = [cell for cell in _distinct(row) if _lines(cell)]
    if len(_distinct(row)) < 2 or not all(map(_is_emphasised, named)):
        return False
    data = next((line for line in following if not all(map(_is_emphasised, line))), None)
    if len(named) == 1:  # Either a corner and one column's name, or a key without a value.
        return bool(data) and not _lines(row[0])
    return data is not None and not _is_key_row(data, row)


def _is_key_row(row: list[Node], header: list[Node]) -> bool:
    """Return whether the row is a key and its value, whatever stands above it."""
    is_declared = header[0].parent.parent.tag == "thead" or header[-1].attrs.get("scope") == "col"
    return (
        len(_distinct(row)) == 2
        and _is_emphasised(row[0])
        and bool(_lines(header[0]))
        and (len(_distinct(header)) > 2 or not is_declared)
    )


def _is_heading(row: list[Node]) -> bool:
    return len(_distinct(row)) == 1 and row[0].tag == "th" and not row[0].css_first("table")


def _is_emphasised(cell: Node) -> bool:
    if cell.tag == "th" or cell.parent.parent.tag == "thead":
        return True
    bold = cell.css_first("b, strong")
    return bold is not None and _lines(bold) == _lines(cell)


def _span(cell: Node, name: str) -> int:
    value = (cell.attrs.get(name) or "").strip()
    return max(1, int(value)) if value.isdecimal() and len(value) < 4 else 1


def _distinct(cells: list[Node]) -> list[Node]:
    return list({id(cell): cell for cell in cells}.values())


def _lines(node: Node) -> list[str]:
    """Return a cell's lines. The cells of a table within it are lines too."""
    return _split(node.text(separator=" " if node.css_first("table") else ""))


def _split(text: str) -> list[str]:
    return [line for line in map(tidy, text.split(_BREAK_MARK)) if line]
