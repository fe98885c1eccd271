import json
import tarfile

import pandas as pd
import pytest
import torch
from transformers import pipeline

import relgrid
from relgrid import RelgridError
from relgrid.encoding.models import find_model
from relgrid.probing.cloze import Cloze
from relgrid.probing.knowledge import known_of
from relgrid.probing.ranking import Quiz
from relgrid.training.settings import MachineSettings

CASED, SMALL = "google-bert/bert-base-cased", "distilbert/distilbert-base-uncased"
TINY = "google/bert_uncased_L-2_H-128_A-2"
CAPITALS = (
    "France Paris Italy Rome Spain Madrid Germany Berlin Austria Vienna Greece Athens "
    "Poland Warsaw Portugal Lisbon Ireland Dublin Norway Oslo Sweden Stockholm Finland Helsinki "
    "Hungary Budapest Egypt Cairo Cuba Havana Peru Lima Iran Tehran Iraq Baghdad Kenya Nairobi "
    "Russia Moscow"
)
PAIRS = list(zip(CAPITALS.split()[::2], CAPITALS.split()[1::2], strict=True))
GOOD, BAD = "The capital of [X] is [Y] .", "[X] likes to eat [Y] ."


def table(pairs, relation="capital"):
    return "head,relation,tail\n" + "".join(f"{a},{relation},{b}\n" for a, b in pairs)


def test_bert_gives_lamas_published_figures(data, command, tmp_path):
    with tarfile.open(data / "probing" / "lama.tar.xz") as archive:
        wanted = [member for member in archive if "place_of" in member.name]
        archive.extractall(tmp_path, wanted, filter="data")
    found = json.loads(command("probe", tmp_path, "--json"))
    birth, death = (found["relations"][f"place_of_{event}"] for event in ("birth", "death"))
    assert [round(100 * of["precision_at_1"], 1) for of in (birth, death)] == [14.9, 13.1]
    assert [round(100 * of["baseline"]["precision_at_1"], 1) for of in (birth, death)] == [4.6, 6.8]
    assert found["model"] == CASED and birth["facts"] == 2937


@pytest.mark.parametrize("name", [CASED, SMALL, "FacebookAI/roberta-base"])
def test_ranks_are_those_of_the_fill_mask_pipeline(name):
    cloze = Cloze(find_model(name), MachineSettings(precision="float32"))
    stock = pipeline("fill-mask", name, top_k=500)
    for prompt in ("I flew from [X] to [Y] .", "[Y] is a city in [X] ."):
        quiz = Quiz(cloze, known_of("r", PAIRS[:4]), cloze.is_spaced(prompt))
        expected = [
            1
            + [a["token_str"].strip().lower() for a in stock(cloze.question(prompt, head))].index(
                tail.lower()
            )
            for head, tail in quiz.pairs
        ]
        assert expected and quiz.ranks({prompt: 1}).tolist() == expected


def test_other_true_objects_do_not_count_and_long_ones_are_reported(write, command):
    pairs = [
        ("France", "Paris"),
        ("France", "Lyon"),
        ("Argentina", "Buenos Aires"),
        ("Mu", "\U0001f600"),
    ]
    path = write("a.csv", table(pairs))
    stock = pipeline("fill-mask", SMALL, top_k=50)("The capital of France is [MASK] .")
    answers = [answer["token_str"] for answer in stock]
    ranks = [
        1 + [a for a in answers if a != other].index(own)
        for own, other in (("paris", "lyon"), ("lyon", "paris"))
    ]
    found = relgrid.probe(path, model=SMALL, template=GOOD, precision="float32", score_long=True)
    assert found["mrr"] == pytest.approx((1 / ranks[0] + 1 / ranks[1]) / 2)
    assert (found["facts"], found["several_tokens"]) == (2, 2)
    assert found["baseline"]["precision_at_1"] == 1
    assert (found["long_objects"]["facts"], found["long_objects"]["precision_at_1"]) == (1, 1)
    assert "2 more facts have an object that is not one token" in command(
        "probe", path, "--model", TINY
    )


def test_terms_stay_text(write):
    path = write("a.csv", table([("[MASK] {tail} [Y]", "Paris"), ("[SEP]", "[MASK]")]))
    found = relgrid.probe(path, model=TINY)
    assert (found["facts"], found["several_tokens"]) == (1, 1)
    with pytest.raises(RelgridError, match="longer than the model's 512 tokens"):
        relgrid.probe(write("b.csv", table([("word " * 600, "Paris")])), model=TINY)


def test_the_winning_prompt_words_a_build(write, build, command, tmp_path):
    path, out = write("a.csv", table(PAIRS)), tmp_path / "won.csv"
    text = write("t.txt", " ".join(f"Yes, {b} is the capital of {a}." for a, b in PAIRS))
    flags = ["--template", BAD, "--template", GOOD, "--mine", text, "--top-prompts", 2]
    found = json.loads(command("probe", path, "--model", CASED, *flags, "--out", out, "--json"))
    assert (found["facts"], found["for_choosing"]) == (10, 10)
    methods = found["relations"]["capital"]["methods"]
    assert methods["manual"]["precision_at_1"] == 0
    assert min(methods[name]["precision_at_1"] for name in ("best", "average", "weighted")) >= 0.8
    assert methods["weighted"]["weights"].get(BAD, 0) < 0.2
    pairs = write("p.csv", "premise,hypothesis\nPeru,Lima\nLima,Peru\n")
    bundle = build(pairs, triples=[path], templates=out)
    assert [example.links[0].sentence for example in bundle["p"]] == [
        "The capital of peru is lima", "lima is the capital of peru",
    ]  # fmt: skip
    with pytest.raises(RelgridError, match="did not write it"):
        relgrid.probe(path, out=path)


def test_held_out_facts_do_not_choose_prompts(write):
    learning, held = known_of("r", PAIRS).divide(0.5, 0)
    sentences = [f"{a} seen with {b}." for a, b in learning.pairs]
    sentences += [f"{a} secretly has {b}." for a, b in held.pairs]
    found = relgrid.probe(
        write("a.csv", table(PAIRS)), model=TINY, mine=write("t.txt", " ".join(sentences))
    )
    prompts = found["relations"]["capital"]["prompts"]
    assert set(prompts) == {"[X] has the capital [Y] .", "[X] seen with [Y] ."}


def test_paraphrases_come_through_translation(write):
    found = relgrid.probe(
        write("a.csv", table(PAIRS)), model=TINY, template="The nation of [X] is ruled from [Y] .",
        paraphrase="de", translator="google/flan-t5-small",
    )  # fmt: skip
    assert len(found["relations"]["capital"]["prompts"]) > 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "all-MiniLM-L6-v2"}, "answers would be random"),
        ({"model": "google/flan-t5-small"}, "no mask token"),
        ({"template": "[X] alone"}, "once each"),
        ({"relations": "P0"}, "Choose from: P19"),
        ({"template": None}, "no prompt for P19"),
        ({"mine": "evidence"}, "without sentences"),
    ],
    ids=range(6),
)
def test_mistakes_get_a_message(write, settings, message):
    with pytest.raises(RelgridError, match=message):
        relgrid.probe(write("a.csv", table(PAIRS, "P19")), **{"template": GOOD} | settings)


def test_an_overflow_is_asked_again_in_full_precision():
    cloze = Cloze(find_model(TINY), MachineSettings())
    texts = [cloze.question(GOOD, "France")]
    cloze.network = lambda ids, only: cloze.exact(ids, only) * torch.inf
    assert (cloze.states(texts) == cloze.states(texts, exact=True)).all()


def test_induced_pairs_reach_a_bundle_marked_as_such(data, write, build, command, tmp_path):
    candidates = write("c.csv", "head,tail\nkick,kicked\nkicked,kick\n=1+1,walked\njump,\n")
    out = tmp_path / "new.csv"
    flags = ["--relations", "verb_past", "--model", TINY, "--backbone-rate", 5e-4, "--epochs", 4]
    flags += ["--template", "[X] and [Y]", "--candidates", candidates, "--out", out, "--json"]
    found = json.loads(
        command("induce", data / "probing" / "diffvec.csv", *flags, "--min-confidence", 0.3)
    )
    report = found["relations"]["verb_past"]
    assert (report["training_pairs"], report["true_pairs"], report["candidates"]) == (75, 25, 4)
    accept_all = 2 * 25 / (2 * 25 + report["corrupted_pairs"])
    assert min(found["f1"], found["baseline"]["f1"]) > accept_all + 0.1
    rows = pd.read_csv(out).set_index("head")
    assert "kicked" not in rows.index and "=1+1" not in rows.index
    assert rows.source["kick"] == "induced" and 0.3 <= rows.weight["kick"] <= 1
    bundle = build(write("p.csv", "premise,hypothesis\nkick,kicked\n"), triples=[out])
    (link,) = (link for link in bundle["p"][0].links if link.relation == "verb_past")
    assert link.sources == ["new.csv (induced)"]
    assert link.weight == pytest.approx(rows.weight["kick"])
