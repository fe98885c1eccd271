"""Reading the English edges of a generated dump of ConceptNet's size, beside DuckDB."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip

from benchmarks.common import WORK, alone, show, timed

ROWS, ENGLISH_ROWS, TERMS, RUN = 34_074_917, 3_423_004, 1_200_000, 250_000
DUMP = WORK / "generated-dump.csv.gz"
_RELATIONS = ("RelatedTo", "FormOf", "DerivedFrom", "HasContext", "IsA", "Synonym", "Antonym")
_NOTES = (
    '{"dataset": "/d/wiktionary/en", "license": "cc:by-sa/4.0", "sources": [{"contributor": '
    '"/s/resource/wiktionary/en", "process": "/s/process/wikiparsec/2"}], "weight": '
)


def generate():
    """As in the real one, rows come in runs of one relation and language, sorted by start."""
    random = np.random.default_rng(0)
    letters = np.frombuffer(b"eeeeaaaiiooutnnsrrlhdcmpgbyfvkw", np.uint8)
    words = [
        random.choice(letters, size).tobytes().decode()
        for size in random.integers(3, 12, TERMS // 2)
    ]
    terms = pa.array(
        words
        + ["_".join(words[n] for n in two) for two in random.integers(0, 50_000, (TERMS // 2, 2))]
    )
    is_english = np.zeros(ROWS, bool)
    for start in range(0, ROWS, 10 * RUN):
        is_english[start : start + min(RUN, ENGLISH_ROWS - is_english.sum())] = True
    partial = DUMP.with_suffix(".part")
    with igzip.open(partial, "wb", compresslevel=2) as file:
        for number, start in enumerate(range(0, ROWS, RUN)):
            english = is_english[start : start + RUN]
            heads = terms.take(np.sort(random.integers(0, TERMS, len(english))))
            tails = terms.take((TERMS * random.random(len(english)) ** 4).astype(int))
            head = pc.binary_join_element_wise(
                pc.if_else(english, "/c/en/", "/c/fr/"), heads, "/n", ""
            )
            tail = pc.binary_join_element_wise(
                pc.if_else(english | (number % 3 == 0), "/c/en/", "/c/de/"), tails, ""
            )
            relation = f"/r/{_RELATIONS[number % len(_RELATIONS)]}"
            lines = pc.binary_join_element_wise(
                f"/a/[{relation}/,",
                head,
                "/,",
                tail,
                f"/]\t{relation}\t",
                head,
                "\t",
                tail,
                f"\t{_NOTES}1.0}}\n",
                "",
            )
            file.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])
    partial.rename(DUMP)


def with_duckdb():
    import duckdb

    query = """
        SELECT r, s, e, regexp_extract(j, '"weight": ([0-9.]+)', 1)::FLOAT
        FROM read_csv(?, delim='\t', quote='', escape='', header=false, auto_detect=false,
            columns={u: 'VARCHAR', r: 'VARCHAR', s: 'VARCHAR', e: 'VARCHAR', j: 'VARCHAR'})
        WHERE s LIKE '/c/en/%' AND e LIKE '/c/en/%'"""
    duckdb.execute("SET enable_progress_bar = false")
    return timed(lambda: len(duckdb.sql(query, params=[str(DUMP)]).to_arrow_table()))


def with_relgrid():
    import pyarrow.parquet as pq

    from relgrid.graph.compile import compile_graph
    from relgrid.runtime.cache import Cache
    from relgrid.sources.conceptnet import pull_conceptnet
    from relgrid.sources.source import EDGES_FILE
    from relgrid.sources.wordnet import pull_wordnet

    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        cache = Cache(Path(folder))
        reading, source = timed(pull_conceptnet, str(DUMP), cache)
        compiling, _ = timed(
            compile_graph, [source, pull_wordnet("builtin", cache)], "wide", 1, cache
        )
        return reading, compiling, pq.read_metadata(source.tables / EDGES_FILE).num_rows


def main():
    WORK.mkdir(parents=True, exist_ok=True)
    if not DUMP.exists():
        alone(generate)
    (theirs, their_rows), _ = alone(with_duckdb)
    (ours, compiling, our_rows), peak = alone(with_relgrid)
    show(f"DuckDB's filtered scan of {ROWS:,} rows: {their_rows:,} edges", f"{theirs:.1f} s")
    show(f"relgrid, with SHA-256 and writing: {our_rows:,} edges", f"{ours:.1f} s")
    show("compiling them with WordNet", f"{compiling:.1f} s")
    show("speed of reading", f"{theirs / ours:.1f}x", ">= 1x")
    show("peak memory through compiling", f"{peak:.0f} MB", "< 2,000 MB")
