import platform
from functools import partial

import numpy as np
import pyarrow as pa
import pytest
import torch

from relgrid.encoding import eight_bits
from relgrid.encoding.eight_bit_kernels import EightBitProduct, _rounded
from relgrid.encoding.encoder import Encoder
from relgrid.encoding.fused import FusedModel
from relgrid.encoding.kernels import CPU
from relgrid.encoding.networks import cosines
from relgrid.runtime.hub import find_model
from relgrid.settings.encoder import EncoderSettings

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="8 bits are for x86")

WORDS = ("dog", "an animal", "1852", "May 30, 1975", "born", "Paris", "a river", "married")
PHRASES = ("is a kind of", "is the opposite of", "is related to")
TEXTS = [f"{a} {phrase} {b}" for a in WORDS for b in WORDS if a != b for phrase in PHRASES]


def random(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


@pytest.mark.parametrize("outputs", [32, 64, 256])
def test_products_are_within_two_percent(outputs):
    weight, bias, x, residual = (
        random(outputs, 64),
        random(outputs),
        random(80, 64),
        random(outputs),
    )
    if outputs > 64:
        x[:, 5], weight[:, 5] = 300 + 100 * x[:, 5], weight[:, 5] / 100
    exact, rounded = CPU.product(weight, bias), EightBitProduct(weight, bias, x[:40])
    x, residual = x[40:].clone(), residual.repeat(40, 1)
    for use in (lambda p: p(x), lambda p: p.then_gelu(x), lambda p: p.plus(x, residual)):
        expected = use(exact)
        assert (use(rounded) - expected).norm() < 0.02 * expected.norm()


def test_the_largest_inputs_do_not_saturate():
    weight = _rounded(random(512, 64).sign(), random(8, 64))
    one_by_one = weight.times(128 + 127 * torch.eye(64)).sum(0)
    torch.testing.assert_close(
        weight.times(torch.full((1, 64), 255.0))[0], one_by_one, atol=0.1, rtol=0
    )


def test_rounding_errors_cancel_for_typical_inputs():
    weight, typical = random(64, 512), random(4, 512)
    errors = _rounded(weight, typical).times(128 + torch.eye(512)) - weight.T
    assert (typical @ errors).norm() < 0.5 * (random(5, 512)[:4] @ errors).norm()


@pytest.fixture(scope="module")
def loaded():
    encoder = Encoder(find_model("all-MiniLM-L6-v2"), EncoderSettings(device="cpu"))
    return encoder, encoder.encode(TEXTS)


@pytest.fixture
def encoder(loaded, monkeypatch):
    """An encoder to which TEXTS is a large call."""
    monkeypatch.setattr(eight_bits, "MIN_TEXTS", len(TEXTS))
    monkeypatch.setattr(eight_bits, "SAMPLE_TEXTS", 24)
    monkeypatch.setattr(eight_bits, "has_fast_eight_bits", lambda: True)
    return loaded[0]


@pytest.mark.slow
def test_a_large_call_is_accurate_and_the_same_on_any_cores(encoder, loaded, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    found = []
    for threads in (1, 3):
        torch.set_num_threads(threads)
        found.append(encoder.encode(TEXTS))
    np.testing.assert_array_equal(*found)
    assert 0.999 < cosines(found[0], loaded[1]).min() < 0.99999


@pytest.mark.slow
def test_short_and_repetitive_texts_are_not_rounded(encoder):
    odd = ["", "required", "long " * 40, "dog dog dog dog dog"]
    vectors = encoder.encode(odd + TEXTS)
    assert cosines(vectors[: len(odd)], encoder.encode(odd)).min() > 0.9999
    assert cosines(vectors[-9:], encoder.encode(TEXTS[-9:])).min() < 0.9999
    assert encoder._in_eight_bits(pa.array([*WORDS[:3]] * len(TEXTS))) is None


@pytest.mark.slow
@pytest.mark.parametrize(("spoiled", "is_used"), [(-1, True), (0, False)])
def test_inaccurate_layers_fall_to_wider_ones(encoder, loaded, monkeypatch, spoiled, is_used):
    def in_eight_bits(*arguments, original=eight_bits._in_eight_bits):
        model = original(*arguments)
        model.layers[spoiled].narrow.weight.steps *= 2
        return model

    monkeypatch.setattr(eight_bits, "_in_eight_bits", in_eight_bits)
    vectors = encoder.encode(TEXTS)
    assert cosines(vectors, loaded[1]).min() > 0.999
    assert np.array_equal(vectors, loaded[1]) != is_used


@pytest.mark.slow
@pytest.mark.parametrize(("precision", "count"), [("auto", -1), ("float32", None)])
def test_a_small_call_and_float32_calibrate_nothing(encoder, monkeypatch, precision, count):
    monkeypatch.setattr(encoder, "settings", EncoderSettings(precision=precision))
    monkeypatch.delattr(eight_bits, "accurate_model")
    assert len(encoder.encode(TEXTS[:count])) == len(TEXTS[:count])


@pytest.mark.slow
def test_mpnet_is_not_rounded(encoder, loaded, monkeypatch):
    config = encoder.plain.config | {"model_type": "mpnet"}
    monkeypatch.setattr(encoder, "plain", encoder.plain._replace(config=config))
    np.testing.assert_array_equal(encoder.encode(TEXTS), loaded[1])


@pytest.mark.slow
def test_mpnet_texts_with_a_period_stay_in_float32(encoder, monkeypatch):
    plain, text = encoder.plain, "fargo is part of u.s."
    half = FusedModel(plain.config, plain.weights, torch.float32, CPU)
    half.layers.pop()  # It stands in for 16 bits, which not every CPU has.
    config = plain.config | {"model_type": "mpnet"}
    changes = {"plain": plain._replace(config=config), "path": "bfloat16, fused", "network": half}
    for name, value in changes.items():
        monkeypatch.setattr(encoder, name, value)
    vectors = encoder.encode([text, TEXTS[0]])
    np.testing.assert_array_equal(vectors[:1], encoder._encode_in_float32([text]))
    assert not np.allclose(vectors[1:], encoder._encode_in_float32(TEXTS[:1]), atol=1e-3)
