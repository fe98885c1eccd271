"""WordNet, the user's triples and the table of relations."""

import networkx
import pandas
import pyarrow.parquet as pq
import pytest

import relgrid
from relgrid import RelgridError
from relgrid.runtime.cache import Cache
from relgrid.sources.wordnet import BUILT_IN, pull_wordnet
from relgrid.verbalize.relations import relation_table
from relgrid.verbalize.sentences import sentence

pytestmark = pytest.mark.slow


def said(premise, hypothesis, **settings):
    linker = relgrid.Linker(conceptnet="none", wordnet="none", **settings)
    return [link.sentence for link in linker(premise, hypothesis)]


def test_the_built_in_wordnet_is_what_the_zip_gives(data, server, tmp_path):
    server.files["/wordnet.zip"] = (data / "wordnet" / "wordnet.zip").read_bytes()
    source = pull_wordnet(f"{server.url}/wordnet.zip", Cache(tmp_path))
    assert source.describe() == pull_wordnet("builtin", Cache(tmp_path)).describe()
    for name in ("synsets", "senses", "pointers", "exceptions"):
        assert pq.read_table(source.tables / f"{name}.parquet") == pq.read_table(
            BUILT_IN / f"{name}.parquet"
        )


def test_what_is_no_wordnet_is_refused(write, tmp_path):
    with pytest.raises(RelgridError, match="not a whole zip"):
        pull_wordnet(str(write("wordnet.zip", "PK")), Cache(tmp_path / "cache"))
    with pytest.raises(RelgridError, match="not a WordNet database"):
        pull_wordnet(str(write("folder/data.noun", "").parent), Cache(tmp_path / "cache"))


def test_triples_come_from_tables_frames_and_graphs(write, tmp_path):
    graph = networkx.DiGraph([("The Dog", "Pet", {"relation": "is_a"})])
    networkx.write_graphml(graph, tmp_path / "g.graphml")
    for triples in (
        write("a.tsv", "Subject\tPredicate\tObject\n/c/en/dog/n\t/r/IsA\tpet\n"),
        write("b.jsonl", '{"head": "a dog", "relation": "IsA", "tail": "Pet", "weight": 2}'),
        pandas.DataFrame([{"head": "dog", "relation": "IsA", "tail": "pet"}]),
        tmp_path / "g.graphml",
        graph,
    ):
        assert said("pets", "dogs", triples=triples) == ["pet is a broader term for dog"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("dog,IsA,,1", "row 2: the tail is empty"),
        ("dog,IsA,pet,heavy", "row 2: the weight"),
        ("", "no triples"),
    ],
)
def test_bad_triples_are_named(write, rows, message):
    with pytest.raises(RelgridError, match=message):
        said("a", "b", triples=write("t.csv", f"head,relation,tail,weight\n{rows}\n"))


def test_a_directed_relation_needs_a_directed_graph():
    with pytest.raises(RelgridError, match="directed graph"):
        said("a", "b", triples=networkx.Graph([("dog", "pet", {"relation": "IsA"})]))


def test_every_template_starts_from_its_own_side():
    for relation in relation_table():
        assert sentence(relation, "HEAD", "TAIL", True).startswith("HEAD ")
        assert sentence(relation, "HEAD", "TAIL", False).startswith("TAIL ")


@pytest.mark.parametrize(
    ("name", "forward", "backward"),
    [
        ("worksFor", "x works for y", "y is what x works for"),
        ("capital_of", "x is capital of y", "y is what x is capital of"),
        ("author", "x has the author y", "y is the author of x"),
    ],
)
def test_an_unknown_relation_is_worded_from_its_name(name, forward, backward):
    relation = relation_table([name])[-1]
    assert [sentence(relation, "x", "y", way) for way in (True, False)] == [forward, backward]


def test_templates_override_and_extend_and_braces_stay_text(write):
    triples = write("t.csv", "head,relation,tail\ndog,IsA,pet\ndog,Chases,pet\n")
    templates = write(
        "templates.csv",
        "name,symmetric,forward,backward\n"
        "isa,,every {head} is a {tail} {0.__class__},\nChases,yes,{head} plays with {tail},\n",
    )
    assert said("dog", "pet", triples=triples, templates=templates) == [
        "every dog is a pet {0.__class__}",
        "dog plays with pet",
    ]
    with pytest.raises(RelgridError, match=r"row 2: the backward template"):
        said(
            "a",
            "b",
            triples=triples,
            templates=write("bad.csv", "name,forward\nNew,{head} x {tail}\n"),
        )
