import gzip
import json

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relgrid import RelgridError
from relgrid.runtime.cache import Cache
from relgrid.sources import conceptnet, conceptnet_api
from relgrid.sources.source import EDGES_FILE
from tests.helpers.servers import page


def row(relation, start, end, weight=1.0, **notes):
    return f"/a/[]\t/r/{relation}\t{start}\t{end}\t{json.dumps(notes | {'weight': weight})}\n"


def edges(source):
    return [tuple(edge.values()) for edge in pq.read_table(source.tables / EDGES_FILE).to_pylist()]


@pytest.fixture
def pull(tmp_path):
    return lambda location: edges(
        conceptnet.pull_conceptnet(str(location), Cache(tmp_path / "cache"))
    )


def test_the_dump_has_no_quoting_and_odd_terms_are_terms(pull, write):
    dump = (
        row("IsA", "/c/en/test/n/wn/act", "/c/en/ice_cream", 2, surfaceText='a "weight": 9')
        + row("ExternalURL", "/c/en/dog", "http://example.org/c/en/dog")
        + row("Synonym", "/c/de/gift", "/c/en/poison")
        + row("Synonym", "/c/enm/hound", "/c/en/dog")
        + row("dbpedia/genre", "/c/en/nan", '/c/en/"null', 0.5)
    )
    expected = [("test", "IsA", "ice cream", 2), ("nan", "dbpedia/genre", '"null', 0.5)]
    assert pull(write("dump.csv", dump)) == expected
    assert (
        pull(write("dump.gz", gzip.compress(dump.replace("\n", "\r\n").rstrip().encode())))
        == expected
    )


@given(
    st.lists(st.tuples(st.sampled_from(["en", "fr"]), st.text("aé1_\"',", min_size=1))),
    st.integers(1, 300),
)
def test_block_borders_change_nothing(write, monkeypatch, rows, block):
    monkeypatch.setattr(conceptnet, "BLOCK_BYTES", block)
    path = write(
        "dump.csv",
        "".join(row("IsA", f"/c/{language}/{term}", "/c/en/x") for language, term in rows),
    )
    heads = [head for table in conceptnet.read_dump(path) for head in table["head"].to_pylist()]
    assert heads == [term.replace("_", " ") for language, term in rows if language == "en"]


def test_real_rows_match_a_plain_loop(pull, data):
    path = data / "conceptnet" / "true-format-sample.csv"
    fields = [line.split("\t") for line in path.read_text().splitlines()]
    expected = [
        f[2].split("/")[3].replace("_", " ") for f in fields if f[2][:6] == f[3][:6] == "/c/en/"
    ]
    assert [edge[0] for edge in pull(path)] == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            gzip.compress(row("IsA", "/c/en/a", "/c/en/b").encode() * 99, mtime=0)[:-20],
            "truncated or corrupt",
        ),
        (
            row("IsA", "/c/en/a", "/c/en/b") + "dog,IsA,animal\n",
            r"row 2: it has 1 field.*--triples",
        ),
        (row("IsA", "/c/en/a", "/c/en/b") + row("IsA", "/c/en/a", "/c/en/b", "x"), "row 2"),
        (row("IsA", "/c/fr/a", "/c/fr/b"), "no English edges"),
    ],
    ids=["truncated", "not a dump", "bad weight", "no English"],
)
def test_a_bad_dump_is_named(pull, write, content, message):
    with pytest.raises(RelgridError, match=message):
        pull(write("dump.csv.gz", content))


def test_a_corrupt_download_is_fetched_again(pull, server):
    whole = gzip.compress(row("IsA", "/c/en/dog", "/c/en/pet").encode())
    server.files["/dump.gz"] = whole[:-9]
    with pytest.raises(RelgridError, match=f"{server.url}/dump.gz is truncated"):
        pull(f"{server.url}/dump.gz")
    server.files["/dump.gz"] = whole
    assert pull(f"{server.url}/dump.gz") == [("dog", "IsA", "pet", 1)]


def test_the_api_is_paged_retried_and_cached(server, build, write, tmp_path):
    server.files = {
        "/c/en/pet?limit=1000": page(
            ("/c/fr/chien", "IsA", "/c/en/pet"), following="/c/en/pet?offset=1"
        ),
        "/c/en/pet?offset=1": page(("/c/en/dog/n", "IsA", "/c/en/pet")),
        "/c/en/pets?limit=1000": (404, b'{"error": {"status": 404}}'),
    }
    server.faults = [429]
    pairs = write("dev.csv", "premise,hypothesis\nA dog,The pets\n")
    for out in ("first", "second"):
        bundle = build(
            pairs, tmp_path / out, conceptnet="api", conceptnet_api=server.url, triples=[]
        )
        assert [link.sentence for link in bundle["dev"][0].links] == ["a dog is a kind of pet"]
    assert len(server.requests) == 4


def test_saved_api_replies_are_understood(server, data, tmp_path):
    for path in (data / "conceptnet" / "api").glob("*.json"):
        reply = json.loads(path.read_text())
        server.files["/c/en/x?limit=1000"] = path.read_bytes()
        server.files[reply.get("view", {}).get("nextPage")] = page()
        english = [
            e
            for e in reply["edges"]
            if e["start"].get("language") == e["end"].get("language") == "en"
        ]
        found = edges(conceptnet_api.pull_api(server.url, ["x"], Cache(tmp_path / path.stem)))
        assert len(found) == len(english)
    assert server.requests


def test_the_api_keeps_to_its_rate(server, tmp_path, monkeypatch):
    pauses = []
    monkeypatch.setattr(conceptnet_api, "RATE_LIMITS", ((2, 60.0),))
    monkeypatch.setattr(conceptnet_api.time, "sleep", pauses.append)
    server.files = {f"/c/en/{term}?limit=1000": page() for term in "abc"}
    conceptnet_api.pull_api(server.url, list("abc"), Cache(tmp_path))
    assert pauses == [pytest.approx(60, abs=20)]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((502, b""), "502"),
        (b"<html>", "not JSON"),
        (page(following="/c/en/x?limit=1000"), "next page"),
    ],
)
def test_a_failing_api_names_the_way_out(server, tmp_path, reply, message):
    server.files["/c/en/x?limit=1000"] = reply
    with pytest.raises(RelgridError, match=f"{message}.*--conceptnet PATH"):
        conceptnet_api.pull_api(server.url, ["x"], Cache(tmp_path))
