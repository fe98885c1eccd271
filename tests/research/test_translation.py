"""Translating with real models, and the five ways to train across languages."""

import csv
import json
from collections import Counter
from types import SimpleNamespace

import pandas as pd
import pytest
import torch

import relgrid
from relgrid import RelgridError
from relgrid.research.translation.bertscore import greedy_f1
from relgrid.research.translation.rating import diverse, write_sheet
from relgrid.research.translation.round_trip import Trip, chunks
from relgrid.research.translation.translator import direction
from relgrid_cli.app import app
from tests.helpers.corpus import MINI

pytestmark = pytest.mark.slow

MODELS = ["--model", "google/flan-t5-small", "--scorer", MINI]
ROWS = [
    ("The dog is black.", "E"), ("The house is small.", "C"), ("The man has a dog.", "N"),
    ("Flibbertigibbets gallivant lackadaisically.", "N"),
]  # fmt: skip


def translate(*arguments):
    app(["translate", *map(str, arguments), *MODELS], exit_on_error=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, cache):
    """English in data/, German in german/de/, and that German back in back/en/."""
    folder = tmp_path_factory.mktemp("translation")
    (folder / "data" / "tables").mkdir(parents=True)
    (folder / "data" / "tables" / "T1.json").write_text('{"title": "Rex", "Kind": "animal"}')
    for split in ("train", "dev"):
        rows = "".join(f"T1,{text},{label}\n" for text, label in ROWS)
        (folder / "data" / f"{split}.csv").write_text("table_id,hypothesis,label\n" + rows)
    translate(folder / "data", "--to", "de", "--out", folder / "german", "--sample", 2)
    translate(folder / "german" / "de" / "dev.jsonl", "--hypothesis-language", "de", "--to", "en",
              "--out", folder / "back")  # fmt: skip
    return folder


def test_a_weak_translation_is_flagged_and_a_sample_exported(folder):
    frame = pd.read_json(folder / "german" / "de" / "dev.jsonl", lines=True)
    assert "ist schwarz" in frame.hypothesis[0] and frame.label.tolist() == list("ECNN")
    assert frame.weak.tolist() == [*(frame.bert_score[:3] < 0.85), True]
    exact = frame.back_translation == frame.original_hypothesis
    assert exact.any() and (frame.bert_score[exact] > 0.999).all()
    assert (frame.bert_score[~exact] < 0.99).all() and 0 < frame.weak.sum() < 4
    assert len(pd.read_csv(next(folder.glob("german/to-rate-de-*.csv")))) == 2


def test_a_second_translation_loads_no_model_and_keeps_ratings(folder, monkeypatch):
    monkeypatch.setattr("relgrid.research.translation.round_trip.Translator", None)
    sheet = next(folder.glob("german/to-rate-de-*.csv"))
    sheet.write_text(rated := sheet.read_text().replace(",,", ",5,"))
    translate(folder / "data", "--to", "de", "--out", folder / "german", "--sample", 2)
    assert sheet.read_text() == rated
    for out in ("data", "german"):
        with pytest.raises(RelgridError, match="holds other files"):
            translate(folder / "data" / "dev.csv", "--to", "de", "--out", folder / out)


def test_a_text_that_was_only_copied_is_weak():
    assert Trip("The  Dog.", "the dog", 1).is_weak("the dog", 0.85)
    assert not Trip("Der Hund", "the dog", 1).is_weak("the dog", 0.85)


def test_an_added_text_changes_one_chunk():
    texts = [f"text {number}" for number in range(5_000)]
    before, after = (list(chunks(each)) for each in (texts, ["new", *texts]))
    assert len(before) > 3 and before[1:] == after[1:]


def test_each_family_gets_its_documented_codes():
    def way(tokens, kind, *languages):
        vocabulary = {token: number for number, token in enumerate(tokens.split())}
        return direction(SimpleNamespace(get_vocab=lambda: vocabulary), kind, *languages)

    assert way("<2en> <2or>", "t5", "en", "or") == ("<2or> ", None, None)
    assert way("eng_Latn ory_Orya", "m2m_100", "en", "or") == ("", "eng_Latn", 1)
    codes = "eng_Latn pes_Arab prs_Arab kor_Hang nob_Latn tgl_Latn"
    found = [way(codes, "m2m_100", code, "en").source_code for code in ("fa", "ko", "no", "fil")]
    assert found == ["pes_Arab", "kor_Hang", "nob_Latn", "tgl_Latn"]
    assert way("<2en> <2no>", "t5", "en", "nb").prefix == "<2no> "
    assert way("a", "t5", "de", "en").prefix == "translate German to English: "
    for tokens in ("<2en>", "eng_Latn", "a"):
        with pytest.raises(RelgridError, match="does not have the language hi"):
            way(tokens, "t5", "en", "hi")


def test_bertscore_by_hand():
    first, second = torch.tensor([[2.0, 0], [0, 1]]), torch.tensor([[1.0, 0]])
    assert greedy_f1(first, second) == pytest.approx(2 / 3) and greedy_f1(first, second[:0]) == 0


def test_the_sample_has_each_kind_and_no_formula(tmp_path):
    kinds = ["the river is long", "she was born early", "its album sold well"]
    texts = [f"{kind} {number}" for kind in kinds for number in range(20)]
    assert {text.rpartition(" ")[0] for text in diverse(texts, 3)} == set(kinds)
    with write_sheet(tmp_path, "de", [("=1+1", "x")]).open() as file:
        assert list(csv.reader(file))[1][0] == "'=1+1"


@pytest.fixture(scope="module")
def bundle(folder):
    (folder / "words.tab").write_text("02084071-n\tdeu:lemma\tHund\n")
    inputs = [folder / "data", folder / "german", f"test_translated={folder}/back/en/dev.jsonl"]
    return relgrid.build(
        inputs, folder / "bundle", omw=folder / "words.tab", conceptnet="none", encoder="none"
    )


@pytest.mark.parametrize(("languages", "pairs"), [("de", 4), ("en", 4), ("en,de", 8), (None, 8)])
def test_each_strategy_gives_results_by_language(bundle, train, languages, pairs):
    """The fifth is the score of English training on the split that was translated back."""
    metrics = (run := train(bundle, train_language=languages)).metrics
    found = metrics["by_language"]
    assert metrics["training_pairs"] == pairs
    assert {split: set(of) for split, of in found.items()} == {
        "dev": {"de", "en"},
        "test_translated": {"de"},
    }
    dev = pd.read_parquet(run.out / "predictions.parquet").query("split == 'dev'")
    for code, rows in dev.groupby("language"):
        counted = found["dev"][code]
        assert counted["accuracy"] == (rows.label == rows.prediction).mean()
        cells = {(a, b): n for a, row in counted["confusion"].items() for b, n in row.items() if n}
        assert cells == Counter(zip(rows.label, rows.prediction, strict=True))


def test_two_runs_are_compared_and_one_predicts_in_german(bundle, train, command, folder, tmp_path):
    first, second = (
        train(bundle, tmp_path / code, train_language=code).out for code in ("en", "de")
    )
    found = json.loads(command("compare", first, second, "--first-language", "en", "--json"))
    a, b = (
        pd.read_parquet(run / "predictions.parquet").query("split == 'dev'")
        for run in (first, second)
    )
    same = (
        a[a.language == "en"].prediction.to_numpy() == b[b.language == "de"].prediction.to_numpy()
    )
    assert found["dev"]["de"]["agreement"] == same.mean()
    assert "100.0% agree" in command("compare", first, first)
    new = pd.DataFrame({"premise": ["An animal"], "hypothesis": ["Die Hunde"]})
    links = relgrid.predict(second, new, hypothesis_language="de").links[0]
    assert links[0]["sentence"] == "animal is a broader term for hund"
