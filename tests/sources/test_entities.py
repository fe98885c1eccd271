"""Nodes with ids and names, and names as they are written."""

import csv
import gzip
import random
import re
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import relgrid
from relgrid.building.source_counts import source_lines
from relgrid.linking.grounding import ground
from relgrid.linking.lookup import describe_name
from relgrid.text.names import Spelled
from relgrid.text.stems import base_form
from relgrid.text.tokens import tokenize
from tests.helpers.places import ROOT

FIXTURES = ROOT / "tests" / "fixtures"
ALONE = {"conceptnet": "none", "wordnet": "none"}
NODES = """id,name,synonym,description
N:1,Abnormality of the kidney,Renal anomaly,A kidney that is not as usual.
N:2,organ disorder,,
N:4,disorder,,
N:5,Mercury,,
N:6,Mercury,quicksilver,
N:7,planet,,
N:8,metal,,
N:9,oesophageal tumour,,
N:10,left-to-right shunt,,
N:11,dog house,,
N:12,a very long name that has more than eight words in it,,
N:13,IL-6,,
N:14,palmar pits,,
R:1,is studied with,,
"""
EDGES = "N:1 N:2,N:2 N:3,N:3 N:4,N:4 N:2,N:5 N:7,N:6 N:8," + ",".join(
    f"N:{n} N:2" for n in range(9, 15)
)


def said(linker, premise, hypothesis):
    return [link.sentence for link in linker(premise, hypothesis)]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("entities")
    rows = [edge.replace(" ", ",rdfs:subClassOf,") for edge in EDGES.split(",")]
    (folder / "graph.csv").write_text("\n".join([*rows, "N:7,R:1,N:8", "N:8,R:2,N:1"]))
    (folder / "names.csv").write_text(NODES)
    return {"triples": folder / "graph.csv", "nodes": folder / "names.csv", **ALONE}


@pytest.fixture(scope="module")
def linker(files):
    return relgrid.Linker(**files)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("kidney abnormalities", "Abnormality of the kidney"),
        ("renal anomalies", "Abnormality of the kidney"),
        ("abnormality of the left kidney", "Abnormality of the kidney"),
        ("kidneys were abnormal", "Abnormality of the kidney"),
        ("kidneys were not abnormal", None),
        ("esophageal tumors", "oesophageal tumour"),
        ("left to right shunts", "left-to-right shunt"),
        ("a very long name that has more than eight words in it",) * 2,
        ("IL6", "IL-6"),
        ("palmar and plantar pits", "palmar pits"),
        ("right-to-left shunt", None),
        ("house dog", None),
        ("kidney. Abnormality", None),
        ("kidney without abnormality", None),
        ("IL-60", None),
        ("N:1", None),
    ],
)
def test_how_a_name_may_be_written(linker, text, name):
    expected = [f"{name} is a kind of disorder"] if name else []
    assert said(linker, f"We saw {text} today.", "disorders") == expected


def test_a_hierarchy_runs_through_cycles_and_unnamed_nodes(linker):
    (link,) = linker("disorder", "renal anomaly")
    assert (link.relation, link.forward, link.hops) == ("IsA", False, 3)


def test_two_names_of_one_node_are_a_synonym(linker):
    assert said(linker, "renal anomalies", "abnormality of the kidney") == [
        "Abnormality of the kidney means the same as Renal anomaly"
    ]


def test_two_nodes_of_one_name_stay_two(linker):
    assert said(linker, "quicksilver", "planet") == []
    assert len(said(linker, "Mercury", "planet, metal")) == 2


def test_a_predicate_is_worded_from_its_label_and_never_as_an_id(linker):
    assert said(linker, "planet", "metal") == ["planet is studied with metal"]
    assert [link.relation for link in linker("metal", "renal anomaly")] == ["RelatedTo"]


def test_a_name_can_be_looked_up(linker):
    assert describe_name(linker._finder.graph, "renal anomalies").splitlines()[:4] == [
        "Abnormality of the kidney (N:1)",
        "  also: Renal anomaly",
        "  A kidney that is not as usual.",
        "  IsA -> organ disorder (N:2) [graph.csv]",
    ]


@pytest.mark.slow
def test_a_bundle_keeps_the_ids_and_says_what_each_source_gave(files, build, write):
    pairs = write("dev.csv", "premise,hypothesis\nquicksilver,metal\n")
    bundle = build(pairs, **files)
    (triple,) = bundle.triples.to_pylist()
    assert (triple["head"], triple["head_id"], triple["tail_id"]) == ("Mercury", "N:6", "N:8")
    table = [line.split() for line in source_lines(bundle.manifest)]
    assert table[1:] == [["graph.csv", "14", "14", "1"], ["names.csv", "14", "0", "0"]]
    warning = source_lines(build(pairs, triples=files["triples"]).manifest)[-1]
    assert re.match("Warning: graph.csv gave no link.*only ids.*--nodes", warning)


@pytest.mark.parametrize("file", ["terms.csv", "punctuation.csv"])
def test_each_name_links_as_itself_and_as_nothing_else(file):
    path = FIXTURES / "graphs" / file
    rows = list(csv.reader(path.read_text().splitlines()))[1:]
    linker = relgrid.Linker(triples=path, **ALONE)
    tails = "; ".join(dict.fromkeys(tail for *_, tail in rows))
    for name, _, tail in rows:
        links = linker(f"We spoke of {name} today.", tails)
        assert [link.tail.lower().replace("-", " ") for link in links] == [
            tail.lower().replace("-", " ")
        ], name
        assert links[0].premise_text == name.rstrip(").")
    assert linker("Who aims it at t, or a net? Na, a hepatitis, 4,2-D, the who", tails) == []


def test_a_table_of_names_is_followed_through_synonyms():
    linker = relgrid.Linker(triples=FIXTURES / "graphs" / "chain.csv", **ALONE)
    (link,) = linker("COVID19", "a viral infection")
    assert (link.sentence, link.hops) == ("COVID19 is a kind of viral infection", 2)


def test_part_of_is_followed_and_addresses_are_named(write):
    rows = ["nail part_of finger", "finger part_of hand", "hand is_a limb"]
    text = "".join(
        "<http://x.org/{}> <http://x.org/{}> <http://x.org/{}> .\n".format(*row.split())
        for row in rows
    )
    linker = relgrid.Linker(triples=write("body.nt", text), **ALONE)
    assert said(linker, "nails", "hand, limb") == ["nail is part of hand"]


@pytest.mark.slow
def test_a_label_names_its_node_only_in_its_language(write):
    graph = write(
        "a.ttl",
        "@prefix s: <http://www.w3.org/2004/02/skos/core#> .\n"
        '<1> s:prefLabel "poison"@en, "Gift"@de .\n'
        '<2> s:prefLabel "substance"@en ; s:narrower <1> .',
    )
    linker = relgrid.Linker(triples=graph, hypothesis_language="de,en", **ALONE)
    assert [link.head for link in linker("substance", "Gift", "de")] == ["poison"]
    assert [link.relation for link in linker("poison", "mit Giften", "de")] == ["Translation"]
    assert linker("substance", "gift", "en") == []


@pytest.mark.slow
def test_the_names_of_a_real_ontology_are_found(data):
    path = data / "graphs" / "hpo" / "hp.obo.gz"
    stanzas = gzip.decompress(path.read_bytes()).decode().split("[Typedef]")[0].split("[Term]")
    names = [
        (re.search(r"id: (\S+)", stanza)[1], name)
        for stanza in stanzas[1:]
        if "is_obsolete" not in stanza
        for name in re.findall(r'^(?:name: |synonym: ")([^"\n]+)', stanza, re.M)
    ]
    drawn = random.Random(0).sample(names, 2000)
    graph = relgrid.Linker(triples=path, **ALONE)._finder.graph
    found = ground(graph, [f"We saw {name} in him." for _, name in drawn])
    ids, offsets = graph.node_ids(found.mentions.term), found.offsets
    missed = [row for n, row in enumerate(drawn) if row[0] not in ids[offsets[n] : offsets[n + 1]]]
    assert len(missed) <= 4, missed
    swapped = ground(graph, ["hepatic tumours"])
    assert "HP:0002896" in graph.node_ids(swapped.mentions.term)


@given(st.lists(st.text("aB1 -+.&(é'\n", max_size=12), min_size=1, max_size=4))
def test_a_name_has_the_same_keys_alone_and_among_others(texts):
    def keys(texts):
        tokens = tokenize(texts)
        spelled = Spelled(tokens, texts)
        bounds = spelled.offsets[tokens.offsets]
        return np.stack(list(spelled.keys(bounds[:-1], bounds[1:]).values())).T.tolist()

    assert keys(texts) == [keys([text])[0] for text in texts]


@pytest.mark.parametrize(
    "pair",
    [
        "anomalies anomaly", "viruses virus", "stenoses stenosis", "naevi nevus", "toes toe",
        "vertebrae vertebra", "anaemia anemia", "diarrhoea diarrhea", "fibres fiber",
        "generalised generalized", "teeth tooth", "rashes rash", "diseases disease",
        "colours color",
    ],
)  # fmt: skip
def test_plurals_and_british_spellings_share_a_form(pair):
    assert len(set(map(base_form, pair.split()))) == 1


def test_a_graph_that_release_0_2_copied_into_a_bundle_still_links(tmp_path):
    shutil.unpack_archive(FIXTURES / "graph-0.2.0.tar.xz", tmp_path, filter="data")
    bundle = relgrid.open(tmp_path / "bundle")
    linker = relgrid.Linker.from_bundle(tmp_path / "bundle", cache=tmp_path / "empty")
    for example in bundle["dev"]:
        assert example.links and linker(example.premise, example.hypothesis) == list(example.links)
    assert source_lines(bundle.manifest) == []
