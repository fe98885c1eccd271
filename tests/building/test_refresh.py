import hashlib
import json

import pytest

import relgrid
from relgrid import RelgridError
from relgrid.sources import table_edges
from tests.helpers.corpus import MINI
from tests.helpers.servers import page

pytestmark = pytest.mark.slow

PAIRS = "premise,hypothesis\nA dog,An animal\nA cat,An animal\n"
GRAPH = b"head,relation,tail\ndog,IsA,animal\n"
MORE = GRAPH + b"cat,IsA,animal\n"


@pytest.fixture
def config(write, server, tmp_path):
    server.files["/graph.csv"] = GRAPH
    write("dev.csv", PAIRS)

    def config(name="a", **settings):
        values = {
            "inputs": "dev.csv", "out": name, "cache": "cache", "encoder": "none",
            "conceptnet": "none", "wordnet": "none", "triples": f"{server.url}/graph.csv",
        } | settings  # fmt: skip
        return write(f"{name}.toml", "".join(f"{k} = {json.dumps(v)}\n" for k, v in values.items()))

    return config


def links(out):
    return relgrid.open(out).manifest["counts"]["links"]


def test_a_changed_source_encodes_only_its_new_sentences(config, command, server):
    path = config(encoder=MINI)
    assert "1 vectors (1 newly encoded)" in command("refresh", path)
    sent = server.sent
    assert command("refresh", path).startswith("Unchanged")
    assert server.sent == sent and "If-None-Match" in server.requests[-1][1]
    server.files["/graph.csv"] = MORE
    report = command("refresh", path)
    assert "2 vectors (1 newly encoded)" in report
    assert "Changed: source graph.csv\n+0 pairs, +1 links, 1 triples added, 0 removed" in report


def test_only_the_affected_builds_are_rebuilt(config, command, write, tmp_path):
    write("other/dev.csv", PAIRS)
    config("b", inputs="other/dev.csv")
    path = config(builds=["b.toml"])
    command("refresh", path)
    write("other/dev.csv", PAIRS + "The dog,The animal\n")
    report = command("refresh", path)
    assert f"Unchanged: {tmp_path / 'a'}" in report and "Changed: split dev\n+1 pairs" in report
    assert (links(tmp_path / "a"), links(tmp_path / "b")) == (1, 2)


@pytest.mark.parametrize("broken", [(404, b""), (503, b""), b"<html>Sign in</html>", b""])
def test_a_failed_refresh_keeps_the_last_good_source(config, command, server, tmp_path, broken):
    config("b", triples=[], wordnet="builtin", method="paper")
    path = config(builds=["b.toml"])
    command("build", path)
    server.files["/graph.csv"] = broken
    with pytest.raises(RelgridError, match=r"(?s)Failed, and left as it was.*graph.csv.*Bundle: "):
        command("refresh", path)
    assert "(unchanged)" in command("build", path)
    assert relgrid.Linker.from_bundle(tmp_path / "a")("dog", "animal")


def test_a_pinned_source_never_changes(config, command, server, write, tmp_path):
    pin = f"#sha256={hashlib.sha256(GRAPH).hexdigest()}"
    path = config(triples=f"{server.url}/graph.csv{pin}")
    command("refresh", path)
    server.files["/graph.csv"] = MORE
    assert command("refresh", path).startswith("Unchanged") and len(server.requests) == 1
    for place in (f"{server.url}/graph.csv", write("graph.csv", MORE)):
        with pytest.raises(RelgridError, match="corrupt or has changed"):
            command("refresh", config(cache="empty", triples=f"{place}{pin}"))
    assert links(tmp_path / "a") == 1


def test_the_web_api_is_asked_for_changes_only(config, command, server, tmp_path):
    edge = ("/c/en/dog", "IsA", "/c/en/animal")
    server.files["/c/en/animal?limit=1000"] = page(edge)
    path = config(triples=[], conceptnet="api", conceptnet_api=server.url)
    command("refresh", path)
    sent = server.sent
    assert command("refresh", path).startswith("Unchanged") and server.sent == sent
    server.files["/c/en/animal?limit=1000"] = page(edge, ("/c/en/cat", "IsA", "/c/en/animal"))
    assert "Changed: source conceptnet" in command("refresh", path)
    assert links(tmp_path / "a") == 2


def test_a_configuration_must_name_distinct_builds(config, command, write):
    config("b", out="a")
    with pytest.raises(RelgridError, match="both build"):
        command("refresh", config(builds=["b.toml"]))
    with pytest.raises(RelgridError, match="names no build"):
        command("refresh", write("c.toml", "hops = 2"))


def test_a_missing_file_does_not_hold_up_the_other_builds(config, command, tmp_path):
    config("b")
    with pytest.raises(RelgridError, match="Cannot read"):
        command("refresh", config(builds=["absent.toml", "b.toml"]))
    assert links(tmp_path / "b") == 1


def test_an_equals_sign_in_a_path_is_part_of_it(config, command, write, tmp_path):
    write("g.csv", GRAPH)
    command(
        "refresh", config(out="hops=2", triples=f"g.csv#sha256={hashlib.sha256(GRAPH).hexdigest()}")
    )
    assert links(tmp_path / "hops=2") == 1


def test_a_file_that_changes_while_it_is_read_is_not_cached(config, command, write, monkeypatch):
    path, read = config(triples=str(write("graph.csv", GRAPH))), table_edges.read_records
    with monkeypatch.context() as patch, pytest.raises(RelgridError, match="changed while"):
        patch.setattr(
            table_edges, "read_records", lambda _, how: read(write("graph.csv", MORE), how)
        )
        command("build", path)
    write("graph.csv", GRAPH)
    assert "1 triples" in command("build", path)
