import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch

import relgrid
from relgrid import RelgridError
from relgrid.settings.machine import MachineSettings
from relgrid.training import run_folder
from relgrid.training.data.pairs import Pairs
from relgrid.training.prediction.predict import open_model
from relgrid.training.run.checkpoint import Progress
from relgrid.training.run.loop import Loop
from relgrid.training.run_folder import read_record
from tests.helpers.places import FIXTURES, ROOT
from tests.helpers.training import NLI, shares

pytestmark = pytest.mark.slow

FORMAT_1 = FIXTURES / "run-format-1"
"""Every later release must open this run. Never regenerate it."""


def files(run):
    return {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}


def test_the_commands_from_training_to_predicting(task, command, write, tmp_path):
    run = tmp_path / "run"
    line = "train", task.bundle, "--out", run, "--backbone", task.backbone, "--epochs", 2
    assert "Kept epoch" in command(*line, "--fraction", 0.5, "--seed", 3)
    metrics = json.loads((run / "metrics.json").read_text())
    stored = pd.read_parquet(run / "predictions.parquet")
    right = (stored.label == stored.prediction).groupby(stored.split).mean()
    assert metrics["accuracy"] == pytest.approx(right.to_dict())
    assert (list(metrics["accuracy"]), metrics["training_pairs"]) == (["dev", "test"], 12)
    assert {path.suffix for path in files(run)} == {".json", ".parquet", ".safetensors"}
    assert len({path.stat().st_mode for path in files(run)}) == 1
    assert (
        read_record(run)["graph"]["digest"] == relgrid.open(task.bundle).manifest["graph"]["digest"]
    )

    new = write("new.csv", task.splits["test"].to_csv(index=False).replace("There", "\x1b[2J"))
    (link,) = relgrid.open(task.bundle)["test"][0].links
    first = json.loads(command("predict", run, new, "--json"))[0]
    assert first["prediction"] in NLI and first["links"][0]["sentence"] == link.sentence
    assert 0.999 < first["links"][0]["weight"] <= 1
    shown = command("predict", run, new)
    assert link.sentence in shown and "Accuracy on new" in shown and "\x1b" not in shown
    for _ in range(2):
        command("predict", run, new, "--out", tmp_path / "new.parquet")
    assert len(pd.read_parquet(tmp_path / "new.parquet")) == 12
    with pytest.raises(RelgridError, match="did not write it"):
        command("predict", run, new, "--out", run / "predictions.parquet")


def test_the_command_line_and_the_settings_load_no_numerical_library():
    code = (
        "import sys, relgrid_cli.app, relgrid.settings.training;"
        "print(sorted({'torch', 'numpy', 'pyarrow'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("settings", "repeated"),
    [({"checkpoint_minutes": 0}, 0), ({"optimizer": "adagrad"}, 1), ({"freeze": "as-is"}, 1)],
)
def test_a_stopped_run_resumes_to_the_same_weights(train, stop_at, tmp_path, settings, repeated):
    settings |= {"epochs": 3, "batch_size": 8, "learning_rate": 0.02}
    straight = train(out=tmp_path / "straight", **settings)
    steps = stop_at(4)
    steps.clear()
    with pytest.raises(KeyboardInterrupt):
        train(**settings)
    with pytest.raises(RelgridError, match="has not finished"):
        relgrid.predict(tmp_path / "run", "any.csv")
    resumed = train(**settings)
    assert steps == [*range(4), *range(4 - repeated, 9)]
    assert resumed.metrics == straight.metrics
    assert (shares(resumed.out) == shares(straight.out)).all()
    assert not (resumed.out / "checkpoint.safetensors").exists()


def test_a_stopped_tuning_resumes(train, stop_at, tmp_path):
    settings = {"freeze": "tuned", "tuning_epochs": 2, "cache": tmp_path / "cache"}
    steps = stop_at(3)
    with pytest.raises(KeyboardInterrupt):
        train(**settings)
    train(**settings)
    assert steps == [0, 1, 2, 2, 3, 0, 1]


def test_training_stops_early_and_keeps_the_best_epoch(train, monkeypatch):
    figures, weights, fit = iter([0.4, 0.6, 0.6, 0.5, 0.9]), [], Loop.fit

    def scripted(self, pairs, _, checkpoint):
        def dev_accuracy():
            weights.append(self.model.mix[1].weight.detach().clone())
            return next(figures)

        return fit(self, pairs, dev_accuracy, checkpoint)

    monkeypatch.setattr(Loop, "fit", scripted)
    run = train(epochs=9, patience=2)
    assert (run.metrics["best_epoch"], len(run.metrics["history"])) == (2, 4)
    kept = open_model(run.out, read_record(run.out), MachineSettings()).mix[1].weight
    assert [kept.equal(epoch) for epoch in weights] == [False, True, False, False]
    assert Progress(history=[{"epoch": n, "dev": None} for n in (1, 2)]).best_epoch() == 2


def test_micro_batches_make_the_same_update(train, tmp_path):
    settings = {"dropout": 0, "backbone_dropout": 0, "learning_rate": 0.01}
    whole, pieces = (train(out=tmp_path / str(n), micro_batches=n, **settings) for n in (1, 3))
    np.testing.assert_allclose(shares(whole.out), shares(pieces.out), atol=1e-4)


def test_batches_hold_pairs_of_one_length_in_a_new_order(build, train, tmp_path):
    sizes = [2, 8, 32] * 8
    pairs = pd.DataFrame(
        {"premise": ["a " * n for n in sizes], "hypothesis": "a", "label": NLI * 8}
    )
    bundle, run = build({"train": pairs}), train(epochs=0).out
    served = Pairs(bundle, "train", open_model(run, read_record(run), MachineSettings()), "all")
    first, second = (served.shuffled_batches(4, (0, epoch)) for epoch in (1, 2))
    assert sorted(np.concatenate(first)) == list(range(24))
    assert all(len({sizes[place] for place in batch}) == 1 for batch in first)
    assert {frozenset(batch) for batch in first} != {frozenset(batch) for batch in second}


def test_out_is_never_overwritten_or_resumed_by_mistake(task, train, write, tmp_path):
    for theirs in (write("mine/notes.txt", "x"), write("other/run.json", '{"format": 7}')):
        with pytest.raises(RelgridError, match="not a run"):
            train(out=theirs.parent, overwrite=True)
        assert list(theirs.parent.iterdir()) == [theirs]
    run = train().out
    notes, before = write("run/notes.txt", "x"), files(run)
    moved = shutil.copytree(task.bundle, tmp_path / "moved")
    assert train(moved, micro_batches=2).unchanged
    relgrid.build(task.splits | {"dev": task.splits["test"]}, moved, **task.sources)
    for change, message in (
        ({"seed": 1}, "seed was 0, not 1"),
        ({"bundle": moved}, "the bundle had other content"),
        ({"backbone": "./absent", "overwrite": True}, "no model in the folder"),
        ({"backbone": run / "model" / "backbone", "overwrite": True}, "part of the run"),
    ):
        with pytest.raises(RelgridError, match=message):
            train(**change)
    with run_folder.claim(run), pytest.raises(RelgridError, match="Another process"):
        train()
    assert files(run) == before
    assert not train(seed=1, overwrite=True).unchanged and notes.exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bundle": "."}, "not a bundle"),
        ({"out": None}, "--out RUN"),
        ({"model": "bert"}, "'trans-kblstm', 'transformer'"),
        ({"fraction": 10}, "fraction cannot be 10"),
        ({"train_split": "training"}, "train, dev, test with --train-split"),
        ({"dev_split": "held"}, "--dev-split"),
        ({"dev_split": "train"}, "--dev-split"),
        ({"device": "cuda:9"}, "no device"),
        ({"word_vectors": "absent.txt"}, "There is no file"),
        ({"model": "kg-explicit", "wordnet": "absent.zip"}, "plain text"),
        ({"model": "tok-ktrans", "freeze": "tuned"}, "Leave out --freeze"),
    ],
    ids=str,
)
@pytest.mark.slow
def test_a_mistake_is_one_message_and_leaves_nothing(train, tmp_path, settings, message):
    with pytest.raises(RelgridError, match=message):
        train(**settings)
    assert not (tmp_path / "run").exists()


def test_failures_while_training_name_their_remedy(train, stop_at, write):
    with pytest.raises(RelgridError, match="lower --backbone-rate"):
        train(learning_rate=1e30, batch_size=2)
    stop_at(2, torch.OutOfMemoryError("CUDA out of memory"))
    with pytest.raises(RelgridError, match="--micro-batches"):
        train(epochs=2)
    write("run/checkpoint.safetensors", "half")
    with pytest.raises(RelgridError, match="Pass --overwrite"):
        train(epochs=2)


def test_own_labels_unlabelled_rows_and_other_split_names(build, train, write, tmp_path, caplog):
    text = "a,b,y\n" + "a dog,an animal,yes\na cat,a dog,no\na cat,an animal,\n" * 2
    columns = {"premise_column": "a", "hypothesis_column": "b", "label_column": "y"}
    hidden = write("test.csv", "a,b,y\na dog,a cat,\n")
    build([write("train.csv", text), write("validation.csv", text), hidden], **columns)
    run = train(tmp_path / "out")
    assert (run.metrics["dev_split"], run.metrics["training_pairs"]) == ("validation", 4)
    assert list(run.metrics["accuracy"]) == ["validation"]
    assert len(pd.read_parquet(run.out / "predictions.parquet")) == 7
    for header in ("a,b", "premise,hypothesis"):
        found = relgrid.predict(run.out, write("new.csv", f"{header}\na dog,an animal\n"))
        assert {link["relation"] for link in found.links[0]} == {"IsA", "RelatedTo"}
        assert list(found.probabilities[0]) == ["no", "yes"]
    relgrid.predict(run.out, write("new.csv", "a,b,y\na dog,a cat,1\n"))
    assert "labels 1 are not the run's (no, yes)" in caplog.text
    with pytest.raises(RelgridError, match="has no labels"):
        train(tmp_path / "out", train_split="test", overwrite=True)


def test_a_run_outlives_its_bundle_and_can_take_the_graph_along(task, train, tmp_path, monkeypatch):
    bundle, cache, pairs = tmp_path / "bundle", tmp_path / "cache", task.splits["test"]
    monkeypatch.setenv("RELGRID_CACHE", str(tmp_path / "elsewhere"))
    relgrid.build(task.splits, bundle, cache=cache, **task.sources)
    light, packed = (train(bundle, tmp_path / name).out for name in ("light", "packed"))
    assert train(bundle, packed, with_graph=True).unchanged
    expected = relgrid.predict(light, pairs)
    relgrid.build(
        pairs, bundle, cache=cache, **task.sources | {"triples": task.sources["triples"][:1]}
    )
    with pytest.raises(RelgridError, match="in its graph"):
        relgrid.predict(light, bundle)
    shutil.rmtree(bundle)
    pd.testing.assert_frame_equal(relgrid.predict(light, pairs), expected)

    relgrid.build(task.splits, bundle, cache=cache, with_graph=True, **task.sources)
    shutil.rmtree(cache)
    with pytest.raises(RelgridError, match="--with-graph"):
        relgrid.predict(light, pairs)
    heir = train(bundle, tmp_path / "heir").out
    shutil.rmtree(bundle)
    for run in (packed.rename(tmp_path / "moved"), heir):
        pd.testing.assert_frame_equal(relgrid.predict(run, pairs), expected)
    monkeypatch.setattr("relgrid.linking.spec.VERSION", -1)
    with pytest.raises(RelgridError, match="version -1"):
        relgrid.predict(heir, pairs)


def test_predict_links_tables_with_the_runs_own_settings(train, write, tmp_path):
    templates = write("templates.csv", "name,forward,backward\nIsA,{head} < {tail},{tail} > {head}")
    settings = {"top_rows": 2, "table_style": "plain", "max_links": 4, "templates": templates}
    bundle = relgrid.build(ROOT / "relgrid.toml", tmp_path / "out", **settings)
    backbone = "sentence-transformers/all-MiniLM-L6-v2"
    run = train(bundle, backbone=backbone, learning_rate=0.01, batch_size=4).out
    templates.unlink()
    found = relgrid.predict(run, ROOT / "examples/demo/dev.csv", top_links=9, precision="float32")
    np.testing.assert_allclose(shares(found), shares(run), atol=2e-3)
    assert list(found.premise) == [example.premise for example in bundle["dev"]]
    for links, example in zip(found.links, bundle["dev"], strict=True):
        weights = [link["weight"] for link in links]
        assert weights == sorted(weights, reverse=True)
        assert {link["sentence"] for link in links} <= {link.sentence for link in example.links}
    assert any(map(len, found.links))
    assert list(relgrid.predict(run, bundle).split.unique()) == list(bundle)


def test_a_run_of_format_1_still_gives_its_answers():
    run = FORMAT_1 / "run"
    found = relgrid.predict(run, FORMAT_1 / "bundle", precision="float32")
    np.testing.assert_allclose(shares(found[found.split == "dev"]), shares(run), atol=1e-3)


def test_a_newer_or_damaged_run_is_refused(tmp_path):
    run = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    (run / "model" / "model.safetensors").write_text("half")
    with pytest.raises(RelgridError, match="is damaged"):
        relgrid.predict(run, "any.csv")
    (run / "run.json").write_text(json.dumps(read_record(run) | {"format": 2}))
    with pytest.raises(RelgridError, match=r"format 2.*Upgrade relgrid"):
        relgrid.predict(run, "any.csv")
    with pytest.raises(RelgridError, match="not a run"):
        relgrid.predict(tmp_path, "any.csv")


def test_a_single_file_goes_from_build_to_a_model(task, train, command, write, tmp_path):
    claims = write(
        "claims.csv", task.splits["train"].rename(columns={"label": "Verdict"}).to_csv(index=False)
    )
    build = ["build", claims, "--conceptnet", "none", "--encoder", "none", "--out", tmp_path / "b"]
    assert "one of the columns Verdict has them" in command(*build)
    assert "--label-column" not in command(*build, "--label-column", "verdict")
    assert train(tmp_path / "b", model="relation-counts").metrics["training_pairs"] == 24


def test_predicting_on_built_files_links_nothing_again(task, train, tmp_path):
    cache = tmp_path / "cache"
    task.splits["train"].to_csv(pairs := tmp_path / "train.csv", index=False)
    bundle = relgrid.build(pairs, tmp_path / "b", **task.sources, cache=cache)
    run = train(bundle, model="relation-counts", cache=cache).out
    assert len(relgrid.predict(run, pairs, cache=cache)) == 24
    assert len(list((cache / "links").iterdir())) == 1
