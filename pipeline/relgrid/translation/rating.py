"""A diverse sample of translations, as a sheet for people to rate."""

import csv
from collections.abc import Sequence
from pathlib import Path

from relgrid.cache import digest
from relgrid.files import whole
from relgrid.words import folded_words, text_id

MAX_CLUSTERED = 10_000


def diverse(texts: Sequence[str], count: int) -> list[str]:
    """The most typical text of each of `count` clusters of similar wording."""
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
    """Named by its content and never written twice, since it may hold ratings by then.

    It has no scores, which would sway the raters.
    """
    path = folder / f"to-rate-{language}-{digest(rows)[:8]}.csv"
    if not path.exists():
        with whole(path) as draft, draft.open("w", newline="", encoding="utf-8-sig") as file:
            writer = csv.writer(file)
            writer.writerow(["original", "translation", "rating", "comment"])
            writer.writerows([*map(_as_text, row), "", ""] for row in rows)
    return path


def _as_text(cell: str) -> str:
    """A spreadsheet must not take it for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
