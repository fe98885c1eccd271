"""A user's graph says what its user meant."""

import networkx
import pytest

import relgrid
from relgrid import RelgridError
from relgrid.verbalize.relations import relation_key


@pytest.fixture
def say(write):
    def say(graph, premise, hypothesis, **settings):
        triples = write("graph.csv", graph) if isinstance(graph, str) else graph
        linker = relgrid.Linker(triples=triples, conceptnet="none", wordnet="none", **settings)
        return [link.sentence for link in linker(premise, hypothesis)]

    return say


@pytest.mark.parametrize(
    "graph",
    [
        "source,type,target,start,end\naspirin,treats,headache,2019,2021",
        "from,to,subject,predicate,object\n2019,2021,aspirin,treats,headache",
        "source,start,relation,end\nPubMed,aspirin,treats,headache",
        "Source,Target,Type,Id,Label\naspirin,headache,Directed,0,treats",
        "Source,Target,Type,Kind,Label\naspirin,headache,Directed,treats,",
    ],
)
def test_the_columns_that_belong_together_are_the_edge(say, graph):
    assert say(graph, "aspirin", "headache") == ["aspirin treats headache"]


def test_two_ranges_are_ambiguous(say):
    with pytest.raises(RelgridError, match="may be the nodes"):
        say("from,to,type,start,end\na,b,c,1,2", "a", "b")


@pytest.mark.parametrize("more", ["Id\ndog,animal,Undirected,0", "Label\ndog,animal,Directed,"])
def test_gephis_type_is_no_relation(say, more):
    assert say(f"Source,Target,Type,{more}", "dog", "animal") == ["animal is related to dog"]


def test_relations_that_differ_by_a_sign_stay_two(say, write):
    graph = "head,relation,tail\nnicotine,A+,receptor\natropine,A-,receptor"
    templates = write(
        "words.csv",
        "name,forward,backward\nA+,{head} activates {tail},{tail} by {head}\n"
        "A-,{head} blocks {tail},{tail} by {head}",
    )
    texts = "nicotine, atropine", "receptor"
    assert say(graph, *texts) == ["nicotine A+ receptor", "atropine A- receptor"]
    worded = say(graph, *texts, templates=templates)
    assert worded == ["nicotine activates receptor", "atropine blocks receptor"]
    names = ["A", "A+", "A-", "<", ">", "<=", "causes", "-causes", "!causes", "up (+)", "up (-)"]
    assert len(set(map(relation_key, names))) == len(names)
    assert len(set(map(relation_key, ["/r/IsA", "is_a", "is-a", "IS A"]))) == 1


@pytest.mark.parametrize("name", ["vitamin A deficiency", "HEPATITIS A VIRUS", "lamin A gene"])
def test_the_letter_a_is_no_article(say, name):
    graph = f"head,relation,tail\n{name},Causes,harm\neat a meal,Causes,harm"
    assert say(graph, name, "harm") == [f"{name.lower()} causes harm"]
    assert say(graph, name.replace(" A ", " "), "harm") == []
    assert say(graph, "eat the meal", "harm") == ["eat meal causes harm"]


def test_a_multigraphs_keys_are_its_relations(say, tmp_path):
    graph = networkx.MultiDiGraph([("dog", "animal", "IsA"), ("dog", "animal", "chases")])
    graph.add_edges_from([("dog", "pet"), ("dog", "bone", "e7")])
    networkx.write_graphml(graph, path := tmp_path / "graph.graphml")
    for source in (graph, path):
        assert sorted(say(source, "dog", "animal, pet, bone")) == [
            "bone is related to dog", "dog chases animal", "dog is a kind of animal",
            "dog is related to pet",
        ]  # fmt: skip
