"""An example's premise-by-hypothesis grid as HTML, for a notebook and for the report."""

from html import escape
from itertools import groupby, product
from typing import Protocol

from relgrid.bundle.link import Link

MAX_ROWS, MAX_COLUMNS, MAX_SENTENCES, MAX_TEXT = 40, 40, 6, 2_000

STYLE = """<style>
.relgrid table{border-collapse:collapse;font:13px system-ui,sans-serif;width:auto}
.relgrid th{font-weight:400;padding:1px 8px;text-align:right;white-space:nowrap;max-width:14em;
overflow:hidden;text-overflow:ellipsis}
.relgrid thead th{text-align:center;padding:2px 5px}
.relgrid td{border:1px solid #8884;min-width:26px;height:20px;padding:0;position:relative}
.relgrid td>div{display:none;position:absolute;z-index:9;left:50%;top:100%;padding:6px 9px;
white-space:pre;text-align:left;background:#1d2433;color:#fff;border-radius:5px;pointer-events:none}
.relgrid td.r>div{left:auto;right:50%}
.relgrid td[tabindex]:hover,.relgrid td:focus{outline:2px solid #e8590c}
.relgrid td:hover>div,.relgrid td:focus>div{display:block}
.relgrid p{margin:4px 0;max-width:60em;overflow-wrap:anywhere}
</style>"""


class LinkedPair(Protocol):
    premise: str
    hypothesis: str

    @property
    def links(self) -> list[Link]: ...
    @property
    def premise_tokens(self) -> list[str]: ...
    @property
    def hypothesis_tokens(self) -> list[str]: ...


def grid_html(example: LinkedPair, styled: bool = True) -> str:
    """Return the pair's grid of links as HTML.

    Rows are the premise's linked words. A darker cell has a higher score.
    """
    cells: dict[tuple[int, int], list[tuple[float, str]]] = {}
    for link in sorted(example.links, key=lambda link: -link.score):
        for cell in product(range(link.p_start, link.p_end), range(link.h_start, link.h_end)):
            cells.setdefault(cell, []).append((link.score, link.sentence))
    premise, hypothesis = example.premise_tokens, example.hypothesis_tokens
    columns = list(range(len(hypothesis)))
    if len(columns) > MAX_COLUMNS:
        columns = sorted(list(dict.fromkeys(h for _, h in cells))[:MAX_COLUMNS])
    # A word that recurs with the same links, as a table's title does, gets one row.
    distinct: dict[object, int] = {}
    for p, of_row in groupby(sorted(cells), key=lambda cell: cell[0]):
        distinct.setdefault((premise[p], *((h, *cells[p, h]) for _, h in of_row)), p)
    shown = set(distinct.values())
    rows = sorted([p for p in dict.fromkeys(p for p, _ in cells) if p in shown][:MAX_ROWS])

    def cell_html(p: int, place: int, h: int) -> str:
        if not (found := cells.get((p, h))):
            return "<td>"
        lines = [f"{score:.2f}  {escape(text)}" for score, text in found[:MAX_SENTENCES]]
        if len(found) > MAX_SENTENCES:
            lines.append(f"and {len(found) - MAX_SENTENCES} more")
        side = " class=r" if place > len(columns) / 2 else ""
        shade = f"rgba(28,100,220,{0.1 + found[0][0]:.2f})"
        return f'<td tabindex=0{side} style="background:{shade}"><div>{"&#10;".join(lines)}</div>'

    head = "".join(f"<th>{escape(hypothesis[h][:40])}" for h in columns)
    body = "".join(
        f"<tr><th>{escape(premise[p][:40])}"
        + "".join(cell_html(p, *at) for at in enumerate(columns))
        for p in rows
    )
    table = (
        f"<table><thead><tr><th>{head}</thead><tbody>{body}</tbody></table>"
        if rows
        else "<p>No links.</p>"
    )
    if len(shown) > len(rows):
        table += f"<p>The best {len(rows)} of {len(shown)} linked premise words.</p>"
    sides = {"Premise": example.premise, "Hypothesis": example.hypothesis}
    if example.premise == example.hypothesis:
        sides = {"Text": example.premise}
    texts = "".join(
        f"<p><b>{name}</b> {escape(text[:MAX_TEXT])}{'…' if len(text) > MAX_TEXT else ''}</p>"
        for name, text in sides.items()
    )
    style = STYLE if styled else ""
    return f'{style}<div class="relgrid tex2jax_ignore mathjax_ignore">{texts}{table}</div>'
