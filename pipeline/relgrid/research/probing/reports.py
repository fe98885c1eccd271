"""The reports of probing and inducing: their figures, and their text for the terminal."""

from collections.abc import Sequence
from typing import Any

Report = dict[str, Any]
RANK_FIGURES = ("precision_at_1", "precision_at_k", "mrr")
INDUCTION_FIGURES = ("precision", "recall", "f1")


def probe_text(report: Report, out: str | None) -> str:
    methods = list(report.get("methods", ()))
    header = ["relation", "facts", "P@1", f"P@{report['k']}", "MRR", "majority", *methods]
    rows = [
        [
            name, of["facts"], of["precision_at_1"], of["precision_at_k"], of["mrr"],
            of["baseline"]["precision_at_1"],
            *(of["methods"][method]["precision_at_1"] for method in methods), of.get("prompt", ""),
        ]
        for name, of in _with_mean(report)
    ]  # fmt: skip
    lines = [_table([*header, "best prompt" if methods else "prompt"], rows)]
    if count := report["for_choosing"]:
        lines.append(f"{count:,} other facts chose the prompts.")
    if count := report["not_sampled"]:
        lines.append(f"About {count:,} facts lie outside the sample. See --max-facts.")
    if count := report["several_tokens"]:
        lines.append(f"{count:,} more facts have an object that is not one token of the model.")
        if (long := report.get("long_objects")) is None:
            lines[-1] += " --score-long ranks them."
        else:
            names = ("facts", *RANK_FIGURES)
            rows = [[n, *map(of["long_objects"].get, names), ""] for n, of in _with_mean(report)]
            lines[-1] += f" {long['facts']:,} of them, ranked among their relation's objects:"
            lines.append(_table([*header[:5], ""], rows))
    return "\n".join([*lines, f"Templates: {out}"] if out else lines)


def induction_text(report: Report, out: str | None) -> str:
    names = INDUCTION_FIGURES
    rows = [
        [name, of.get("true_pairs", ""), *map(of.get, names), *map(of["baseline"].get, names), ""]
        for name, of in _with_mean(report)
    ]
    header = ["relation", "held out", "precision", "recall", "F1", "offset: P", "R", "F1", ""]
    lines = [_table(header, rows)]
    if out:
        lines.append(
            f"Accepted {report['accepted']:,} of {report['candidates']:,} new pairs: {out}"
        )
        lines += [] if report["candidates"] else ["No head lacks a tail. Pass --candidates FILE."]
    if report["too_small"]:
        lines.append(
            f"Without enough pairs of words to learn from: {', '.join(report['too_small'])}"
        )
    return "\n".join(lines)


def _with_mean(report: Report) -> list[tuple[str, Report]]:
    rows = list(report["relations"].items())
    return [*rows, ("mean", report)] if len(rows) > 1 else rows


def _table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    """Return the rows as text. Shares are in percent; the first and last columns are text."""

    def cell(value: Any) -> str:
        if isinstance(value, str):
            return "".join(letter if letter.isprintable() else " " for letter in value)
        return (
            "-" if value is None else f"{value:.1%}" if isinstance(value, float) else f"{value:,}"
        )

    cells = [list(header), *([*map(cell, row)] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            [row[0].ljust(widths[0]), *map(str.rjust, row[1:-1], widths[1:], strict=False), row[-1]]
        ).rstrip()
        for row in cells
    )
