"""One pair's links as a table for the terminal, with the reason for each."""

from collections.abc import Sequence

from relgrid.building.linker import Verdict

HEADINGS = ("score", "premise", "hypothesis", "relation", "why", "sentence")


def verdict_rows(verdicts: Sequence[Verdict], kept: bool) -> list[tuple[str, ...]]:
    """Return the kept or the dropped links, the best first. One that recurs gets one row."""
    rows: dict[tuple[str, ...], tuple[str, ...]] = {}
    for link, is_kept, reason in sorted(verdicts, key=lambda verdict: -verdict.link.score):
        if is_kept == kept:
            words = link.premise_text, link.hypothesis_text, link.relation
            row = f"{link.score:.2f}", *words, reason, link.sentence
            rows.setdefault((*words, link.sentence), row)
    return list(rows.values())


def explain(verdicts: Sequence[Verdict], shows_dropped: bool) -> str:
    kept, dropped = verdict_rows(verdicts, True), verdict_rows(verdicts, False)
    text = _table(kept) if kept else "No links."
    if dropped and shows_dropped:
        return f"{text}\n\nDropped:\n{_table(dropped)}"
    return f"{text}\n\n{len(dropped)} dropped. --dropped shows them." if dropped else text


def _table(lines: Sequence[Sequence[str]]) -> str:
    rows = [[" ".join(cell.split()) for cell in row] for row in (HEADINGS, *lines)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
