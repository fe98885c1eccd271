"""Each model trained on CUDA, and read back on either device."""

from typing import get_args

import numpy as np
import pytest
import torch
import transformers

import relgrid
from relgrid.attaching.hooks import ARCHITECTURES
from relgrid.settings.training import ModelName
from tests.helpers.corpus import MINI
from tests.helpers.places import ROOT
from tests.helpers.training import shares
from tests.training.test_attach import text_of, tiny
from tests.training.test_models import small_wordnet


@pytest.fixture(scope="module")
def tables_and_facts(tmp_path_factory, cache):
    folder = tmp_path_factory.mktemp("facts")
    (folder / "facts.txt").write_text("Coffee is a drink.\nA dessert is sweet.\n")
    relgrid.build(ROOT / "relgrid.toml", folder / "bundle", facts=folder / "facts.txt")
    return folder / "bundle"


@pytest.mark.parametrize("model", get_args(ModelName))
def test_a_model_trains_and_answers_the_same_on_a_cpu(model, tables_and_facts, task, tmp_path):
    settings = {} if model in ("dman", "sentence-encoder") else {"backbone": task.backbone}
    if model == "kg-explicit":
        settings |= {"wordnet": small_wordnet(tmp_path / "wordnet"), "sense_encoder": MINI}
    run = relgrid.train(tables_and_facts, tmp_path / "run", model=model, epochs=2, **settings)
    pairs = ROOT / "examples" / "demo"
    expected = shares(relgrid.predict(run.out, pairs, device="cpu", precision="float32"))
    np.testing.assert_allclose(shares(relgrid.predict(run.out, pairs)), expected, atol=0.02)
    assert run.metrics["hardware"].startswith("cuda")


@pytest.mark.parametrize(
    "settings",
    [{"model": "linked-transformer"}, {"model": "trans-kblstm"}, {"freeze": "tuned"}],
    ids=str,
)
def test_a_stopped_run_resumes(settings, train, stop_at, tmp_path):
    settings = {"epochs": 3, "batch_size": 8} | settings
    straight = train(out=tmp_path / "straight", **settings)
    stop_at(4)
    with pytest.raises(KeyboardInterrupt):
        train(**settings)
    np.testing.assert_allclose(shares(train(**settings).out), shares(straight.out), atol=1e-4)


def test_links_solve_the_relation_task_in_16_bits(train, task):
    settings = {"model": "linked-transformer", "epochs": 12, "patience": 12, "batch_size": 8}
    run = train(precision="auto", **settings)
    assert run.metrics["accuracy"]["test"] == 1
    premise, hypothesis, label = task.splits["test"].iloc[2]
    assert relgrid.load(run.out)([(premise, hypothesis)])[0].label == label


def test_a_full_device_gets_advice(train, spare_memory, tmp_path):
    spare_memory(0)
    with pytest.raises(relgrid.RelgridError, match="out of memory"):
        train(backbone="sentence-transformers/all-mpnet-base-v2")


@pytest.mark.parametrize("kind", ARCHITECTURES)
@pytest.mark.parametrize("half", ["bf16", "fp16"])
def test_an_attached_model_starts_plain_and_learns_in_trainer(kind, half, demo, task, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(task.backbone)
    collate = demo.collator(tokenizer, max_length=121)
    batch = {name: part.cuda() for name, part in collate(demo["train"][:]).items()}
    model = tiny(kind).cuda()
    plain = model(**text_of(batch)).logits
    torch.testing.assert_close(relgrid.attach(model, demo)(**batch).logits, plain)

    arguments = transformers.TrainingArguments(tmp_path, max_steps=12, **{half: True})
    transformers.Trainer(model, arguments, collate, demo["train"]).train()
    assert all(weight.isfinite().all() and weight.any() for weight in model.links.parameters())
