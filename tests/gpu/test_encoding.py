"""What CUDA encodes, ranks and translates, beside the CPU in float32."""

import json

import numpy as np
import pytest

import relgrid
from relgrid.encoding.encoder import Encoder
from relgrid.encoding.networks import cosines
from relgrid.runtime.hub import find_model
from relgrid.settings.encoder import EncoderSettings
from tests.helpers.corpus import MINI
from tests.helpers.places import ROOT
from tests.helpers.training import tiny_backbone

MPNET = "sentence-transformers/all-mpnet-base-v2"
WORDS = ["dog", "st. louis", "1852", "Ukmergė", "ice cream", "photosynthesis", "it " * 300, ""]
TEXTS = [f"{a} {how} {b}" for a in WORDS for b in WORDS for how in ("is a kind of", "can")]
ON_CPU = {"device": "cpu", "precision": "float32"}


def encoder(name=MINI, **settings):
    return Encoder(find_model(name), EncoderSettings(**settings))


@pytest.mark.parametrize("name", [MINI, MPNET])
@pytest.mark.parametrize(("precision", "kind"), [("auto", "float16"), ("float32", "float32")])
def test_the_fused_encoder_gives_the_librarys_vectors(name, precision, kind):
    ours = encoder(name, precision=precision)
    assert (ours.device.type, ours.path) == ("cuda", f"{kind}, fused")
    vectors = ours.encode(TEXTS, kind)
    assert vectors.dtype == kind
    assert cosines(vectors.astype(np.float32), ours.stock.encode(TEXTS)).min() >= 0.999
    assert ours.encode([]).shape == (0, vectors.shape[1])


def test_a_build_has_the_cpus_vectors(demo, tmp_path):
    relgrid.build(ROOT / "relgrid.toml", tmp_path / "cpu", **ON_CPU)
    pairs = zip(demo["train"], relgrid.open(tmp_path / "cpu")["train"], strict=True)
    vectors = [[example.relation_tensor().sum(0) for example in pair] for pair in pairs]
    ours, theirs = map(np.concatenate, zip(*vectors, strict=True))
    assert cosines(ours[theirs.any(1)], theirs[theirs.any(1)]).min() >= 0.999


def test_batches_shrink_to_the_memory_that_is_left(spare_memory, caplog):
    ours, texts = encoder(), [f"thing {n} is a kind of dog" for n in range(12_000)]
    expected = ours.encode(texts)
    spare_memory(120)
    assert cosines(ours.encode(texts), expected).min() >= 0.9999
    assert "out of memory" in caplog.text


def test_a_device_too_full_for_the_model_is_named(spare_memory):
    spare_memory(0)
    with pytest.raises(relgrid.RelgridError, match="out of memory"):
        encoder(MPNET)


@pytest.mark.parametrize("kind", ["bert", "distilbert"])
def test_probing_ranks_as_the_cpu_does(kind, write, tmp_path):
    model = tiny_backbone(tmp_path / kind, kind, auto="AutoModelForMaskedLM", initializer_range=1.0)
    rows = "".join(f"{a}{b},IsA,{b}\n{b}{a},IsA,{a}{b}\n" for a in "bcd" for b in "efghij")
    path = write("facts.csv", "head,relation,tail\n" + rows)
    asked = {"model": model, "template": "[X] is a [Y] .", "score_long": True}
    expected = relgrid.probe(path, **asked, **ON_CPU)
    found = relgrid.probe(path, **asked)
    assert (found["facts"], found["precision_at_1"]) == (18, expected["precision_at_1"])
    assert found["mrr"] == pytest.approx(expected["mrr"], rel=0.05)


def test_translation_gives_the_cpus_texts(write, command, tmp_path):
    shape = {"d_kv": 8, "d_ff": 32, "num_decoder_layers": 1, "decoder_start_token_id": 1}
    model = tiny_backbone(tmp_path / "t5", "t5", auto="AutoModelForSeq2SeqLM", **shape)
    path = write("dev.csv", "premise,hypothesis,label\nWe saw a dog.,There is a dog.,entailment\n")

    def translated(name, *flags):
        models = "--model", model, "--scorer", MINI, "--cache", tmp_path / f"{name}-cache"
        command("translate", path, "--to", "de", "--out", tmp_path / name, *models, *flags)
        row = json.loads((tmp_path / name / "de" / "dev.jsonl").read_text())
        return row["premise"], row["hypothesis"], row["label"]

    expected = translated("cpu", "--device", "cpu", "--precision", "float32")
    assert translated("cuda", "--precision", "float32") == expected
    assert translated("half")[2] == "entailment"
