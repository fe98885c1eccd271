import json
import shutil
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import relgrid
from relgrid import RelgridError
from relgrid.inputs.tables.table import Table
from relgrid.inputs.tables.wording import premise_of
from relgrid.settings.machine import MachineSettings
from relgrid.settings.training import ModelName
from relgrid.training import models
from relgrid.training.layers.definitions import row_key
from relgrid.training.prediction.predict import open_model
from relgrid.training.run_folder import read_record
from tests.helpers.training import NLI, relation_task, shares, tiny_backbone

pytestmark = pytest.mark.slow


def opened(run):
    return open_model(run, read_record(run), MachineSettings())


def stock_shares(backbone, pairs, order):
    network = AutoModelForSequenceClassification.from_pretrained(backbone)
    inputs = AutoTokenizer.from_pretrained(backbone)(
        list(pairs.premise), list(pairs.hypothesis), padding=True, return_tensors="pt"
    )
    with torch.no_grad():
        return network(**inputs).logits.softmax(1)[:, order].numpy()


def test_every_model_has_its_file():
    files = {path.stem for path in Path(models.__file__).parent.glob("[a-z]*.py")}
    assert files == {name.replace("-", "_") for name in get_args(ModelName)}


def test_only_the_links_solve_the_relation_task(task, tmp_path):
    splits, triples = relation_task(train=450, dev=60, test=300)
    relgrid.build(splits, tmp_path / "bundle", triples=triples, conceptnet="none", wordnet="none")

    def accuracy(links):
        settings = {"model": "trans-kblstm", "backbone": task.backbone, "links": links, "epochs": 3}
        run = relgrid.train(tmp_path / "bundle", tmp_path / links, **settings)
        return run.metrics["accuracy"]["test"]

    assert accuracy("vectors") >= 0.9
    assert accuracy("none") == pytest.approx(1 / 3, abs=0.09)
    found = relgrid.predict(tmp_path / "vectors", splits["test"][:30].drop(columns="label"))
    assert (found.prediction == splits["test"].label[:30]).mean() >= 0.9


@pytest.mark.parametrize(
    "kind", ["bert", "roberta", "xlm-roberta", "camembert", "distilbert", "electra", "gpt2"]
)
def test_training_starts_from_the_backbones_own_answers(task, train, tmp_path, kind):
    backbone = tiny_backbone(tmp_path / kind, kind, ["CONTRADICTION", "ENTAILMENT", "NEUTRAL"])
    run = train(backbone=backbone, epochs=0).out
    pairs = pd.concat([task.splits["dev"], task.splits["test"]])
    expected = stock_shares(backbone, pairs, [1, 2, 0])
    assert np.ptp(expected, axis=0).max() > 0.003
    np.testing.assert_allclose(shares(run), expected, atol=1e-4)
    stored = stock_shares(run / "model" / "backbone", pairs, [1, 2, 0])
    np.testing.assert_allclose(stored, expected, atol=1e-4)


def test_a_real_nli_model_keeps_its_head(build, tmp_path):
    hypotheses = ["An animal is asleep.", "The dog dreams of its owner.", "The dog is running."]
    pairs = pd.DataFrame({"premise": "A dog is sleeping.", "hypothesis": hypotheses, "label": NLI})
    build({"train": pairs, "dev": pairs})
    run = relgrid.train(tmp_path / "out", tmp_path / "run", epochs=1)
    assert run.metrics["history"][0] == {"epoch": 0, "loss": None, "dev": 1.0}
    assert (run.metrics["best_epoch"], run.metrics["accuracy"]) == (0, {"dev": 1.0})


def test_a_head_with_other_labels_is_replaced_unless_they_are_named(task, train, tmp_path, caplog):
    backbone = tiny_backbone(tmp_path / "head", labels=["LABEL_0", "LABEL_1", "LABEL_2"])
    expected = stock_shares(backbone, task.splits["dev"], [2, 1, 0])
    run = train(backbone=backbone, epochs=0).out
    assert "--backbone-labels" in caplog.text
    assert not np.allclose(shares(run)[:12], expected, atol=0.01)
    train(backbone=backbone, epochs=0, backbone_labels=",".join(NLI[::-1]), overwrite=True)
    np.testing.assert_allclose(shares(run)[:12], expected, atol=1e-4)
    for wrong in ("yes,no", "yes,no,maybe"):
        with pytest.raises(RelgridError, match="--backbone-labels"):
            train(backbone=backbone, backbone_labels=wrong, overwrite=True)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"links": "random"},
        {"links": "none"},
        {"no_mix_skip": True, "optimizer": "adagrad"},
        {"word_vectors": "glove.txt"},
        {"model": "transformer"},
        {"model": "tok-ktrans"},
        {"freeze": "tuned", "tuning_epochs": 1},
    ],
    ids=str,
)
def test_a_stored_model_answers_the_same_in_any_batch(task, train, write, monkeypatch, settings):
    glove = write("glove.txt", "we 1 0 2\nsaw 0 1 3\na 1 1 0\n")
    monkeypatch.chdir(glove.parent)
    run = train(epochs=2, dev_split="none", learning_rate=0.01, **settings).out
    glove.unlink()
    odd = pd.DataFrame({"premise": ["", "a dog " * 90, "\u200b"], "hypothesis": ["a", "", ""]})
    mixed = pd.concat([task.splits["test"], odd])
    together, alone = (
        shares(relgrid.predict(run, mixed, batch_size=size, precision="float32"))
        for size in (99, 1)
    )
    assert np.isfinite(together).all()
    np.testing.assert_allclose(together, alone, atol=1e-5)
    np.testing.assert_allclose(together[:12], shares(run)[12:], atol=1e-5)


def test_without_the_skip_the_branch_is_not_a_no_op(train, tmp_path):
    backbone = tiny_backbone(tmp_path / "head", labels=NLI)
    with_skip, without = (
        shares(train(out=tmp_path / str(flag), backbone=backbone, epochs=0, no_mix_skip=flag).out)
        for flag in (False, True)
    )
    assert not np.allclose(with_skip, without, atol=0.01)


def test_a_frozen_backbone_is_tuned_and_run_once(task, train, tmp_path):
    settings = {"freeze": "tuned", "tuning_epochs": 2, "cache": tmp_path / "cache"}
    runs = [
        train(out=tmp_path / model, model=model, seed=seed, **settings).out
        for seed, model in enumerate(["transformer", "trans-kblstm"])
    ]
    (tuned,) = (tmp_path / "cache" / "tuned").iterdir()
    assert len(list((tmp_path / "cache" / "outputs").iterdir())) == 3
    name = "embeddings.word_embeddings.weight"
    tuned = load_file(tuned / "backbone" / "model.safetensors")[f"bert.{name}"]
    assert not tuned.equal(load_file(f"{task.backbone}/model.safetensors")[name])
    for run in runs:
        assert tuned.equal(load_file(run / "model/backbone/model.safetensors")[f"bert.{name}"])
    train(out=tmp_path / "half", fraction=0.5, **settings)
    assert len(list((tmp_path / "cache" / "tuned").iterdir())) == 2


def test_tok_ktrans_reads_each_link_with_its_direction(task, train):
    model, examples = opened(train(model="tok-ktrans").out), relgrid.open(task.bundle)["dev"][:3]
    tokens = ["<IsA>", "<IsA:back>", "<Antonym>"]
    for text, example, token in zip(model.premises(examples), examples, tokens, strict=True):
        (link,) = example.links
        assert text == f"{example.premise} {link.premise_text} {token} {link.hypothesis_text};"
        assert token in model.backbone.tokenizer.tokenize(text)


@pytest.mark.parametrize("style", ["typed", "plain", "key-value"])
@pytest.mark.parametrize("title", ["Jeff Bridges", "The Lord of the Rings"])
@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("Born", "4 December 1949"),
        ("Died", "1900"),
        ("Spouse", "A man who was married"),
        ("Place of birth", "Paris"),
        ("Years active", "1951-2019"),
        ("Budget", "$5 million"),
        ("Employees", "300"),
    ],
)
def test_a_rows_key_is_found_in_its_sentence(style, title, key, value):
    text, rows = premise_of([Table(title, [(key, [value])])], style)
    assert row_key(text[slice(*rows[-1])], style) == key.lower()


def small_wordnet(folder):
    """WordNet's database files, in which a synset's number is its place in bytes."""
    senses = {
        "noun": [
            ("Born", "nuclear physicist born in Germany in 1882"),
            ("genre", "a kind of picture that an artist paints"),
            ("genre", "a style of songs and music"),
            ("child", "a young person"),
        ],
        "verb": [("bear", "give life to")],
    }
    folder.mkdir()
    for part, pos in (("noun", "n"), ("verb", "v"), ("adj", "a"), ("adv", "r")):
        lines, places = "  1 WordNet 3.0 Copyright\n", {}
        for lemma, gloss in senses.get(part, ()):
            places.setdefault(lemma.lower(), []).append(f"{len(lines):08}")
            lines += f"{len(lines):08} 00 {pos} 01 {lemma} 0 000 | {gloss}\n"
        index = (f"{w} {pos} {len(at)} 0 {len(at)} 0 {' '.join(at)}\n" for w, at in places.items())
        (folder / f"data.{part}").write_text(lines)
        (folder / f"index.{part}").write_text("".join(index))
        (folder / f"{part}.exc").write_text({"n": "children child", "v": "born bear"}.get(pos, ""))
    return folder


def test_kg_explicit_defines_keys_in_their_rows_sense(build, train, tmp_path):
    tables = [
        {"title": "Max Planck", "Born": "23 April 1858, Kiel, Germany", "Xqzv": "1"},
        {"title": "Abbey Road", "Genre": "rock music", "Children": "none"},
        {"title": "Mona Lisa", "Genre": "portrait painting"},
    ]
    pairs = pd.DataFrame({"premise": tables, "hypothesis": "It is old.", "label": NLI})
    bundle = build({"train": pairs, "dev": pairs})
    wordnet = small_wordnet(tmp_path / "wordnet")
    backbone = tiny_backbone(tmp_path / "long", max_position_embeddings=512)
    run = train(tmp_path / "out", model="kg-explicit", wordnet=wordnet, backbone=backbone).out
    shutil.rmtree(wordnet)
    born, music, painting = (
        text.removeprefix(example.premise)
        for text, example in zip(opened(run).premises(bundle["dev"]), bundle["dev"], strict=True)
    )
    assert born == " born: give life to."
    assert music == " genre: a style of songs and music. children: a young person."
    assert painting == " genre: a kind of picture that an artist paints."
    with pytest.raises(RelgridError, match="has no definitions"):
        train(tmp_path / "out", model="kg-explicit", wordnet="builtin", overwrite=True)
    found = relgrid.predict(run, pairs, precision="float32")
    np.testing.assert_allclose(shares(found), shares(run), atol=1e-5)


def test_unfit_or_pickled_weights_and_a_models_own_code_are_refused(task, train, tmp_path):
    folder = Path(shutil.copytree(task.backbone, tmp_path / "model"))
    config = json.loads((folder / "config.json").read_text())
    for change in ({"num_hidden_layers": 2}, {"intermediate_size": 8}):
        (folder / "config.json").write_text(json.dumps(config | change))
        with pytest.raises(RelgridError, match="do not fit"):
            train(backbone=folder)
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(RelgridError, match="Pickled weights are not read"):
        train(backbone=folder)
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(RelgridError, match="--trust-remote-code"):
        train(backbone=folder)
    assert not (tmp_path / "ran").exists()
