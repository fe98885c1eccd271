import random
import re
import shutil

import pytest

import relgrid
from relgrid import RelgridError
from relgrid.runtime.cache import Cache
from tests.helpers.corpus import MINI, same, write_corpus


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def make(command, tmp_path, cache, server):
    def make(out, seed=0, encoder="none"):
        *flags, graph = write_corpus(tmp_path / "data", pairs=20, words=12, seed=seed)
        server.files["/graph.csv"] = graph.read_bytes()
        flags += [f"{server.url}/graph.csv", "--refresh", "--encoder", encoder, "--cache", cache]
        return command("build", *flags, "--out", tmp_path / out)

    return make


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file() and path.stat().st_size}


@pytest.mark.slow
def test_any_damaged_file_is_made_again(make, cache, tmp_path):
    make("clean", encoder=MINI)
    draw, files = random.Random(0), sorted(files_in(cache))
    # Each damaged file of the graph costs a compilation, so two stand for all.
    graph = [path for path in files if "graphs" in path.parts]
    for number, path in enumerate([p for p in files if p not in graph] + draw.sample(graph, 2)):
        content = bytearray(path.read_bytes())
        content[draw.randrange(len(content))] ^= 1
        path.write_bytes(content[: len(content) // 2] if number % 3 == 1 else content)
        if number % 3 == 2:
            path.unlink()
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        make("out", encoder=MINI)
        assert same(tmp_path / "out", tmp_path / "clean"), path


def test_a_linker_refuses_a_damaged_graph_and_a_build_mends_it(make, cache, tmp_path):
    make("out")
    next(cache.glob("graphs/*/reach.node.npy")).write_bytes(b"")
    with pytest.raises(RelgridError, match="damaged"):
        relgrid.Linker.from_bundle(tmp_path / "out")
    assert "(unchanged)" in make("out")
    example = relgrid.open(tmp_path / "out")["dev"][0]
    linker = relgrid.Linker.from_bundle(tmp_path / "out")
    assert linker(example.premise, example.hypothesis) == example.links


@pytest.mark.slow
def test_pruning_frees_what_ls_says_and_keeps_what_bundles_need(make, command, cache, tmp_path):
    make("out", encoder=MINI)
    shutil.copytree(tmp_path / "out", tmp_path / "copy", symlinks=True)
    make("out", seed=1, encoder=MINI)
    make("out", seed=1, encoder=MINI)
    spare = re.search(r"all +\d+ +\S+ \w+ +(\S+ \w+)", command("cache", "ls", "--cache", cache))[1]
    assert spare in command("cache", "prune", "--cache", cache) and spare != "0 bytes"
    assert [len(list(cache.glob(f"{kind}/*"))) for kind in ("downloads", "links")] == [1, 2]
    kept = files_in(cache)
    assert "(0 newly encoded)" in make("again", seed=1, encoder=MINI)
    assert [path.parent.name for path in files_in(cache) - kept] == ["builds"]
    relgrid.Linker.from_bundle(tmp_path / "copy")
    command("cache", "prune", "--cache", cache, "--old-graphs")
    relgrid.Linker.from_bundle(tmp_path / "out")
    with pytest.raises(RelgridError, match="is not in"):
        relgrid.Linker.from_bundle(tmp_path / "copy")


def test_pruning_leaves_what_relgrid_did_not_write(make, command, cache, write, tmp_path):
    make("out")
    entry = next(cache.glob("links/*")).name
    places = ["a.txt", "links/a", f"links/{entry}/a", f"pairs/{'0' * 32}/a", "unfinished/a"]
    mine = {write(f"cache/{place}", "mine") for place in [*places, f"builds/{'0' * 32}.json"]}
    elsewhere = shutil.copytree(next(cache.glob("merged/*")), tmp_path / "elsewhere")
    (cache / "merged" / ("1" * 32)).symlink_to(elsewhere)
    before = files_in(elsewhere)
    shutil.rmtree(tmp_path / "out")
    command("cache", "prune", "--cache", cache, "--old-graphs")
    assert files_in(cache) - files_in(cache / "links" / entry) <= mine <= files_in(cache)
    assert files_in(elsewhere) == before


def test_pruning_is_refused_during_a_build(make, command, cache, tmp_path, monkeypatch):
    def prune_meanwhile(*_):
        with pytest.raises(RelgridError, match="A build is using"):
            command("cache", "prune", "--cache", cache)
        raise KeyboardInterrupt

    monkeypatch.setattr("relgrid.building.order.write_bundle", prune_meanwhile)
    with pytest.raises(SystemExit):
        make("out")
    assert len(list(cache.glob("links/*"))) == 2
    command("cache", "prune", "--cache", cache)
    assert not files_in(cache) - files_in(cache / "graphs") - files_in(cache / "builds")


def test_an_absent_cache_is_empty_and_stays_absent(command, cache):
    assert "0 bytes" in command("cache", "ls", "--cache", cache)
    assert "Removed 0" in command("cache", "prune", "--cache", cache)
    assert not cache.exists() and Cache(cache).recall("builds", "x") is None
