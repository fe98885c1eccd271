"""relgrid removes only what it wrote, and its files tell nothing of their maker's folders."""

import hashlib
import os
import shutil

import pytest

import relgrid
from relgrid import RelgridError
from relgrid.runtime.digests import folder_digest
from tests.helpers.corpus import MINI

pytestmark = pytest.mark.slow

PAIR = "premise,hypothesis\nA dog,An animal\n"
GRAPH = "head,relation,tail\ndog,IsA,animal\n"


@pytest.mark.parametrize("is_copy", [False, True])
def test_a_rebuild_keeps_the_files_that_a_user_added(build, write, tmp_path, is_copy):
    data, out = write("dev.csv", PAIR), tmp_path / "out"
    build(data, out, with_graph=True)
    out = shutil.copytree(out, tmp_path / "copy") if is_copy else out
    names = ["triples/mine.csv", "examples/split=dev/notes.parquet", "graph/a/notes.txt"]
    mine = [write(out / name, GRAPH) for name in names]
    for hops in (1, 2):
        version = build(data, out, triples=mine[0], hops=hops).manifest["version"]
        assert [path.read_text() for path in mine] == [GRAPH] * 3
    assert build(data, out, triples=mine[0], hops=2).manifest["version"] == version
    assert not (out / ".versions").exists()


def test_training_again_keeps_a_users_files(train, write, tmp_path):
    train()
    mine = [write(f"run/{name}", "x") for name in ("graph/a.png", "model/a", "model/backbone/a")]
    for again in ({}, {"with_graph": True}, {"overwrite": True, "model": "relation-counts"}):
        train(**again)
        assert all(path.exists() for path in mine)
    left = {path.name for path in (tmp_path / "run/model").rglob("*")}
    assert left == {"a", "backbone", "model.safetensors"}


def test_a_report_replaces_only_a_report(command, demo_path, write, tmp_path):
    for _ in range(2):
        command("report", demo_path, "--out", tmp_path / "report.html")
    with pytest.raises(RelgridError, match="not a report"):
        command("report", demo_path, "--out", page := write("index.html", "<title>Mine</title>"))
    assert page.read_text() == "<title>Mine</title>"


@pytest.mark.parametrize("umask", [0o022, 0o077])
def test_files_follow_the_umask_in_a_shared_folder(train, build, task, tmp_path, umask):
    for name in ("run", "out"):
        (tmp_path / name).mkdir()
        (tmp_path / name).chmod(0o1777)
    before = os.umask(umask)
    try:
        build(task.splits, with_graph=True)
        train(with_graph=True)
    finally:
        os.umask(before)
    modes = {path.stat().st_mode & 0o777 for path in tmp_path.rglob("*") if path.is_file()}
    assert modes == {0o666 & ~umask}


def test_no_stored_file_names_a_home_folder(build, train, task, write, tmp_path):
    home = tmp_path / "home" / "private-name"
    facts = write(home / "facts.txt", "Dogs bark.\n")
    graph = write(home / "graph.csv", GRAPH)
    pinned = f"{graph}#sha256={hashlib.sha256(GRAPH.encode()).hexdigest()}"
    build(task.splits, triples=pinned, facts=facts, cache=home / "cache")
    local = shutil.copytree(task.backbone, home / "model")
    run = train(tmp_path / "out", model="att", backbone=local, fact_encoder=local).out
    files = [path for name in ("out", "run") for path in (tmp_path / name).rglob("*")]
    assert not [path for path in files if path.is_file() and b"private-name" in path.read_bytes()]
    assert relgrid.Linker.from_bundle(tmp_path / "out")("dog", "animal")
    assert len(relgrid.predict(run, task.splits["dev"])) == 12


def test_a_folders_digest_sees_through_symbolic_links(write, tmp_path):
    pooling = write("shared/config.json", "mean")
    write("model/config.json", MINI)
    (tmp_path / "model" / "1_Pooling").symlink_to(pooling.parent)
    (pooling.parent / "circle").symlink_to(tmp_path / "model")
    before = folder_digest(tmp_path / "model")
    pooling.write_text("max")
    assert folder_digest(tmp_path / "model") != before
