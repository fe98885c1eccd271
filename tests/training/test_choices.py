import math
import random
from types import SimpleNamespace

import pandas as pd
import pytest
import torch

import relgrid
from relgrid import RelgridError
from relgrid.settings.training import DataSettings, ModelSettings
from relgrid.training.data.ablation import examples_of
from relgrid.training.data.splits import training_rows
from relgrid.training.layers.fact_choice import FactChoice
from relgrid.training.prediction.agreement import consistency
from relgrid.training.run.objective import ChoiceObjective
from tests.helpers.training import shares

pytestmark = pytest.mark.slow

NOUNS = ["dog", "cat", "oak", "elm", "cod", "eel", "jay", "owl"]


@pytest.fixture(scope="module")
def quiz(tmp_path_factory, cache):
    """Questions of two to four choices, whose right one alone is linked to the question."""
    folder, draw = tmp_path_factory.mktemp("quiz"), random.Random(0)

    def question():
        choices = draw.sample(NOUNS, draw.randint(2, 4))
        right = draw.choice(choices)
        stem = f"Of all that we saw there is {right}kin"
        return {"question": stem, "choices": choices, "answer": right, "fact1": f"gold {right}"}

    splits = {name: pd.DataFrame(question() for _ in range(40)) for name in ("train", "dev")}
    (folder / "facts.txt").write_text("".join(f'a "{noun}" is alive\n' for noun in NOUNS))
    triples = pd.DataFrame({"head": NOUNS, "relation": "IsA", "tail": [f"{n}kin" for n in NOUNS]})
    sources = {"triples": triples, "conceptnet": "none", "wordnet": "none", "encoder": "none"}
    bundle = relgrid.build(splits, folder / "bundle", facts=folder / "facts.txt", **sources)
    return SimpleNamespace(bundle=bundle, splits=splits)


def test_the_loss_is_cross_entropy_over_each_questions_choices():
    rows = [("q", "incorrect"), ("q", "correct"), ("r", "correct"), *[("r", "incorrect")] * 2]
    examples = [SimpleNamespace(group=group, label=label) for group, label in rows]
    logits = torch.tensor([[0, 0], [math.log(3), 0], [5, 5], [1, 1], [2, 2]])
    objective = ChoiceObjective(["correct", "incorrect"])
    loss = objective.loss(logits, objective.targets(examples))
    assert loss.item() == pytest.approx(-math.log(3 / 4) - math.log(1 / 3))
    probabilities, predicted = objective.decide(logits, examples)
    assert probabilities[:, 0].tolist() == pytest.approx([1 / 4, 3 / 4, 1 / 3, 1 / 3, 1 / 3])
    assert predicted.tolist() == [1, 0, 0, 1, 1]


def test_a_fraction_takes_whole_questions(quiz):
    rows = training_rows(quiz.bundle, DataSettings(fraction=0.25))
    frame = quiz.bundle["train"].to_pandas()
    groups = set(frame.group[rows])
    assert len(groups) == 10 and rows.tolist() == frame.index[frame.group.isin(groups)].tolist()


@pytest.mark.parametrize("model", ["trans-kblstm", "relation-counts"])
def test_links_pick_the_choice(quiz, train, model):
    run = train(
        quiz.bundle, model=model, epochs=6, learning_rate=0.02, micro_batches=2, batch_size=8
    )
    assert run.metrics["accuracy"] == {"dev": 1}


@pytest.mark.parametrize("model", ["cat", "att"])
def test_a_run_with_facts_finds_them_again_for_new_questions(quiz, train, model):
    run = train(quiz.bundle, model=model, use_facts="both")
    again = relgrid.predict(run.out, {"dev": quiz.splits["dev"]}, precision="float32")
    assert shares(again) == pytest.approx(shares(run.out), abs=1e-5)
    assert (again.prediction == "correct").groupby(again.group).sum().eq(1).all()
    without = train(quiz.bundle, run.out.with_name("none"), model=model, use_facts="none")
    assert abs(shares(without.out) - shares(run.out)).max() > 0


@pytest.mark.parametrize(
    ("use", "gold", "found"), [({}, 0, 1), ("none", 0, 0), ("gold", 1, 0), ("both", 1, 1)]
)
def test_the_gold_fact_is_read_only_on_request(quiz, use, gold, found):
    example = quiz.bundle["dev"][0]
    texts = FactChoice(ModelSettings(**use and {"use_facts": use}))(example)
    assert texts == [example.gold_fact] * gold + [f'a "{example.hypothesis}" is alive'] * found


def test_two_runs_agree_by_question(quiz, train, tmp_path):
    runs = [train(quiz.bundle, tmp_path / str(n), model="relation-counts").out for n in (0, 1)]
    for place, run in enumerate(runs):
        frame = pd.read_parquet(run / "predictions.parquet")
        picked = frame.groupby("group").cumcount() == place
        frame["prediction"] = picked.map({True: "correct", False: "incorrect"})
        frame.to_parquet(run / "predictions.parquet")
    assert consistency(*runs, None)["dev"]["en"] == {
        "agreement": 0,
        "matrix": {"choice 1": {"choice 2": 1}},
    }


def test_ablations_cut_the_premise_and_its_links(quiz):
    right = next(n for n, row in enumerate(quiz.bundle["dev"]) if row.label == "correct")
    cut = examples_of(quiz.bundle["dev"], "last-four-tokens")[right]
    assert cut.premise == f"saw there is {cut.hypothesis}kin" == " ".join(cut.premise_tokens)
    assert [(link.premise_text, link.p_start) for link in cut.links] == [(cut.premise_tokens[3], 3)]
    alone = examples_of(quiz.bundle["dev"], "hypothesis-only")[right]
    assert (alone.premise, alone.links, alone.hypothesis) == ("", [], cut.hypothesis)


def test_a_hypothesis_only_run_ignores_new_premises(task, train):
    run, pairs = train(reads="hypothesis-only"), task.splits["dev"]
    first, second = (relgrid.predict(run.out, f) for f in (pairs, pairs.assign(premise="other")))
    assert shares(first) == pytest.approx(shares(second))


def test_facts_that_are_not_there_and_pairs_for_a_quiz_run_are_refused(quiz, task, train):
    for use, message in (("retrieved", "has no facts"), ("gold", "no gold facts")):
        with pytest.raises(RelgridError, match=message):
            train(model="cat", use_facts=use)
    with pytest.raises(RelgridError, match="either pairs or multiple-choice"):
        relgrid.predict(train(quiz.bundle, model="relation-counts").out, task.splits["dev"])
