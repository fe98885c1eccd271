"""A diverse sample of translations, as a sheet for people to rate."""

import csv
from collections.abc import Sequence
from pathlib import Path

from relgrid.runtime.digests import digest
from relgrid.runtime.files import atomic_write
from relgrid.text.ids import text_id
from relgrid.text.tokens import folded_words

MAX_CLUSTERED = 10_000


def diverse(texts: Sequence[str], count: int) -> list[str]:
    """Return the most typical text of each of `count` clusters of similar wording."""
    if len(texts) <= count:
        return list(texts)
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfVectorizer

    drawn = sorted(texts, key=text_id)[: max(count, MAX_CLUSTERED)]
    words = [[*words, text] for words, text in zip(folded_words(drawn), drawn, strict=True)]
    distances = KMeans(count, n_init=1, random_state=0).fit_transform(
        TfidfVectorizer(analyzer=list).fit_transform(words)
    )
    return [drawn[number] for number in dict.fromkeys(distances.argmin(0))]


def write_sheet(folder: Path, language: str, rows: Sequence[tuple[str, str]]) -> Path:
    """Write a sheet to rate, once: it is named by its content, and may hold ratings later.

    It has no scores, which would sway the raters.
    """
    path = folder / f"to-rate-{language}-{digest(rows)[:8]}.csv"
    if not path.exists():
        with atomic_write(path) as draft, draft.open("w", newline="", encoding="utf-8-sig") as file:
            writer = csv.writer(file)
            writer.writerow(["original", "translation", "rating", "comment"])
            writer.writerows([*map(_as_text, row), "", ""] for row in rows)
    return path


def _as_text(cell: str) -> str:
    """Return the cell so that a spreadsheet does not take it for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
