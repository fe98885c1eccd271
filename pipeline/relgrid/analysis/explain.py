"""One pair's links as a table for the terminal."""

from collections.abc import Sequence

from relgrid.bundle.link import Link


def explain(links: Sequence[Link]) -> str:
    """Return the links as a table, the best first. Words that recur with one link get one line."""
    lines = dict.fromkeys(
        (f"{link.score:.2f}", link.premise_text, link.hypothesis_text, link.relation, link.sentence)
        for link in sorted(links, key=lambda link: -link.score)
    )
    if not lines:
        return "No links."
    rows = [
        [" ".join(cell.split()) for cell in row]
        for row in (("score", "premise", "hypothesis", "relation", "sentence"), *lines)
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
