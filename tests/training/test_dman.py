import json
import math
import shutil
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
import torch
from safetensors.torch import load_file

import relgrid
from relgrid import RelgridError
from relgrid.settings.machine import MachineSettings
from relgrid.training.models.dman import Similarity
from relgrid.training.prediction.ensemble import averaged
from relgrid.training.prediction.predict import open_model
from relgrid.training.run.objective import ChoiceObjective, Objective
from relgrid.training.run_folder import read_record
from tests.helpers.training import NLI, relation_task, shares

pytestmark = pytest.mark.slow

E, N, C = NLI


def test_the_reward_loss_has_the_worked_out_value():
    examples = [
        SimpleNamespace(label=E, annotator_labels=[E, E, E, N, C]),
        SimpleNamespace(label=N, annotator_labels=[N, N, N, C]),
        SimpleNamespace(label=C, annotator_labels=None),
    ]
    logits = torch.tensor([[0.5, 0.3, 0.2], [0.1, 0.6, 0.3], [0.25, 0.25, 0.5]]).log()
    entropy = -math.log(0.5 * 0.6 * 0.5)
    reward = (0.5 * 0.6 + 0.3 * 0.2 + 0.2 * 0.2) + (0.6 * 0.75 + 0.3 * 0.25) + 0.5
    assert (entropy, reward) == pytest.approx((1.897120, 1.425))
    for share, expected in ((0, 1.897120), (0.8, -0.760576), (1, -1.425)):
        objective = Objective(NLI, share)
        assert objective.loss(logits, objective.targets(examples)) == pytest.approx(expected)


def test_a_questions_reward_is_its_right_choices_probability():
    labels = ["incorrect", "correct", "correct", "incorrect", "incorrect"]
    examples = [SimpleNamespace(label=a, group=b) for a, b in zip(labels, "xxyyy", strict=True)]
    logits = torch.tensor([[0.3, 1], [0.7, 1], [0.2, 1], [0.4, 1], [0.4, 1]]).log()
    objective = ChoiceObjective(["correct", "incorrect"], 1)
    assert objective.loss(logits, objective.targets(examples)) == pytest.approx(-0.9)


def test_annotators_pull_any_classifier_towards_their_shares(task, train, tmp_path):
    pairs = task.splits["train"].assign(annotator_labels=lambda f: [[a, C, C] for a in f.label])
    relgrid.build({"train": pairs, "test": pairs}, tmp_path / "bundle", **task.sources)
    settings = {"model": "relation-counts", "epochs": 40, "learning_rate": 0.02}
    plain, rewarded = (
        train(tmp_path / "bundle", tmp_path / str(share), reward=share, **settings)
        for share in (0, 1)
    )
    assert plain.metrics["accuracy"]["test"] == 1
    assert shares(rewarded.out)[:, 2].min() > 0.9


def test_the_similarity_is_the_papers_formula():
    torch.manual_seed(0)
    layer = Similarity(3, 2)
    torch.nn.init.normal_(layer.v)
    p, h, r_p, r_h = (torch.randn(*shape) for shape in ((2, 4, 3), (2, 5, 3), (2, 2), (2, 2)))
    joined = torch.cat([p[1, 2], h[1, 4], p[1, 2] * h[1, 4], r_p[1], r_h[1]])
    torch.testing.assert_close(layer(p, h, r_p, r_h)[1, 2, 4], layer.v @ joined)


@pytest.fixture
def markers(train, tmp_path):
    return train(out=tmp_path / "markers", model="sentence-encoder", lstm_size=6).out


@pytest.mark.parametrize("model", ["dman", "sentence-encoder"])
def test_a_model_starts_from_the_marker_run_and_outlives_it(task, train, markers, model):
    def encoder(run):
        weights = load_file(run / "model" / "model.safetensors")
        return {name: values for name, values in weights.items() if name.startswith("sentences.")}

    fresh = train(out=markers.with_name("fresh"), model=model, marker_run=markers, epochs=0).out
    assert encoder(markers)
    torch.testing.assert_close(encoder(fresh), encoder(markers))
    run = train(model=model, marker_run=markers).out
    shutil.rmtree(markers)
    found = relgrid.predict(run, task.splits["test"], precision="float32", batch_size=1)
    np.testing.assert_allclose(shares(found), shares(run)[12:], atol=1e-5)


def test_the_sentence_vectors_reach_the_attention_and_the_classifier(task, train, markers):
    run = train(model="dman", marker_run=markers).out
    model, bundle = open_model(run, read_record(run), MachineSettings()), relgrid.open(task.bundle)
    model(model.collator(bundle)(bundle["dev"][:4])).logits[:, 0].sum().backward()
    size = model.sentences.size
    assert model.similarity.v.grad[-2 * size :].abs().max() > 1e-6
    assert model.head[0].weight.grad[:, -size:].abs().max() > 1e-6


def test_dman_uses_links_where_the_label_depends_on_them(task, train, tmp_path):
    splits, triples = relation_task(train=300, test=150)
    relgrid.build(splits, tmp_path / "bundle", **task.sources | {"triples": triples})
    with_links, without = (
        train(tmp_path / "bundle", tmp_path / links, model="dman", links=links, lstm_size=16,
              epochs=4, learning_rate=5e-3).metrics["accuracy"]["test"]
        for links in ("relations", "none")
    )  # fmt: skip
    assert with_links >= 0.9 and without < 0.5


def test_word_vectors_and_empty_texts(task, train, write, tmp_path):
    vectors = write("glove.txt", "we 1 0 2\nsaw 0 1 1\n")
    markers = train(out=tmp_path / "m", model="sentence-encoder", word_vectors=vectors).out
    run = train(model="dman", marker_run=markers).out
    found = relgrid.predict(run, task.splits["test"][:2].assign(premise=["", "?"]))
    np.testing.assert_allclose(shares(found).sum(1), 1, atol=1e-5)


def test_a_wrong_marker_run_is_refused(train, markers, tmp_path):
    other = train(out=tmp_path / "other", model="relation-counts").out
    with pytest.raises(RelgridError, match="without a sentence encoder"):
        train(model="dman", marker_run=other)
    with pytest.raises(RelgridError, match="is not a run"):
        train(model="dman", marker_run=tmp_path)
    with pytest.raises(RelgridError, match="the marker run itself"):
        train(out=markers, model="dman", marker_run=markers, overwrite=True)


def test_predict_averages_several_runs(task, train, command, tmp_path):
    runs = [train(out=tmp_path / name, model=name).out for name in ("dman", "relation-counts")]
    alone = [shares(relgrid.predict(run, task.bundle)) for run in runs]
    found = relgrid.predict(runs, task.bundle)
    np.testing.assert_allclose(shares(found), np.mean(alone, 0), atol=1e-6)
    assert list(found.prediction) == [NLI[n] for n in np.mean(alone, 0).argmax(1)]
    printed = json.loads(command("predict", *runs, task.bundle, "--json"))
    assert [row["prediction"] for row in printed] == list(found.prediction)
    relgrid.build(
        {"train": task.splits["train"].replace({E: "yes"})}, tmp_path / "yes", **task.sources
    )
    strange = train(tmp_path / "yes", tmp_path / "strange", model="relation-counts").out
    with pytest.raises(RelgridError, match="the same labels"):
        relgrid.predict([*runs, strange], task.bundle)


def test_an_average_still_picks_one_choice_for_each_question():
    def run(*odds):
        return pa.table(
            {
                "split": ["test"] * 5,
                **{name: list("abcde") for name in ("id", "hypothesis", "prediction")},
                "group": list("xxxyy"),
                "probabilities": [{"correct": p, "incorrect": 1 - p} for p in odds],
            }
        )

    found = averaged([run(0.5, 0.4, 0.1, 0.9, 0.1), run(0.1, 0.4, 0.5, 0.3, 0.7)])
    assert [a == "correct" for a in found["prediction"].to_pylist()] == [0, 1, 0, 1, 0]
