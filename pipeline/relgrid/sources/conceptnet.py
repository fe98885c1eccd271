"""ConceptNet's dump: five tab-separated fields a row, of which a tenth are English to English."""

import gzip
import json
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json as pj
from isal import igzip
from isal.igzip_lib import IsalError

from relgrid.arrays import Array
from relgrid.errors import RelgridError, row_error
from relgrid.runtime.cache import Cache
from relgrid.runtime.cores import usable_cores
from relgrid.runtime.digests import digest, require_unchanged
from relgrid.runtime.download import local_copy
from relgrid.runtime.progress import progress_bar
from relgrid.sources.source import EDGES, Source, write_edges
from relgrid.text.profiles import profile

VERSION = 1
OFFICIAL_URL = (
    "https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz"
)
OFFICIAL_SHA256 = "accd65fe94038584295574ddc26e1500c1919c8c4532bf771811cafd0948af7e"
LICENCE = "CC BY-SA 4.0 (https://creativecommons.org/licenses/by-sa/4.0/)"
CREDIT = "ConceptNet, by the Commonsense Computing Initiative and contributors (conceptnet.io)"
REMEDY = "pass a copy of the dump with --conceptnet PATH, or do without: --conceptnet none"

BLOCK_BYTES = 4 << 20
_SHAPE = "A dump has five tab-separated fields. For a table of your own triples, use --triples."


class _BadRow(Exception):
    """Carries the row's place in its block, and the problem."""


def pull_conceptnet(
    location: str, cache: Cache, refresh: bool = False, foreign: Sequence[str] = ()
) -> Source:
    if location.lower() == "official":
        location = f"{OFFICIAL_URL}#sha256={OFFICIAL_SHA256}"
    foreign = sorted({code for language in foreign for code in profile(language).codes})
    with local_copy(location, cache, refresh, REMEDY) as (path, sha256):

        def convert(folder: Path) -> None:
            if not write_edges(folder, read_dump(path, foreign)):
                raise RelgridError(f"{path} has no English edges. Check it, or {REMEDY}.")
            require_unchanged(path, sha256)

        tables = cache.entry("conceptnet", digest(VERSION, sha256, *foreign), convert)
    version = "5.7.0" if sha256 == OFFICIAL_SHA256 else None
    return Source("conceptnet", version, sha256, LICENCE, CREDIT, tables)


def edges_from_uris(
    relations: pa.Array, starts: pa.Array, ends: pa.Array, weights: pa.Array
) -> pa.Table:
    """Return edges between terms, from ConceptNet's URIs.

    /c/en/ice_cream/n/wn/food is the term "ice cream", and /c/de/eis/n is "/c/de/eis".
    """

    def terms(uris: pa.Array) -> pa.Array:
        parts = pc.split_pattern(uris, "/", max_splits=4)
        segment, is_english = pc.list_element(parts, 3), pc.starts_with(uris, "/c/en/")
        if is_english.false_count:
            segment = pc.if_else(
                is_english, segment, pc.binary_join(pc.list_slice(parts, 0, 4), "/")
            )
        return pc.replace_substring(segment, "_", " ")

    names = pc.utf8_slice_codeunits(relations, len("/r/"))
    table = pa.table([terms(starts), names, terms(ends), weights.fill_null(1)], schema=EDGES)
    return table.filter(pc.not_equal(names, "ExternalURL"))


def read_dump(path: Path, foreign: Sequence[str] = ()) -> Iterator[pa.Table]:
    """Yield the edges among English and `foreign`. This thread inflates while others parse."""
    rows = 0
    pending: deque[Future[tuple[int, pa.Table]]] = deque()

    def collect(keep: int) -> Iterator[pa.Table]:
        nonlocal rows
        while len(pending) > keep:
            count, edges = pending.popleft().result()
            rows += count
            yield edges

    try:
        with (
            ThreadPoolExecutor(min(4, usable_cores())) as pool,
            progress_bar("ConceptNet", path.stat().st_size, in_bytes=True) as show,
        ):
            for block in _blocks(path, show):
                pending.append(pool.submit(_parse, block, ["en", *foreign]))
                yield from collect(keep=6)
            yield from collect(keep=0)
    except _BadRow as bad:
        raise row_error(path, rows + bad.args[0] + 1, bad.args[1]) from None
    except (EOFError, gzip.BadGzipFile, IsalError) as error:  # type: ignore[misc]
        raise RelgridError(f"{path} is truncated or corrupt ({error}). Fetch it again.") from None


def _blocks(path: Path, show: Callable[[int], None]) -> Iterator[Array]:
    """Yield whole lines as bytes, with eight spare bytes after the last line end."""
    with path.open("rb") as raw:
        file = igzip.open(raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        while True:
            block = np.empty(BLOCK_BYTES + (1 << 20), np.uint8)
            size = file.readinto(block.data[:BLOCK_BYTES])
            if not size:
                return
            rest = file.readline((1 << 20) - 16)
            if rest or block[size - 1] != ord("\n"):
                rest = rest.removesuffix(b"\n") + b"\n"
            block[size : size + len(rest)] = np.frombuffer(rest, np.uint8)
            show(raw.tell())
            yield block[: size + len(rest) + 8]


def _parse(block: Array, languages: Sequence[str]) -> tuple[int, pa.Table]:
    """Find the tabs and line ends at memory speed, and make strings of the wanted rows only."""
    text = block[:-8]
    marks = (text <= ord("\n")).nonzero()[0]
    line_ends = (text[marks] == ord("\n")).nonzero()[0]
    fields = np.diff(line_ends, prepend=-1)
    for row in (fields != 5).nonzero()[0]:
        start = marks[line_ends[row - 1]] if row else 0
        if text[start : marks[line_ends[row]]].tobytes().strip():
            raise _BadRow(row, f"it has {fields[row]} field(s). {_SHAPE}")
    rows = (fields == 5).nonzero()[0]
    eight_bytes = np.ndarray(len(text), "<u8", block, 1, (1,))
    for back in (3, 2):
        begins, wanted = eight_bytes[marks[line_ends[rows] - back]], np.zeros(len(rows), bool)
        for prefix in (f"/c/{language}/".encode() for language in languages):
            mask = np.uint64((1 << 8 * len(prefix)) - 1)
            wanted |= begins & mask == int.from_bytes(prefix, "little")
        rows = rows[wanted]
    if not len(rows):
        return len(line_ends), EDGES.empty_table()

    # Strings 0, 2, 4 and 6 of each eight are the relation, start, end and JSON with its line end.
    tabs = marks[line_ends[rows, None] + np.arange(-4, 1)]
    bounds = (tabs[:, [0, 1, 1, 2, 2, 3, 3, 4]] + [1, 0, 1, 0, 1, 0, 1, 1]).astype(
        np.int32, order="C"
    )
    strings = pa.Array.from_buffers(
        pa.binary(), bounds.size - 1, [None, pa.py_buffer(bounds), pa.py_buffer(text)]
    )
    *uris, notes = (strings.take(np.arange(n, bounds.size, 8)) for n in (0, 2, 4, 6))
    try:
        relations, starts, ends = (column.cast(pa.string()) for column in uris)
        return len(line_ends), edges_from_uris(relations, starts, ends, _weights(notes))
    except pa.ArrowInvalid:
        lines = (text[start:stop].tobytes() for start, stop in tabs[:, [0, 4]])
        bad = next((row for row, line in zip(rows, lines, strict=True) if not _is_sound(line)), 0)
        raise _BadRow(bad, "it is not UTF-8 with a JSON weight. Fetch the dump again.") from None


def _weights(notes: pa.Array) -> pa.Array:
    size = pc.sum(pc.binary_length(notes)).as_py()
    return pj.read_json(
        pa.BufferReader(notes.buffers()[2][:size]),
        pj.ReadOptions(use_threads=False, block_size=size + 1),
        pj.ParseOptions(pa.schema([EDGES.field("weight")]), unexpected_field_behavior="ignore"),
    )["weight"]


def _is_sound(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line.decode().split("\t")[-1]).get("weight", 1), int | float)
    except ValueError, AttributeError:
        return False
