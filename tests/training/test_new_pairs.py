"""`Linker.examples`, `relgrid.load`, and the manual's recipes for them."""

import json
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch
from transformers import AutoTokenizer

import relgrid
from tests.helpers.corpus import MINI
from tests.helpers.places import ROOT
from tests.helpers.training import shares, tiny_backbone

pytestmark = pytest.mark.slow
QUESTIONS = "\n".join(
    json.dumps({"question": "A dog is an", "choices": choices, "answer": "B"})
    for choices in (["cat", "animal", "east coast"], ["city", "animal"])
)


def recipes(page, start):
    """The page's Python blocks, from a heading to the next of the second level."""
    text = (ROOT / "docs" / page).read_text()
    text = text[text.index(start) :].split("\n## ")[0] if start else text
    return "".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))


def test_new_examples_are_the_bundles(demo, demo_path, task):
    stored, linker = demo["dev"][:], relgrid.Linker.from_bundle(demo_path)
    new = linker.examples([(example.premise, example.hypothesis) for example in stored])
    assert [example.links for example in new] == [example.links for example in stored]
    collate = demo.collator(AutoTokenizer.from_pretrained(task.backbone))
    ours, theirs = collate([stored[0], *pickle.loads(pickle.dumps(new[1:]))]), collate(stored)
    for batch in (ours, theirs):
        batch["link_vectors"] = batch["link_vectors"][batch.pop("link_vector_index")]
    assert (ours.pop("labels")[1:] == -100).all()
    torch.testing.assert_close(ours, {name: theirs[name] for name in ours}, atol=0.01, rtol=0)

    assert linker.examples([]) == []
    assert collate(linker.examples([("", "zzxq")]))["link_vectors"].shape == (0, demo.dimension)
    (table,) = linker.examples([({"title": "Rex", "Species": "dog"}, "An animal.")])
    assert table.premise_rows and table.links
    with pytest.raises(TypeError, match="Item 0 is not a"):
        linker.examples(("A dog.", "An animal."))
    with pytest.raises(relgrid.RelgridError, match="from_bundle"):
        collate(relgrid.Linker(conceptnet="none").examples([("A dog.", "An animal.")]))


@pytest.mark.parametrize("model", ["linked-transformer", "trans-kblstm", "tok-ktrans"])
def test_a_loaded_run_answers_as_predict_does(model, demo, train):
    run = train(demo, model=model).out
    expected = relgrid.predict(run, demo, precision="float32", top_links=99).query("split == 'dev'")
    answer, pairs = relgrid.load(run, precision="float32"), expected[["premise", "hypothesis"]]
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lambda pair: answer([pair])[0], pairs.itertuples(index=False)))
    for ours, theirs, example in zip(found, expected.itertuples(), demo["dev"], strict=True):
        assert ours["probabilities"] == pytest.approx(theirs.probabilities, abs=1e-3)
        assert ours["label"] == max(ours["probabilities"], key=ours["probabilities"].get)
        assert {x["sentence"] for x in ours["links"]} == {x.sentence for x in example.links}
    assert answer([]) == []


@pytest.mark.parametrize(
    ("kind", "model"),
    [
        ("bert", "transformer"),
        *(
            (kind, "linked-transformer")
            for kind in ("bert", "roberta", "mpnet", "deberta", "deberta-v2", "modernbert")
        ),
    ],
)
def test_each_architecture_is_served_as_it_was_scored(kind, model, task, train, tmp_path):
    backbone = tiny_backbone(tmp_path / kind, kind, initializer_range=0.3, num_hidden_layers=2)
    run = train(backbone=backbone, model=model, dev_split="none").out
    pairs, expected = task.splits["dev"], shares(run)[:12]
    assert np.ptp(expected, axis=0).max() > 0.001
    padded = [*zip(pairs.premise, pairs.hypothesis, strict=True), ("we saw " * 20, "a")]
    for precision, tolerance in (("float32", 1e-5), ("auto", 0.02)):
        found = pd.DataFrame(relgrid.load(run, precision=precision)(padded)[:-1])
        np.testing.assert_allclose(shares(found), expected, atol=tolerance)


def test_a_loaded_run_chooses(build, write, train, tmp_path):
    build(write("train.jsonl", QUESTIONS))
    answer = relgrid.load(train(tmp_path / "out", model="linked-transformer", epochs=8).out)
    (found,) = answer([("A cat is an", ["city", "east coast", "animal"])])
    assert (found["label"], found["links"][0]["relation"]) == ("animal", "IsA")
    assert sum(found["probabilities"].values()) == pytest.approx(1)


def test_the_manuals_recipes_run(demo, demo_path, task, build, write, train, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build(write("train.jsonl", QUESTIONS), tmp_path / "out" / "questions")
    (tmp_path / "out" / "demo").symlink_to(demo_path)
    train(demo, tmp_path / "runs" / "demo", model="linked-transformer")
    names = {"relgrid": relgrid, "bundle": demo}
    exec(recipes("loading.md", "## For a language model"), names)
    assert names["facts"] and names["states"].shape == (names["graphs"].num_nodes, 16)
    exec(recipes("training.md", "### One pair at a time"), names)
    assert names["found"]["label"] in demo.labels and names["found"]["links"]
    script = recipes("attach.md", None).replace(f"sentence-transformers/{MINI}", task.backbone)
    exec(script.replace("collator(tokenizer)", "collator(tokenizer, max_length=64)"), names)
    assert names["logits"].shape == (1, 3)
    assert names["model"].links.score.embeddings.any()
