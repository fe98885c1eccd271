"""A run is the experiment that its user asked for, and `predict` agrees with it."""

import pandas as pd
import pytest
import torch

import relgrid
from relgrid import RelgridError
from relgrid.runtime.devices import choose_device
from tests.helpers.training import shares

pytestmark = pytest.mark.slow


def test_each_seed_of_a_frozen_backbone_has_its_own_pooler(train, task, tmp_path):
    for seed in (0, 1):
        run = train(out=tmp_path / str(seed), model="transformer", freeze="as-is", seed=seed).out
        again = relgrid.predict(run, task.splits["dev"], precision="float32")
        assert shares(again) == pytest.approx(shares(run)[:12], abs=1e-5)


def test_a_grid_finds_a_training_split_of_another_name(task, command, tmp_path):
    splits = {"learn": task.splits["train"], "dev": task.splits["dev"]}
    relgrid.build(splits, tmp_path / "bundle", **task.sources)
    flags = ["--models", "relation-counts", "--seeds", 0, "--epochs", 1, "--out", tmp_path / "grid"]
    assert "Gains are on dev" in command("grid", tmp_path / "bundle", *flags)


@pytest.mark.parametrize("name", ["word_vectors", "marker_run", "fact_encoder", "wordnet"])
def test_an_input_that_the_model_would_not_read_is_refused(train, task, command, tmp_path, name):
    flag = f"--{name.replace('_', '-')}"
    with pytest.raises(RelgridError, match=f"{flag} has no effect"):
        train(model="transformer", **{name: "some.txt"})
    with pytest.raises(RelgridError, match=f"{flag} has no effect"):
        command("grid", task.bundle, "--models", "transformer", flag, "x", "--out", tmp_path / "g")


def test_a_size_that_the_model_lacks_is_mentioned(train, caplog):
    train(model="transformer", lstm_size=4)
    assert "--lstm-size has no effect" in caplog.text


def test_a_gpu_that_cuda_cannot_start_is_not_chosen(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto").type != "cuda"


def test_predicting_takes_no_text_for_english_that_may_be_another_language(
    train, task, write, tmp_path
):
    german = task.splits["dev"].assign(language="de")
    english_run = train(model="relation-counts").out
    with pytest.raises(RelgridError, match="its language is de"):
        relgrid.predict(english_run, german)
    assert len(relgrid.predict(english_run, german, hypothesis_language="en")) == 12
    with pytest.raises(RelgridError, match="languages de"):
        relgrid.predict(english_run, write("set/de/dev.csv", german.to_csv()).parents[1])

    words = write("de.csv", "head,relation,tail\n/c/de/hund,Synonym,dog\n")
    sources = task.sources | {"triples": words, "hypothesis_language": "de,en"}
    relgrid.build(task.splits, tmp_path / "both", **sources)
    run = train(tmp_path / "both", tmp_path / "two", model="relation-counts").out
    with pytest.raises(RelgridError, match="nothing says which language"):
        relgrid.predict(run, task.splits["dev"])
    assert set(relgrid.predict(run, german).language) == {"de"}


def test_new_labels_are_spelled_as_the_runs(train, task, tmp_path):
    splits = {"train": task.splits["train"].assign(label=["Not_Sure", "Sure"] * 12)}
    relgrid.build(splits, tmp_path / "bundle", **task.sources)
    run = train(tmp_path / "bundle", model="relation-counts").out
    new = pd.DataFrame({"premise": "a", "hypothesis": "b", "label": ["not sure", "SURE", "-1"]})
    assert relgrid.predict(run, new).label.fillna("").tolist() == ["Not_Sure", "Sure", ""]
