"""Input past a limit is refused quickly, in a process that has 2 GB."""

import gzip
import io
import json
import resource
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relgrid.inputs.formats.json_limits import LimitedStream
from relgrid.inputs.formats.parquet import _batch_rows
from tests.helpers.processes import line

pytestmark = pytest.mark.slow

PAIR = '{"premise": "a", "hypothesis": "b", "x": %s}'
DEEP = PAIR % ("[" * 4000 + "]" * 4000)


def refusal(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))

    command = line("build", *arguments, "--conceptnet", "none", "--encoder", "none")
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, timeout=100)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", f"[{DEEP}]"),
        ("a.jsonl", DEEP),
        ("a.json", "[" * 10**6),
        ("a.csv", 'premise,hypothesis\n"{}",b'.format(DEEP.replace('"', '""'))),
    ],
    ids=["json", "lines", "unclosed", "cell"],
)
def test_deep_json(write, tmp_path, name, text):
    message = refusal(write(name, text), "--out", tmp_path / "out")
    assert name in message and "nested past the limit" in message


@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("a.csv", None), ("a.jsonl", None), ("a.json", None), ("a.txt", "--facts"),
        ("a.tab", "--omw"), ("a.graphml", "--triples"),
    ],
)  # fmt: skip
def test_a_gzipped_line_of_gigabytes(write, tmp_path, name, flag):
    start = b'{"premise": "' if "json" in name else b"x"
    path = write(f"{name}.gz", gzip.compress(start) + gzip.compress(b"a" * 10**7) * 300)
    given = [write("dev.csv", "premise,hypothesis\na,b\n"), flag, path] if flag else [path]
    message = refusal(*given, "--out", tmp_path / "out")
    assert name in message and "limit" in message


@given(
    st.recursive(st.text('[]{}"\\a\n'), lambda inner: st.lists(inner, max_size=3)),
    st.integers(1, 9),
)
def test_brackets_in_strings_are_no_nesting_however_the_text_is_cut(value, size):
    stream = LimitedStream(io.StringIO(json.dumps(value)))
    while stream.read(size):
        assert stream.depth >= 0
    assert (stream.depth, stream.open_string) == (0, "")


def test_nesting_within_the_limit_is_kept(build, write):
    nested = "[" * 60 + "]" * 60
    assert build(write("dev.jsonl", PAIR % nested))["dev"][0].extra == {"x": nested}


def test_long_extra_columns_make_small_batches_and_shards(build, tmp_path):
    notes = [f"{number} " * 500_000 for number in range(20)]
    table = pa.table({"premise": ["a"] * 20, "hypothesis": ["b"] * 20, "notes": notes})
    pq.write_table(table, path := tmp_path / "dev.parquet")
    assert _batch_rows(pq.read_metadata(path)) < 10
    assert len(build(path)["dev"].files) > 3
