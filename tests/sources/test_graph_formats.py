"""Graphs are read as they are published."""

import gzip
import json

import pyarrow.parquet as pq
import pytest

import relgrid
from relgrid import RelgridError
from relgrid.graph.own_graphs import read_own_graphs
from relgrid.runtime.cache import Cache
from relgrid.sources import files, graph_writer, tidy_tables
from relgrid.sources.graph_writer import DESCRIPTION
from relgrid.sources.triples import pull_nodes, pull_triples
from tests.helpers.places import ROOT

CASES = ROOT / "tests" / "fixtures" / "graphs"
OBO = r"""format-version: 1.2
data-version: 2025-01
import: other.obo

[Term]
id: X:1
name: finger ! a comment
def: "A \"digit\"." [url:http://not escaped]
synonym: "digit" EXACT []
is_a: X:2 {source="x"} ! body part
relationship: BFO:0000050 X:3
relationship: seen_in X:3

[Term]
id: X:2
name: body part

[Term]
id: X:3
name: hand

[Term]
id: X:4
name: paw
is_a: X:2
is_obsolete: true

[Typedef]
id: seen_in
is_metadata_tag: true
"""
TURTLE = """@prefix : <http://purl.obolibrary.org/obo/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:o a owl:Ontology ; owl:imports <other.owl> .
:seen_in a owl:AnnotationProperty .
:X_1 a owl:Class ; rdfs:label "finger"@en-GB, "Finger"@de ; :seen_in :X_3 ; rdfs:seeAlso :X_3 ;
  <http://www.geneontology.org/formats/oboInOwl#hasExactSynonym> "digit" ;
  owl:equivalentClass [ owl:intersectionOf
    (:X_2 [ owl:onProperty :BFO_0000050 ; owl:someValuesFrom :X_3 ]) ] ;
  rdfs:subClassOf [ owl:onProperty :touches ; owl:allValuesFrom :X_3 ], owl:Thing,
    [ owl:unionOf (:X_2 :X_3) ] .
:X_2 rdfs:label "body part" . :X_3 rdfs:label "hand" .
:X_4 rdfs:label "paw" ; rdfs:subClassOf :X_2 ; owl:deprecated true .
"""
OWL_XML = """<?xml version="1.0"?>
<Ontology xmlns="http://www.w3.org/2002/07/owl#" xml:base="http://purl.obolibrary.org/obo/">
<Prefix name="s" IRI="http://www.w3.org/2004/02/skos/core#"/>
<Declaration><Class IRI="X_1"/></Declaration>
<EquivalentClasses><Class IRI="X_1"/><ObjectIntersectionOf><Class IRI="X_2"/><ObjectSomeValuesFrom>
<ObjectProperty IRI="BFO_0000050"/><Class IRI="X_3"/></ObjectSomeValuesFrom></ObjectIntersectionOf>
</EquivalentClasses>{}</Ontology>""".format(
    "".join(
        f'<AnnotationAssertion><AnnotationProperty abbreviatedIRI="{kind}"/><IRI>X_{number}</IRI>'
        f'<Literal xml:lang="en">{name}</Literal></AnnotationAssertion>'
        for number, kind, name in [
            (1, "rdfs:label", "finger"), (1, "s:altLabel", "digit"),
            (2, "rdfs:label", "body part"), (3, "rdfs:label", "hand"),
        ]
    )
)  # fmt: skip
NODES = [
    {"id": "X:1", "name": "finger", "synonym": ["digit"]},
    {"id": "X:2", "name": "body part"},
    {"id": "X:3", "name": "hand"},
]
KGX = {
    "nodes": NODES,
    "edges": [
        {"subject": "X:1", "predicate": "biolink:subclass_of", "object": "X:2"},
        {"subject": "X:1", "predicate": "biolink:part_of", "object": "X:3"},
        {"subject": "X:3", "predicate": "biolink:part_of", "object": "X:1", "negated": True},
    ],
}
KGTK = """node1\tlabel\tnode2
X:1\tlabel\t'finger'@en|'Finger'@de
X:1\talias\t"digit"
X:1\tP279\tX:2
X:1\tP361\tX:3
X:1\tlength\t7.5
X:2\tlabel\t'body part'@en
X:3\tlabel\t'hand'@en
"""


@pytest.fixture
def read(cache):
    """Return a graph's edges and English names."""

    def read(path, *nodes):
        sources = [pull_triples(str(path), Cache(cache))]
        sources += [pull_nodes(str(file), Cache(cache)) for file in nodes]
        own = read_own_graphs(dict(enumerate(sources)), [], [])
        keys, texts, edges = own.keys.to_pylist(), own.texts.to_pylist(), own.edges[0]
        names = own.labels.where((own.labels.kind < DESCRIPTION) & (own.labels.language >= 0))
        names = names.where(own.is_used[names.key])
        rows = zip(edges.head, edges.relation, edges.tail, strict=True)
        return (
            {(keys[head], own.relations[relation], keys[tail]) for head, relation, tail in rows},
            {(keys[key], texts[row]) for key, row in zip(names.key, names.row, strict=True)},
        )

    return read


HAND = (
    {("X:1", "IsA", "X:2"), ("X:1", "PartOf", "X:3")},
    {("X:1", "finger"), ("X:1", "digit"), ("X:2", "body part"), ("X:3", "hand")},
)
FILES = {"a.obo": OBO, "a.ttl": TURTLE, "a.owl": TURTLE, "a.json": json.dumps(KGX), "a.tsv": KGTK}
FILES["b.owl"] = OWL_XML
FILES["a.csv"] = KGTK.replace("\t", ",").replace("node", "Node")


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_its_knowledge_and_nothing_else(read, write, name):
    assert read(write(name, FILES[name])) == HAND
    windows = "\ufeff" + FILES[name].replace("\n", "\r\n")
    assert read(write(f"{name}.gz", gzip.compress(windows.encode()))) == HAND


@pytest.mark.parametrize(
    "nodes",
    [
        "id\tname\tsynonym\nX:1\tfinger\tdigit|\nX:2\tbody part\t\nX:3\thand\t\n",
        "X:1\tfinger\tdigit\nX:2\tbody part\nX:3\thand\n",
    ],
)
def test_a_file_of_nodes_names_the_ids(read, write, nodes):
    edges = write("edges.txt", "X:1\tP279\tX:2\nX:1\tP361\tX:3\n")
    assert read(edges, write("names.tsv", nodes)) == HAND


def test_three_formats_of_one_ontology_agree(read, data):
    folder = data / "graphs" / "disease-ontology"
    obo, owl, graphs = (read(folder / f"infectious-slim.{e}.gz") for e in ("obo", "owl", "json"))
    assert obo == owl == graphs
    assert len(obo[0]) == 498 and ("DOID:0050012", "Chikungunya fever") in obo[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "premise", "hypothesis", "sentence"),
    [
        ("kgx/graph_edges.tsv", "SHH (human)", "OLIG2", "SHH (human) interacts with OLIG2"),
        ("kgtk/wikidata_sample.tsv.gz", "video", "gif", "video means the same as gif"),
        ("umls/train.txt.gz", "algae", "entity", "alga is a kind of entity"),
        ("yso/yso-archaeology.ttl", "Palaeolithic period", "prehistory",
         "Paleolithic period is a kind of prehistory"),
    ],
)  # fmt: skip
def test_published_graphs_link(data, file, premise, hypothesis, sentence):
    linker = relgrid.Linker(triples=data / "graphs" / file, conceptnet="none", wordnet="none")
    assert sentence in [link.sentence for link in linker(premise, hypothesis)]


def test_small_tables(read, write):
    assert read(write("a.tsv", '"dog"\t"IsA"\t"pet"\t\n\t\t\n'))[0] == {("dog", "IsA", "pet")}
    assert read(CASES / "headerless.tsv")[0] == {("dog", "IsA", "animal"), ("cat", "IsA", "pet")}
    assert read(CASES / "kgtk.tsv") == ({("Q1", "IsA", "Q2")}, {("Q1", "dog"), ("Q2", "animal")})


@pytest.mark.parametrize(
    ("pull", "text"),
    [
        (pull_triples, "tail,relation,head,weight\r\nb , r,a,2\r\n\r\nNA,r,é,0.5\r\n"),
        (pull_triples, "a\tr\tb\nc\tr\td\n"),
        (pull_triples, 'head,relation,tail\na,r,b\n"c",r,d\n'),
        (pull_triples, "head,relation,tail\na,r,b\nhead,relation,tail\nc,r,d\n"),
        (pull_triples, "head,relation,tail,weight\n/c/en/a/n,/r/IsA,b,\n"),
        (pull_triples, "source,target,type\na,b,Directed\n"),
        (pull_nodes, "id,name,synonym,description\n1,a,b| c|,d\n2,,,\n"),
    ],
)
def test_columns_and_rows_are_read_alike(write, tmp_path, monkeypatch, pull, text):
    def rows(cache):
        folder = pull(str(write("table.csv", text)), Cache(tmp_path / cache)).tables
        tables = map(pq.read_table, sorted(folder.glob("*.parquet")))
        return [sorted(map(str, table.to_pylist())) for table in tables]

    by_row = rows("rows")
    monkeypatch.setattr(tidy_tables, "MIN_BYTES", 0)
    assert rows("columns") == by_row and any(by_row)


XML = '<?xml version="1.0"?><!DOCTYPE r [{}]><r/>'
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.obo", "[Term]\nid: X:1\nsynonym: digit\n", "row 3: synonym needs its text"),
        ("a.obo", "[Term]\nname: x\n", "row 1: the stanza has no id"),
        ("a.obo", "<html>\n", "row 1: this is not OBO"),
        ("a.ttl", "<a> <b> .", "not valid Turtle.*line 1"),
        ("a.json", '{"graphs": [{"nodes": [{"lbl": "x"}]}]}', "has no 'id'"),
        ("a.json", '{"graphs": [{"nodes": [', "not valid JSON"),
        ("a.owl", XML.format('<!ENTITY e SYSTEM "other.xml">'), "names another file"),
        ("a.owl", XML.format(LAUGHS), "is over 10,000 characters"),
        ("a.owl", "Prefix(:=<x>)\nOntology()", "Save it as RDF/XML"),
        ("a.tsv", "a\tb\tc\nd\te\n", "row 2: it has 2 fields"),
        ("a.csv", "premise,hypothesis,label\na,b,c\n", "no column 'head'"),
        ("a.pdf", "%PDF", "no known format"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, write, name, text, message):
    with pytest.raises(RelgridError, match=message):
        read(write(name, text))


@pytest.mark.parametrize(("module", "limit"), [(files, "MAX_BYTES"), (graph_writer, "MAX_ROWS")])
def test_a_graph_past_a_limit_is_refused(read, write, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(RelgridError, match="limit"):
        read(write("big.tsv", "a\tb\tc\nd\tb\te\n"))
