"""Bundles in a bucket of a real S3 server."""

import itertools
import logging
import pickle
import traceback

import numpy as np
import pytest

import relgrid
from relgrid import RelgridError
from relgrid.bundle.manifest import find_damage
from relgrid.bundle.pinning import locate
from relgrid.errors import Unreachable
from tests.helpers.corpus import MINI
from tests.helpers.places import FIXTURES
from tests.helpers.s3 import SECRET, s3, s3_server  # noqa: F401

# ruff: noqa: F811
pytestmark = pytest.mark.slow

DOG = "premise,hypothesis\nA dog,An animal\n"
CAT = "premise,hypothesis\nA cat,An animal\n"
DEV = "examples/split=dev/part-000000.parquet"


def head(bundle):
    return bundle["dev"][0].links[-1].head


def test_a_reader_fetches_what_it_uses_once(s3, build, write, tmp_path):
    local = build([write("dev.csv", DOG), write("train.csv", CAT)], encoder=MINI)
    s3.fs.put(f"{tmp_path}/out/", s3.url, recursive=True)
    bundle = relgrid.open(s3.url)
    assert len(bundle["dev"]) == 1 and s3.fetched() == []
    assert bundle["dev"][0].premise == "A dog" and set(s3.fetched()) == {DEV}
    assert bundle["dev"][0].links == local["dev"][0].links
    assert not list(tmp_path.glob("cache/bundles/*/vectors/*.parquet"))
    assert np.array_equal(bundle.vectors, local.vectors)
    assert not any("train" in name for name in s3.fetched())

    stored = pickle.dumps(bundle["dev"])
    del bundle
    s3.requests.clear()
    assert [example.relation_tensor().any() for example in pickle.loads(stored)] == [True]
    assert s3.requests == []


def test_a_damaged_file_is_refused_there_and_fetched_again_here(
    s3, build, write, command, tmp_path
):
    data = write("dev.csv", DOG)
    assert head(build(data, s3.url)) == "dog"
    (kept,) = tmp_path.glob(f"cache/bundles/*/{DEV}")
    kept.write_bytes(wrong := bytes(kept.stat().st_size))
    assert head(relgrid.open(s3.url)) == "dog"

    s3.fs.pipe(f"{s3.url}/{DEV}", wrong)
    s3.fs.rm(f"{s3.url}/triples/part-000000.parquet")
    with pytest.raises(RelgridError, match=f"{DEV} is damaged"):
        head(relgrid.open(s3.url, cache=tmp_path / "other"))
    with pytest.raises(RelgridError, match=r"(?s)dev/\S+ is damaged.*triples/\S+ is missing"):
        command("verify", s3.url)
    build(data, s3.url)
    assert "is whole" in command("verify", s3.url)
    s3.requests.clear()
    build(data, s3.url)
    assert "PUT" not in dict(s3.requests)


@pytest.mark.parametrize("fault", ["half", "drop", 503])
def test_a_read_outlasts_a_broken_connection_or_keeps_nothing(s3, tmp_path, fault):
    s3.fs.put(f"{FIXTURES}/format-1/", s3.url, recursive=True)
    bundle = relgrid.open(s3.url)
    s3.fault = lambda method, _: fault if method == "GET" else None
    with pytest.raises(Unreachable, match=f"Cannot read {s3.url}/{DEV}"):
        bundle["dev"][0]
    assert not list(tmp_path.glob("cache/bundles/**/*parquet*"))
    faults = iter([fault])
    s3.fault = lambda method, _: next(faults, None) if method == "GET" else None
    assert bundle["dev"][0].premise == "Dogs eat ice cream."


def test_a_write_that_fails_at_any_point_leaves_the_earlier_bundle(
    s3, build, write, tmp_path, monkeypatch
):
    monkeypatch.setattr("relgrid.runtime.remote.ATTEMPTS", 1)
    build([write("dev.csv", DOG), write("old.csv", DOG)], s3.url)
    for allowed in itertools.count(0, 2):
        puts = itertools.count()
        s3.fault = lambda method, _, puts=puts, allowed=allowed: (
            "drop" if method == "PUT" and next(puts) >= allowed else None
        )
        try:
            new = build(write("dev.csv", CAT), s3.url)
            break
        except Unreachable:
            assert head(relgrid.open(s3.url, cache=tmp_path / f"cache{allowed}")) == "dog"
            assert find_damage(locate(s3.url)) == []
    assert allowed > 6 and head(new) == "cat"
    visible = {name for name in locate(s3.url).sizes() if not name.startswith(".versions")}
    assert visible == {*new.manifest["files"], "manifest.json", "README.md"}


def test_a_rebuild_spares_a_reader_and_a_users_files(s3, build, write, tmp_path):
    build(write("dev.csv", DOG), s3.url)
    assert not s3.fs.exists(f"{s3.url}/.versions")
    first, late = (relgrid.open(s3.url, cache=tmp_path / "first") for _ in range(2))
    mine = {f"{s3.url}/{name}": b"mine" for name in ("README.md", "triples/part-000007.parquet")}
    s3.fs.pipe(mine)
    assert head(build(write("dev.csv", CAT), s3.url)) == "cat"
    assert first["dev"][0].premise == "A dog"
    build(write("dev.csv", DOG + "A cat,A dog\n"), s3.url)
    with pytest.raises(RelgridError, match="replaced since it was opened"):
        head(late)
    assert len(s3.fs.ls(f"{s3.url}/.versions")) == 1
    assert [s3.fs.cat(name) for name in mine] == [b"mine"] * 2


def test_an_address_with_other_files_is_left_alone(s3, build, write):
    s3.fs.pipe(f"{s3.url}/thesis.tex", b"mine")
    for out in (s3.url, f"{s3.url}/thesis.tex"):
        with pytest.raises(RelgridError, match="not a bundle"):
            build(write("dev.csv", DOG), out)
    assert len(s3.fs.find(s3.url)) == 1


def test_credentials_are_shown_and_stored_nowhere(s3, pets, command, write, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    url = s3.url.replace("//", f"//dummy:{SECRET}@")
    s3.fs.put(str(pets["triples"][0]), f"{s3.url}.csv")
    flags = ["--conceptnet=none", "--wordnet=none", "--encoder=none", "--triples", f"{url}.csv"]
    shown = command("build", write("dev.csv", DOG), "--out", url, *flags)
    shown += command("verify", url) + command("report", url, "--out", tmp_path / "page.html")
    bundle = relgrid.open(url, cache=tmp_path / "other")
    s3.fault = lambda *_: 403
    for attempt in (lambda: head(bundle), lambda: relgrid.open(url)):
        with pytest.raises(RelgridError, match="access was refused") as caught:
            attempt()
        shown += "".join(traceback.format_exception(caught.value))
    s3.fault = lambda *_: None
    assert f"Bundle: {s3.url}\n" in shown and "Secret" not in shown + caplog.text
    stored = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    stored += s3.fs.cat(s3.url, recursive=True, on_error="omit").values()
    assert not any(b"Secret" in content for content in stored)


def test_training_and_linking_on_another_machine(s3, build, train, task, tmp_path):
    build(task.splits, s3.url, with_graph=True, cache=tmp_path / "builder")
    (tmp_path / "builder").rename(tmp_path / "gone")
    assert relgrid.Linker.from_bundle(s3.url)("dog", "animal")
    with pytest.raises(RelgridError, match=r"out cannot be 's3://runs'. Only a bundle"):
        train(s3.url, f"s3://dummy:{SECRET}@runs")
    run = train(s3.url, model="relation-counts").out
    assert len(relgrid.predict(run, s3.url)) == relgrid.open(s3.url).manifest["counts"]["pairs"]
    assert len(relgrid.predict(run, task.splits["dev"])) == 12


def test_other_kinds_of_address(server, build, write, command, tmp_path):
    memory = f"memory://{tmp_path.name}/folder.zip"
    for text, word in ((DOG, "dog"), (CAT, "cat")):
        for out in (memory, (tmp_path / "out").as_uri()):
            assert head(build(write("dev.csv", text), out)) == word
    for path in filter(lambda path: path.is_file(), (tmp_path / "out").rglob("*")):
        server.files[f"/{path.relative_to(tmp_path)}?token=1"] = path.read_bytes()
    url = f"{server.url}/out?token=1"
    assert head(relgrid.open(url, cache=tmp_path / "new")) == "cat"
    assert command("verify", url) == f"{server.url}/out is whole.\n"
    with pytest.raises(RelgridError, match="can only be read"):
        build(write("dev.csv", DOG), url)
    with pytest.raises(RelgridError, match="no such address as nonsense://a"):
        relgrid.open("nonsense://me:Secret@a")
    with pytest.raises(RelgridError, match="not a bundle"):
        relgrid.open(f"{memory}-absent")


@pytest.mark.slow
def test_pruning_frees_the_copy_of_a_bundle_that_is_closed(s3, command, tmp_path):
    s3.fs.put(f"{FIXTURES}/format-1/", s3.url, recursive=True)
    bundle = relgrid.open(s3.url)
    assert "Removed 0 entries" in command("cache", "prune")
    del bundle
    assert "Removed 1 entries" in command("cache", "prune")
