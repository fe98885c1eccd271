import json
import shutil

import numpy as np
import pandas
import pytest

import relgrid
from relgrid.settings.links import CONTEXT_FREE
from tests.helpers.alignments import chunks_joined, precision_and_recall, read_alignments
from tests.helpers.places import FIXTURES


def joined(links):
    return {(link.premise_text, link.hypothesis_text) for link in links}


def test_a_word_that_has_its_equal_is_not_linked(wordnet):
    pair = "A man and a dog sit on the grass.", "A man and a cat sit on the grass."
    assert joined(wordnet(*pair)) == {("dog", "cat")}
    reasons = {verdict.link[:2]: verdict.reason for verdict in wordnet.explain(*pair)}
    assert "has its equal" in reasons["man", "cat"]


def test_a_score_of_0_brings_back_every_candidate(wordnet):
    pair = "Two men and a dog stand in a field.", "Three men and a cat sit in a meadow."
    everything = relgrid.Linker(conceptnet="none", min_score=0)(*pair)
    graphs = relgrid.Linker(conceptnet="none", **CONTEXT_FREE)(*pair)
    assert {link.triple_id for link in graphs} < {link.triple_id for link in everything}
    assert wordnet(*pair) == [link for link in everything if link.score >= 0.3]


def test_the_only_difference_is_linked_even_if_the_word_recurs(wordnet):
    assert joined(wordnet("A man helps a woman.", "A man helps a man.")) == {("woman", "man")}


def test_a_short_hypothesis_keeps_the_kind_that_it_names(wordnet):
    premise = "The children are playing with their puppy in the garden."
    assert joined(wordnet(premise, "There is a dog outside.")) == {("puppy", "dog")}


def test_a_part_of_a_name_is_not_the_thing(wordnet):
    assert ("Mars", "planet") in joined(wordnet("We saw Mars tonight.", "I looked at a planet."))
    assert ("Mars", "planet") not in joined(wordnet("We saw Bruno Mars.", "I looked at a planet."))


def test_an_own_edge_survives(write):
    graph = write("mine.csv", "head,relation,tail\naspirin,treats,headache\n")
    text = "She took aspirin for a headache."
    assert len(relgrid.Linker(conceptnet="none", triples=graph)(text, text)) == 2


def test_other_spellings_are_linked_but_not_names(wordnet):
    links = wordnet("It was connetced after an airstrike.", "It was connected after air strikes.")
    assert joined(link for link in links if link.relation == "SpellingOf") == {
        ("connetced", "connected"),
        ("airstrike", "air strikes"),
    }
    assert wordnet("Ask Bakker.", "Ask the banker.") == []


def test_one_text_is_linked_within_itself():
    linker = relgrid.Linker(conceptnet="none", single_text=True)
    assert joined(linker("A dog is an animal.")) == {("dog", "animal")}


@pytest.mark.slow
@pytest.mark.parametrize("hypothesis", ["Rex died young.", "Rex was born before he died."])
def test_born_stays_the_opposite_of_died_in_a_table(both, hypothesis):
    table = {"title": "Rex", "Born": "1950", "Died": "1990", "Breed": "Collie"}
    assert ("born", "died") in joined(both(table, hypothesis))


@pytest.mark.slow
def test_links_agree_with_alignments_that_the_fit_never_saw(both):
    pairs = read_alignments(held_out=True)
    linked = both._finder.link([p.premise for p in pairs], [p.hypothesis for p in pairs])
    chunks = chunks_joined(pairs, linked)
    precision, recall = precision_and_recall(pairs, linked.links.pair, chunks)
    assert precision >= 0.75 and recall >= 0.65
    assert np.mean(linked.links.score) == pytest.approx(precision, abs=0.05)


@pytest.mark.slow
def test_rows_are_chosen_by_the_graph_alone(data, wordnet):
    pairs = pandas.read_csv(data / "infotabs" / "maindata" / "infotabs_dev.tsv", sep="\t")[::40]
    linkers = [relgrid.Linker(conceptnet="none", top_rows=3, **s) for s in ({}, CONTEXT_FREE)]
    for name, hypothesis in zip(pairs.table_id, pairs.hypothesis, strict=True):
        table = json.loads((data / "infotabs" / "tables" / "json" / f"{name}.json").read_text())
        assert linkers[0].premise(table, hypothesis) == linkers[1].premise(table, hypothesis)


def test_a_bundle_of_the_first_linker_is_linked_again_as_it_was(build, pets, tmp_path):
    """The fixture has no graph, so its manifest is pointed at one from the same triples."""
    fresh = build(pandas.DataFrame([{"premise": "dog", "hypothesis": "cat"}])).manifest
    old = shutil.copytree(FIXTURES / "run-format-1" / "bundle", tmp_path / "old")
    manifest = json.loads((old / "manifest.json").read_text())
    assert manifest["linker"]["version"] == 1
    manifest["relations"] += fresh["relations"][len(manifest["relations"]) :]
    (old / "manifest.json").write_text(json.dumps(manifest | {"graph": fresh["graph"]}))
    linker = relgrid.Linker.from_bundle(old)
    examples = [example for split in relgrid.open(old).values() for example in split]
    assert any(example.links for example in examples)
    for example in examples:
        again = linker(example.premise, example.hypothesis)
        assert [link[:16] for link in again] == [link[:16] for link in example.links]
    assert linker("5 km", "6 km") == []


def test_explain_says_why_and_what_was_dropped(command):
    pair = "A man and a dog sit.", "A man and a cat sit.", "--conceptnet", "none"
    assert "differ in just these words" in (short := command("explain", *pair))
    assert "has its equal" not in short and "has its equal" in command(
        "explain", *pair, "--dropped"
    )
    verdicts = json.loads(command("explain", *pair, "--dropped", "--json"))
    assert {verdict["kept"] for verdict in verdicts} == {True, False}
    assert "senses in WordNet" in command("explain", "dog", "--conceptnet", "none")


def test_the_report_says_why_and_what_was_dropped(command, tmp_path):
    rows = pandas.DataFrame(
        [{"premise": "A man and a dog sit.", "hypothesis": "A man and a cat sit."}]
    )
    relgrid.build(rows, tmp_path / "out", conceptnet="none", encoder="none")
    page = tmp_path / "report.html"
    command("report", tmp_path / "out", "--out", page)
    assert "just these words" in page.read_text() and "has its equal" not in page.read_text()
    command("report", tmp_path / "out", "--out", page, "--dropped")
    assert "has its equal" in page.read_text()
