import json
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relgrid import RelgridError
from relgrid.graph.store import is_graph
from relgrid.research.probing.files import read_files
from relgrid.research.probing.knowledge import probes_of
from relgrid.research.probing.mining import mined_prompts, with_placeholders
from relgrid.research.probing.negatives import corrupted
from relgrid.research.probing.prompts import OWN_SENTENCE, as_prompt, fill, read_prompts
from relgrid.research.probing.settings import ProbeSettings
from relgrid.research.probing.sources import read_knowledge

WORD = st.text(string.ascii_lowercase, min_size=1, max_size=3)
PAIRS = st.lists(st.tuples(WORD, WORD), min_size=1)


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Capitals\n\nSubject;Predicate;Object\nOslo;in;Norway\nNew_York;ｉｎ;USA\n"),
        ("in.tsv", "head\ttail\n/c/en/Oslo/n\tNorway\nNew York\tUSA\nNew York\tUSA\n"),
        ("a.txt", "// A title\n: in\nOslo Norway New_York USA\n\nNew_York USA Oslo Norway\n"),
        ("in.txt", "Oslo   Norway/\r\nNew York\tUSA\r\n"),
        ("in.tsv", 'My capitals\n"Oslo"\t"Norway"\n"New York"\t"USA"\n'),
        ("a.csv", "in,Oslo,Norway,\n,,\nin,New_York,USA\n"),
    ],
    ids=["triples", "pairs", "google", "bats", "saved-bats", "diffvec"],
)
def test_each_layout_gives_the_same_facts(write, name, text):
    (known,) = read_files(write(name, text))
    assert (known.name, known.pairs) == ("in", [("Oslo", "Norway"), ("New York", "USA")])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "dog,IsA,animal\ndog,HasA,tail\n", "Give the file a header"),
        ("a.csv", "head,relation,tail\ndog,IsA,\n", "row 2: the tail is empty"),
        ("a.txt", ": in\nOslo Norway Rome\n", "row 2: an analogy has four words"),
        ("a.txt", "Oslo Norway\nRome\n", "row 2: it has one word"),
        ("a.csv", "in,Oslo,Norway\nin,Rome,Italy\nin,Bern\n", "row 3: it is not a relation"),
        ("a.csv", "head,tail\n", "has no facts"),
    ],
    ids=range(6),
)
def test_a_bad_file_gets_a_message(write, name, text, message):
    with pytest.raises(RelgridError, match=message):
        read_files(write(name, text))


def test_the_public_sets_of_word_pairs(data):
    google, bats, diffvec = (
        {known.name: known for known in read_files(data / "probing" / name)}
        for name in ("questions-words.txt", "BATS_3.0", "diffvec.csv")
    )
    assert (len(google), len(bats), len(diffvec)) == (14, 40, 36)
    assert len(google["capital-world"].pairs) == 116
    assert {"snake", "reptile"} < bats["L01 [hypernyms - animals]"].truths["anaconda"]
    assert len(diffvec["verb_past"].pairs) == 100


def test_lamas_templates_and_sentences(write):
    write(
        "lama/relations.jsonl",
        lines({"relation": "P1", "template": "[X] in [Y] .", "label": "home"}),
    )
    evidence = {"sub_surface": "Ada", "masked_sentence": "Ada lived in [MASK]."}
    fact = {"sub_label": "Ada Byron", "obj_label": "London", "predicate_id": "P1"}
    path = write("lama/TREx/P1.jsonl", lines(fact | {"evidences": [evidence]}))
    own = {
        "sub": "dog",
        "pred": "IsA",
        "obj_label": "pet",
        "masked_sentences": ["A dog is a [MASK]."],
    }
    write("lama/ConceptNet/test.jsonl", lines(own))
    (is_a, _), (home, relation) = read_knowledge(ProbeSettings(source=path.parents[1]))
    assert (is_a.prompt, is_a.pairs) == (OWN_SENTENCE, [("A dog is a [MASK].", "pet")])
    assert (home.prompt, relation.backward) == ("[X] in [Y] .", "{tail} is the home of {head}")
    assert home.evidence == {("Ada Byron", "London"): ["[X] lived in [Y]."]}


def test_a_graph_and_its_bundle(build, write):
    bundle = build(
        write("a.csv", "premise,hypothesis\nA dog.,A cat is an animal.\n"), with_graph=True
    )
    graph = next(bundle.store.version.home.rglob("graph"))
    assert is_graph(graph)
    of_bundle, of_graph = (
        {known.name: known for known, _ in read_knowledge(ProbeSettings(source=source))}
        for source in (bundle.store.version.home, graph)
    )
    assert of_bundle["IsA"].pairs == [("dog", "animal")]
    assert set(of_graph["IsA"].pairs) == {
        ("dog", "animal"), ("cat", "animal"), ("ice cream", "frozen dessert"),
    }  # fmt: skip
    assert of_graph["Antonym"].truths == {"dog": {"cat"}, "cat": {"dog"}}


@pytest.mark.slow
def test_wordnets_further_ancestors_are_true_but_not_asked(build, write):
    pairs = write("a.csv", "premise,hypothesis\nA dog.,An animal.\n")
    bundle = build(pairs, wordnet="builtin", with_graph=True)
    graph = next(bundle.store.version.home.rglob("graph"))
    knowledge = read_knowledge(ProbeSettings(source=graph, max_facts=200))
    known = next(known for known, _ in knowledge if known.name == "IsA")
    assert len(known.pairs) == 200 and known.total > 100_000
    assert all(tail in known.truths[head] for head, tail in known.pairs)
    assert sum(map(len, known.truths.values())) > 5 * len(known.truths)


def test_prompts_come_in_every_form(write):
    assert as_prompt(" {head}  is in [mask]") == "[X] is in [Y] ."
    assert fill("[Y] of [X] .", "[Y] {tail}", "b") == "b of [Y] {tail} ."
    folder = write("p/P1.jsonl", lines({"template": "[X] a [Y] .", "weight": 1})).parent
    write("p/P2.txt", "\n[Y] b [X]!\n")
    assert read_prompts(folder, "P1") == ["[X] a [Y] ."]
    assert read_prompts(folder / "P2.txt", "P1") == []
    assert read_prompts(folder / "P2.txt", "IsA") == ["[Y] b [X]!"]
    table = write("p.csv", "relation,prompt\nis_a,[X] c [Y]\nHasA,[X] d [Y]\n")
    assert read_prompts(table, "IsA") == ["[X] c [Y] ."]
    with pytest.raises(RelgridError, match=r"row 2: the prompt .* needs"):
        read_prompts(write("bad.txt", "[X] a [Y]\n[X] alone\n"), "IsA")


def test_mining_keeps_what_several_heads_share():
    known = probes_of("in", [("New York", "USA"), ("Oslo", "Norway"), ("Rome", "Italy")])
    sentences = [
        "Big new york lies in USA, they say.", "OSLO lies in Norway.", "Rome (753 BC) in Italy",
        "Norway's own Oslo", "Italy's own Rome", "USA's own New York", "Oslo is not in Italy",
    ]  # fmt: skip
    evidence = {}
    for pair, sentence in with_placeholders(sentences, known.pairs):
        evidence.setdefault(pair, []).append(sentence)
    assert evidence["New York", "USA"][0] == "Big [X] lies in [Y], they say."
    assert mined_prompts(known, evidence, 5) == ["[Y]'s own [X] .", "[X] lies in [Y] ."]


@given(PAIRS, PAIRS, st.floats(0.01, 0.99), st.integers(0, 9))
def test_parts_share_no_head_and_no_corrupted_pair_is_true(
    pairs, other_relation_pairs, share, seed
):
    known = probes_of("r", pairs)
    learning, held = known.divide(share, seed)
    turned = {pair[::-1] for pair in learning.pairs}
    assert set(held.pairs) == set(pairs) - set(learning.pairs) - turned
    assert learning.pairs and not dict(learning.pairs).keys() & dict(held.pairs).keys()
    assert not set(corrupted(learning, other_relation_pairs, seed)) & set(pairs)
