"""Real-valued labels and single texts, from a build through training to prediction."""

import pandas as pd
import pytest
import torch
from scipy.stats import spearmanr
from sklearn.metrics import f1_score
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import relgrid
from relgrid.training.run.metrics import answers, macro_f1
from tests.helpers.training import NLI


@pytest.fixture(scope="module")
def prices(task, tmp_path_factory):
    """The task with numbers in the thousands for its labels."""
    out = tmp_path_factory.mktemp("prices")
    splits = {
        name: pairs.assign(label=[1000 * NLI.index(x) + n / 4 for n, x in enumerate(pairs.label)])
        for name, pairs in task.splits.items()
    }
    relgrid.build(splits, out, **task.sources)
    return out, splits


def test_macro_f1_counts_classes_that_are_only_predicted():
    frame = pd.DataFrame({"label": list("aabbbc"), "prediction": list("abbbdd")})
    expected = f1_score(frame.label, frame.prediction, average="macro")
    assert macro_f1(answers(frame)) == pytest.approx(expected)


@pytest.mark.slow
def test_a_regression_is_learned_in_its_own_unit(prices, train, command, tmp_path):
    bundle, splits = prices
    run = train(bundle, model="linked-transformer", epochs=12, dev_split="none", learning_rate=0.02)
    stored = pd.read_parquet(run.out / "predictions.parquet").query("split == 'test'")
    expected = spearmanr(splits["test"].label, stored.prediction).statistic
    assert run.metrics["spearman"]["test"] == pytest.approx(expected)
    assert list(stored.prediction) == pytest.approx(list(splits["test"].label), abs=400)
    assert "accuracy" not in run.metrics and "spearman" in str(run)

    pairs = splits["test"][["premise", "hypothesis"]]
    again = relgrid.predict([run.out], {"test": pairs}, precision="float32")
    assert list(again.prediction) == pytest.approx(list(stored.prediction), abs=0.1)
    loaded = relgrid.load(run.out, precision="float32")(pairs)
    assert [a["label"] for a in loaded] == pytest.approx(list(stored.prediction), abs=0.1)
    assert "Spearman on test" in command("predict", run.out, run.out, bundle)


@pytest.mark.slow
def test_a_grid_compares_regressions(prices, task, command, tmp_path):
    models = "transformer,trans-kblstm,relation-counts,dman"
    flags = "--seeds", 0, "--epochs", 1, "--backbone", task.backbone, "--lstm-size", 4
    assert "Spearman" in command("grid", prices[0], "--out", tmp_path, "--models", models, *flags)
    results = pd.read_parquet(tmp_path / "results.parquet").set_index(["model", "split"])
    for model in models.split(","):
        (metrics,) = tmp_path.glob(f"runs/*/*/{model}/*/metrics.json")
        expected = pd.read_json(metrics, typ="series").spearman["test"]
        assert results.spearman[model, "test"] == pytest.approx(expected)


def test_an_attached_model_has_the_squared_error(prices, task):
    bundle, tokenizer = relgrid.open(prices[0]), AutoTokenizer.from_pretrained(task.backbone)
    model = relgrid.attach(
        AutoModelForSequenceClassification.from_pretrained(task.backbone), bundle
    )
    output = model(**bundle.collator(tokenizer)(bundle["dev"][:]))
    errors = output.logits.squeeze(1) - torch.tensor(list(prices[1]["dev"].label))
    torch.testing.assert_close(output.loss, errors.square().mean())


@pytest.mark.slow
def test_a_single_text_is_read_once(task, train, tmp_path):
    splits = {
        name: pd.DataFrame({"text": pairs.premise + " " + pairs.hypothesis, "label": pairs.label})
        for name, pairs in task.splits.items()
    }
    relgrid.build(splits, tmp_path / "texts", **task.sources)
    bundle, tokenizer = (
        relgrid.open(tmp_path / "texts"),
        AutoTokenizer.from_pretrained(task.backbone),
    )
    texts = list(splits["dev"].text)
    for length in (12, 60):
        batch = bundle.collator(tokenizer, max_length=length)(bundle["dev"][:])
        plain = tokenizer(texts, padding=True, truncation=True, max_length=length)
        assert batch["input_ids"].tolist() == plain["input_ids"]
    (link,), cells = bundle["dev"][0].links, batch["link_index"][batch["link_index"][:, 0] == 0]
    words = [tokenizer.decode(batch["input_ids"][0, cells[:, side].unique()]) for side in (1, 2)]
    assert [w.replace(" ##", "") for w in words] == [link.premise_text, link.hypothesis_text]

    for model in ("transformer", "trans-kblstm", "linked-transformer"):
        run = train(bundle, tmp_path / model, model=model).out
        stored = pd.read_parquet(run / "predictions.parquet").query("split == 'dev'")
        found = relgrid.load(run, precision="float32")(texts)
        for answer, shares in zip(found, stored.probabilities, strict=True):
            assert answer["probabilities"] == pytest.approx(shares, abs=1e-5)
