"""The shards are the same however the rows are cut into runs, and whoever reads those."""

import json

import pandas as pd
import pytest

from relgrid import RelgridError
from relgrid.building.resolve import resolve_build
from relgrid.inputs.shards import read_data
from relgrid.runtime.cache import Cache
from relgrid.runtime.workers import Workers
from relgrid.settings.build import BuildSettings
from tests.helpers.workers import one_ready_worker

PAIRS = [
    {"id": f"n{n % 7}", "premise": f"dog {n}", "hypothesis": "पशु" * (n == 9), "label": "ab"[n % 2]}
    for n in range(20)
]
EXTRAS = [
    {},
    {"n": 1},
    {"n": 2.5, "o": {"a": 1}},
    {"o": {"b": [{"c": 1}]}},
    {"o": {"b": [{"d": "x"}]}},
]
QUESTIONS = [
    {"question": f"q{n}", "choices": ["x", "y", "z"], "answer": 3 if n == 17 else 1, "label1": "a"}
    for n in range(20)
]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


FILES = {
    "csv": {"train.csv": pd.DataFrame(PAIRS).to_csv(index=False)},
    "parquet": {"train.parquet": pd.DataFrame(PAIRS).to_parquet()},
    "extras": {"train.jsonl": lines(PAIRS[n] | EXTRAS[n // 4] for n in range(20))},
    "questions": {"train.json": json.dumps(QUESTIONS), "dev.jsonl": lines(QUESTIONS[:6])},
    "labels file": {
        "train.jsonl": lines({"premise": "a", "hypothesis": str(n)} for n in range(9)),
        "train-labels.lst": "0\n1\n1\n" * 3,
    },
    "tables": {
        "train.jsonl": lines({"premise": f"t{n % 2}.json", "hypothesis": "b"} for n in range(9)),
        "tables/t0.json": '{"title": "Rex", "Kind": "dog"}',
        "tables/t1.json": '{"title": "Tom", "Kind": "cat"}',
    },
}


@pytest.fixture(scope="module")
def workers():
    with one_ready_worker() as ready:
        yield ready


@pytest.fixture
def read(tmp_path_factory, monkeypatch):
    monkeypatch.setattr("relgrid.inputs.shards.SHARD_PAIRS", 8)

    def read(path, workers):
        reading = resolve_build(BuildSettings(inputs=[str(path)], out="out")).reading
        data = read_data(reading, Cache(tmp_path_factory.mktemp("cache")), workers)
        shards = [(shard.split, shard.size, shard.load().to_pylist()) for shard in data.shards]
        return vars(data) | {"shards": shards}

    return read


@pytest.mark.parametrize("kind", FILES)
def test_runs_in_workers_give_the_shards_of_one_run(
    kind, read, write, tmp_path, workers, monkeypatch
):
    for name, content in FILES[kind].items():
        write(f"data/{name}", content)
    folder = tmp_path / "data"
    whole = read(folder, Workers(1))
    assert len(whole["shards"]) > 1
    monkeypatch.setattr("relgrid.inputs.parts.RUN_ROWS", 3)
    assert read(folder, workers) == whole
    monkeypatch.setattr("relgrid.inputs.parts.PART_CHARACTERS", 1)
    assert read(folder, Workers(1)) == whole


def test_the_first_fault_is_the_one_reported(read, write, workers, monkeypatch):
    monkeypatch.setattr("relgrid.inputs.parts.RUN_ROWS", 3)
    monkeypatch.setattr("relgrid.inputs.formats.text.MAX_LINE", 200)
    for later in ("{broken\n", "{broken\n" * 9, "x" * 300):
        path = write("train.jsonl", lines(PAIRS[:9]) + "[1]\n" + later)
        with pytest.raises(RelgridError, match="row 10: it is a list"):
            read(path, workers)


def test_a_table_that_changed_is_read_again(read, write):
    path = write("train.jsonl", lines([{"premise": "t.json", "hypothesis": "b"}]))
    for kind in ("dog", "cat"):
        write("tables/t.json", json.dumps({"Kind": kind}))
        ((_, _, (pair,)),) = read(path, Workers(1))["shards"]
        assert kind in pair["premise"]
