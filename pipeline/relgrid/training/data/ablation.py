"""A split whose premises are cut short or taken away, to see what can be learned without them."""

import pyarrow as pa

from relgrid.bundle.example import Example
from relgrid.bundle.reader import Split
from relgrid.bundle.store import Part
from relgrid.text.tokens import QUESTION_END

KEPT_WORDS = {"hypothesis-only": 0, "last-four-tokens": QUESTION_END}


def examples_of(split: Split, reads: str) -> Split | list[Example]:
    if reads not in KEPT_WORDS:
        return split
    tables = {file: _cut(split.store.read(file), KEPT_WORDS[reads]) for file in split.files}
    parts = [Part(split.store, file, table) for file, table in tables.items()]
    return [Example(split.store, part, row) for part in parts for row in range(len(part))]


def _cut(table: pa.Table, words: int) -> pa.Table:
    """Return the table with only each premise's last words, and the links that lie within them."""
    rows = table.select(["premise", "premise_tokens", "links"]).to_pylist()
    for row in rows:
        first = max(0, len(row["premise_tokens"]) - words)
        kept = row["premise_tokens"][first:]
        start = kept[0]["start"] if kept else len(row["premise"])
        row["premise"] = row["premise"][start:]
        row["premise_tokens"] = [{name: at - start for name, at in span.items()} for span in kept]
        row["links"] = [
            link | {"p_start": link["p_start"] - first, "p_end": link["p_end"] - first}
            for link in row["links"]
            if link["p_start"] >= first
        ]
    cut = pa.Table.from_pylist(rows, table.select(list(rows[0])).schema)
    others = (name for name in table.column_names if name not in (*rows[0], "premise_rows"))
    return pa.table({name: cut[name] for name in rows[0]} | {name: table[name] for name in others})
