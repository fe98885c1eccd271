"""`relgrid markers mine`: text files into one Parquet file of pairs."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.errors import RelgridError
from relgrid.inputs.formats.prose import read_sentences, text_files
from relgrid.research.markers.pairs import MARKERS, Pair, find_pairs
from relgrid.runtime.files import atomic_write
from relgrid.runtime.outputs import destination
from relgrid.settings.base import as_texts

SCHEMA = pa.schema(dict.fromkeys(Pair._fields, pa.string()))
ROWS_AT_ONCE = 16_384


@dataclass(frozen=True)
class Summary:
    out: Path
    counts: dict[str, int]

    def __str__(self) -> str:
        rows = [*self.counts.items(), ("all", total := sum(self.counts.values()))]
        lines = [f"{marker:<9}{count:>11,}" for marker, count in rows]
        lines += [] if total else ["No marker joins two clauses. Check that the text is English."]
        return "\n".join([f"{'marker':<9}{'pairs':>11}", *lines, f"Pairs: {self.out}"])


def mine_markers(texts: Any, out: Any) -> Summary:
    """Mine a file, a folder or a list of them, and write the pairs of clauses."""
    paths = text_files(as_texts(texts))
    if not (paths and out):
        raise RelgridError("Name the text files, and where the pairs go: --out FILE.parquet.")
    target, counts = destination(str(out), ".parquet", SCHEMA.names), Counter[str]()
    pairs = (pair for path in paths for pair in find_pairs(read_sentences(path)))
    with atomic_write(target) as draft, pq.ParquetWriter(draft, SCHEMA) as writer:
        while batch := list(islice(pairs, ROWS_AT_ONCE)):
            counts.update(pair.marker for pair in batch)
            writer.write_table(pa.table(list(map(list, zip(*batch, strict=True))), schema=SCHEMA))
    return Summary(target, {marker: counts[marker] for marker in MARKERS})
