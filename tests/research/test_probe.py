import json
import tarfile

import pandas as pd
import pytest
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer, pipeline

import relgrid
from relgrid import RelgridError
from relgrid.research.probing.cloze import Cloze
from relgrid.research.probing.files import read_files
from relgrid.research.probing.knowledge import probes_of
from relgrid.research.probing.ranking import ProbeRanker
from relgrid.runtime.hub import find_model
from relgrid.runtime.outputs import write_csv
from relgrid.settings.machine import MachineSettings

pytestmark = pytest.mark.slow

CASED, SMALL = "google-bert/bert-base-cased", "distilbert/distilbert-base-uncased"
CAPITALS = (
    "France Paris Italy Rome Spain Madrid Germany Berlin Austria Vienna Greece Athens "
    "Poland Warsaw Portugal Lisbon Ireland Dublin Norway Oslo Sweden Stockholm Finland Helsinki "
    "Hungary Budapest Egypt Cairo Cuba Havana Peru Lima Iran Tehran Iraq Baghdad Kenya Nairobi "
    "Russia Moscow"
)
PAIRS = list(zip(CAPITALS.split()[::2], CAPITALS.split()[1::2], strict=True))
GOOD, BAD = "The capital of [X] is [Y] .", "[X] likes to eat [Y] ."


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A real model's first layer, where only speed matters."""
    folder = tmp_path_factory.mktemp("masked")
    AutoModelForMaskedLM.from_pretrained(SMALL, n_layers=1).save_pretrained(folder)
    AutoTokenizer.from_pretrained(SMALL).save_pretrained(folder)
    return str(folder)


def table(pairs, relation="capital"):
    return "head,relation,tail\n" + "".join(f"{a},{relation},{b}\n" for a, b in pairs)


def test_bert_gives_lamas_published_figures(data, command, tmp_path):
    with tarfile.open(data / "probing" / "lama.tar.xz") as archive:
        wanted = [member for member in archive if "place_of_death" in member.name]
        archive.extractall(tmp_path, wanted, filter="data")
    found = json.loads(command("probe", tmp_path, "--json"))
    death = found["relations"]["place_of_death"]
    assert [round(100 * of["precision_at_1"], 1) for of in (death, death["baseline"])] == [
        13.1,
        6.8,
    ]
    assert found["model"] == CASED and death["facts"] == 765


@pytest.mark.parametrize("name", [CASED, SMALL, "FacebookAI/roberta-base"])
def test_ranks_are_those_of_the_fill_mask_pipeline(name):
    cloze = Cloze(find_model(name), MachineSettings(precision="float32"))
    stock = pipeline("fill-mask", name, top_k=500)
    for prompt in ("I flew from [X] to [Y] .", "[Y] is a city in [X] ."):
        ranker = ProbeRanker(cloze, probes_of("r", PAIRS[:4]), cloze.is_spaced(prompt))
        expected = [
            1
            + [a["token_str"].strip().lower() for a in stock(cloze.question(prompt, head))].index(
                tail.lower()
            )
            for head, tail in ranker.pairs
        ]
        assert expected and ranker.ranks({prompt: 1}).tolist() == expected


def test_other_true_objects_do_not_count_and_long_ones_are_reported(tiny, write, command):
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
        "probe", path, "--model", tiny
    )


def test_terms_stay_text(tiny, write):
    path = write("a.csv", table([("[MASK] {tail} [Y]", "Paris"), ("[SEP]", "[MASK]")]))
    found = relgrid.probe(path, model=tiny)
    assert (found["facts"], found["several_tokens"]) == (1, 1)
    with pytest.raises(RelgridError, match="longer than the model's 512 tokens"):
        relgrid.probe(write("b.csv", table([("word " * 600, "Paris")])), model=tiny)


def test_the_winning_prompt_words_a_build(write, build, command, tmp_path):
    path, out = write("a.csv", table(PAIRS)), tmp_path / "won.csv"
    text = write("t.txt", " ".join(f"Yes, {b} is the capital of {a}." for a, b in PAIRS))
    flags = ["--template", BAD, "--template", GOOD, "--mine", text, "--top-prompts", 2]
    found = json.loads(command("probe", path, "--model", CASED, *flags, "--out", out, "--json"))
    assert (found["facts"], found["for_choosing"]) == (10, 10)
    methods = found["relations"]["capital"]["methods"]
    assert methods["manual"]["precision_at_1"] == 0
    assert min(methods[name]["precision_at_1"] for name in ("best", "average", "weighted")) >= 0.8
    assert BAD not in list(methods["weighted"]["weights"])[:2]
    pairs = write("p.csv", "premise,hypothesis\nPeru,Lima\nLima,Peru\n")
    bundle = build(pairs, triples=[path], templates=out)
    assert [example.links[0].sentence for example in bundle["p"]] == [
        "The capital of peru is lima", "lima is the capital of peru",
    ]  # fmt: skip
    with pytest.raises(RelgridError, match="did not write it"):
        relgrid.probe(path, out=path)
    with pytest.raises(RelgridError, match="among the inputs"):
        relgrid.probe(path, templates=out, out=out)


def test_a_prompt_that_gets_nothing_right_wins_nothing(write, tiny, tmp_path):
    path = write("a.csv", table(PAIRS, "IsA"))
    relgrid.probe(path, model=tiny, prompts=write("p.txt", "[Y] blah [X]"), out=tmp_path / "t.csv")
    assert pd.read_csv(tmp_path / "t.csv").backward[0] == "{tail} is a broader term for {head}"
    with pytest.raises(RelgridError, match="two subjects or more"):
        relgrid.probe(write("b.csv", table(PAIRS[:1])), model=tiny, template=[GOOD, BAD])


def test_held_out_facts_do_not_choose_prompts(tiny, write):
    learning, held = probes_of("r", PAIRS).divide(0.5, 0)
    sentences = [f"{a} seen with {b}." for a, b in learning.pairs]
    sentences += [f"{a} secretly has {b}." for a, b in held.pairs]
    found = relgrid.probe(
        write("a.csv", table(PAIRS)), model=tiny, mine=write("t.txt", " ".join(sentences))
    )
    prompts = found["relations"]["capital"]["prompts"]
    assert set(prompts) == {"[X] has the capital [Y] .", "[X] seen with [Y] ."}


def test_paraphrases_come_through_translation(tiny, write):
    found = relgrid.probe(
        write("a.csv", table(PAIRS)), model=tiny, template="The nation of [X] is ruled from [Y] .",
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


def test_an_overflow_is_asked_again_in_full_precision(tiny):
    cloze = Cloze(find_model(tiny), MachineSettings())
    texts = [cloze.question(GOOD, "France")]
    cloze.network = lambda ids, only: cloze.exact(ids, only) * torch.inf
    assert (cloze.states(texts) == cloze.states(texts, exact=True)).all()


def test_induced_pairs_reach_a_bundle_marked_as_such(data, write, build, command, tmp_path):
    name, out = "gram6-nationality-adjective", tmp_path / "new.csv"
    candidates = write(
        "c.csv", "head,tail\nFinland,Finnish\nFinnish,Finland\nHungary,\nItaly,Italian\n"
    )
    flags = ["--relations", name, "--model", SMALL, "--template", "[X] speaks [Y]"]
    flags += ["--candidates", candidates, "--out", out, "--epochs", 2, "--json"]
    found = json.loads(command("induce", data / "probing" / "questions-words.txt", *flags))
    report = found["relations"][name]
    assert (report["training_pairs"], report["true_pairs"], report["candidates"]) == (31, 10, 3)
    assert min(found["f1"], found["baseline"]["f1"]) > 0.6
    rows = pd.read_csv(out).set_index("head")
    assert rows["tail"].to_dict() == {"Finland": "Finnish", "Hungary": "hungarian"}
    assert set(rows.source) == {"induced"} and rows.weight.between(0.5, 1).all()
    bundle = build(write("p.csv", "premise,hypothesis\nFinland,Finnish\n"), triples=[out])
    (link,) = bundle["p"][0].links
    assert (link.relation, link.sources) == (name, ["new.csv (induced)"])
    assert link.weight == pytest.approx(rows.weight["Finland"])


def test_no_cell_of_an_output_is_a_formula(tmp_path):
    write_csv(tmp_path / "a.csv", ["head", "tail"], [("=1+1", "-ness")])
    assert pd.read_csv(tmp_path / "a.csv").to_numpy().tolist() == [[" =1+1", " -ness"]]
    assert read_files(tmp_path / "a.csv")[0].pairs == [("=1+1", "-ness")]
