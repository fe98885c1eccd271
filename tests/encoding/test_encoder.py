import json
import shutil
import subprocess
import sys
import threading
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer

from relgrid import RelgridError
from relgrid.encoding.encoder import Encoder
from relgrid.runtime import devices
from relgrid.runtime.hub import find_model, local_folder
from relgrid.settings.encoder import EncoderSettings

pytestmark = pytest.mark.slow

MINI = "sentence-transformers/all-MiniLM-L6-v2"
ODD = ["İstanbul 😀 is a kind of 城市", "x", "  spaced\tout ", "long " * 300]


def lowest_cosine(a, b):
    return ((a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)).min()


@pytest.fixture(scope="module")
def encoder():
    return Encoder(find_model(MINI), EncoderSettings())


def test_every_stored_vector_is_the_stock_one(demo):
    texts = demo.store.vector_texts.to_pylist()
    assert lowest_cosine(demo.vectors, SentenceTransformer(MINI).encode(texts)) >= 0.999


@pytest.mark.parametrize(
    ("name", "precision", "fused"),
    [
        (MINI, "float32", True),
        ("all-mpnet-base-v2", "auto", True),
        ("FacebookAI/roberta-base", "auto", True),
        ("distilbert/distilbert-base-uncased", "auto", False),
    ],
)
def test_other_models_match_stock(demo, name, precision, fused):
    model = find_model(name)
    encoder = Encoder(model, EncoderSettings(precision=precision, device="cpu"))
    texts = demo.store.vector_texts.to_pylist()[:16] + ODD
    expected = SentenceTransformer(model.name, device="cpu").encode(texts, batch_size=4)
    assert lowest_cosine(encoder.encode(texts), expected) >= 0.999
    assert "padded" not in encoder.path
    assert ("fused" in encoder.path) == fused


def test_mpnet_stays_accurate_after_an_abbreviation():
    places = ("israel", "oklahoma", "mississippi", "sri lanka", "fargo", "denver", "berkeley")
    texts = [f"{a} {b} u.s." for a in places for b in ("is part of", "is in the same category as")]
    encoder = Encoder(find_model("all-mpnet-base-v2"), EncoderSettings())
    assert lowest_cosine(encoder.encode(texts), encoder.stock.encode(texts)) >= 0.9999


def test_the_usual_encoders_load_without_the_library(demo_path):
    """The demo has put the model on this machine."""
    code = f"""
import sys
from relgrid.encoding.encoder import Encoder, EncoderSettings
from relgrid.runtime.hub import find_model
print(Encoder(find_model({MINI!r}), EncoderSettings(device="cpu")).encode(["a"]).shape)
print("transformers" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "(1, 384)\nFalse\n"


@pytest.mark.parametrize(
    ("name", "file", "change"),
    [
        (MINI, "config", {}),
        ("all-mpnet-base-v2", "config", {}),
        (MINI, "sentence_bert_config", {"max_seq_length": 8}),
        (MINI, "tokenizer_config", {"do_lower_case": False}),
        (MINI, "1_Pooling/config", {"pooling_mode_max_tokens": True}),
        (MINI, "config", {"hidden_act": "relu"}),
    ],
    ids=range(6),
)
def test_reading_the_files_gives_the_librarys_vectors(tmp_path, name, file, change):
    model = find_model(name)
    SentenceTransformer(model.name)
    shutil.copytree(local_folder(model), tmp_path / "model")
    path = tmp_path / "model" / f"{file}.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    settings = EncoderSettings(precision="float32", device="cpu")
    encoder, texts = Encoder(find_model(str(tmp_path / "model")), settings), [*ODD, "A <pad> Dog"]
    assert bool(encoder.plain) == (not change or "max_seq_length" in change)
    np.testing.assert_allclose(encoder.encode(texts), encoder.stock.encode(texts), atol=2e-5)


def test_a_folder_with_its_own_prompt_and_pooling(tmp_path):
    stock = SentenceTransformer(MINI, prompts={"query": "query: "}, default_prompt_name="query")
    stock[1] = type(stock[1])(384, "cls")
    stock.save(str(tmp_path))
    encoder = Encoder(find_model(str(tmp_path)), EncoderSettings())
    assert lowest_cosine(encoder.encode(ODD), stock.encode(ODD)) >= 0.999


@given(
    st.lists(
        st.text(st.one_of(st.sampled_from("ab .'\t\u0301城"), st.characters(codec="utf-8"))),
        min_size=1,
    )
)
def test_tokenizing_by_word_equals_the_tokenizer(encoder, texts):
    found = {
        row: ids.tolist()
        for rows, batch in encoder.engine.batcher.batches(texts, 16)
        for row, ids in zip(rows, batch, strict=True)
    }
    assert [found[row] for row in range(len(texts))] == encoder.stock.tokenizer(
        texts, truncation=True
    )["input_ids"]


def test_out_of_memory_shrinks_the_batch_and_then_fails_loudly(encoder, monkeypatch):
    texts = [f"dog {number} is a kind of animal" for number in range(30)]
    expected, network, fits = encoder.encode(texts), encoder.network, 4

    def small(ids):
        if len(ids) > fits:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return network(ids)

    monkeypatch.setattr(encoder, "network", small)
    monkeypatch.setattr(encoder.engine, "batch_tokens", encoder.engine.batch_tokens)
    assert lowest_cosine(encoder.encode(texts), expected) > 0.9999
    fits = 0
    with pytest.raises(RelgridError, match="even for one sentence"):
        encoder.encode(texts)


@pytest.mark.parametrize("count", [20, 200])
def test_vectors_do_not_depend_on_the_cores(encoder, count, request):
    texts = [f"dog {number} is a kind of {'wild ' * (number % 3)}animal" for number in range(count)]
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    found = []
    for threads in (1, 3):
        torch.set_num_threads(threads)
        found.append(encoder.encode(texts))
        assert torch.get_num_threads() == threads
    np.testing.assert_array_equal(*found)


def test_a_small_call_stays_in_the_callers_thread(encoder, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)
    threads = set()

    def compute(ids):
        threads.add(threading.current_thread())
        return ids[:, :1]

    encoder.engine.run(ODD, compute, 1)
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize("name", [MINI, "sentence-transformers/all-mpnet-base-v2"])
def test_a_served_call_of_several_lengths_takes_one_pass(name, monkeypatch):
    served = Encoder(find_model(name), EncoderSettings(precision="float32"), "cpu")
    texts = [*ODD[:3], "a dog is a kind of animal", "a cat is a kind of animal", "y"]
    expected = served.encode(texts)
    served.engine.is_repeatable = False
    monkeypatch.delattr(type(served.network), "__call__")
    np.testing.assert_allclose(served.encode(texts), expected, atol=1e-5)
    assert served.encode([]).shape == (0, served.dimension)


def test_a_served_encoder_stays_accurate_with_16_bit_weights():
    served = Encoder(find_model(MINI), EncoderSettings(), "cpu", is_repeatable=False)
    exact = Encoder(find_model(MINI), EncoderSettings(precision="float32"), "cpu")
    assert "16" in served.path
    assert lowest_cosine(served.encode(ODD), exact.encode(ODD)) >= 0.999


def test_an_overflow_is_computed_again_in_full_precision(encoder, monkeypatch):
    expected, network = encoder.encode(ODD), encoder.network
    monkeypatch.setattr(encoder, "network", lambda ids: network(ids) * torch.inf)
    assert lowest_cosine(encoder.encode(ODD), expected) >= 0.999


@pytest.mark.parametrize("name", ["cuda:99", "tpu", "cpu:x"])
def test_an_absent_device_is_an_error(name):
    with pytest.raises(RelgridError, match="There is no device"):
        devices.choose_device(name)


@pytest.mark.parametrize("name", ["./no/such/folder", "not a/valid/name"])
def test_an_unknown_model_is_an_error(name):
    with pytest.raises(RelgridError, match="--encoder"):
        find_model(name)
