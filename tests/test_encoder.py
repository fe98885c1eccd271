import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer

from relgrid import RelgridError
from relgrid.encoding import devices
from relgrid.encoding.encoder import Encoder
from relgrid.encoding.models import find_model
from relgrid.settings import EncoderSettings

MINI = "sentence-transformers/all-MiniLM-L6-v2"
ODD = ["İstanbul 😀 is a kind of 城市", "x", "  spaced\tout ", "long " * 600]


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
    texts = demo.store.vector_texts.to_pylist()[:40] + ODD
    expected = SentenceTransformer(model.name, device="cpu").encode(texts, batch_size=4)
    assert lowest_cosine(encoder.encode(texts), expected) >= 0.999
    assert "padded" not in encoder.path
    assert ("fused" in encoder.path) <= fused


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
        for rows, batch in encoder.batcher.batches(texts, 16)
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
    monkeypatch.setattr(encoder, "batch_tokens", encoder.batch_tokens)
    assert lowest_cosine(encoder.encode(texts), expected) > 0.9999
    fits = 0
    with pytest.raises(RelgridError, match="even for one sentence"):
        encoder.encode(texts)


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
