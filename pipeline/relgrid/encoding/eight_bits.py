"""A fused model with 8-bit products, made for one large call and checked on its texts."""

import logging
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from relgrid.arrays import Array
from relgrid.encoding.batches import Batcher
from relgrid.encoding.eight_bit_kernels import BLOCK, EightBitProduct, has_fast_eight_bits
from relgrid.encoding.engine import run_on_cores
from relgrid.encoding.fused import Config, FusedModel
from relgrid.encoding.kernels import CPU, CPU_BATCH_TOKENS, OneDnnProduct, Product
from relgrid.encoding.networks import cosines

MIN_TEXTS = 4096
"""Fewer would hardly repay the rounding of the weights and the check."""
SAMPLE_TEXTS, CALIBRATION_BYTES = 64, 2400
MIN_MEAN_COSINE, MIN_COSINE = 0.99975, 0.9995
"""Of the sample. They leave room for the texts outside it, each of which is to reach 0.999."""
MIN_DISTINCT_TOKENS = 6
type States = Callable[[Tensor], Tensor]
"""Token ids [batch, length] -> [batch, length, width]."""
log = logging.getLogger("relgrid")


def can_speed_up(config: Config) -> bool:
    widths = config["hidden_size"], config["intermediate_size"]
    return has_fast_eight_bits() and not any(width % BLOCK for width in widths)


def accurate_model(
    exact: FusedModel,
    wide: FusedModel,
    texts: pa.Array,
    batcher: Batcher,
    encode: Callable[[States, pa.Array], Array],
) -> States | None:
    """Return the model with the most 8-bit layers that is accurate for these texts, if any is.

    The last layers lose most by rounding, so up to a third are taken from `wide`.
    """
    calibration, sample = _samples(texts)
    is_rounded = np.empty(len(sample), bool)
    for rows, ids in batcher.batches(sample, CPU_BATCH_TOKENS):
        is_rounded[rows] = _is_varied(torch.from_numpy(ids)).numpy()
    if is_rounded.mean() < 1 / 2:
        return None
    sample = sample.filter(is_rounded)
    batches = [torch.from_numpy(ids) for _, ids in batcher.batches(calibration, CPU_BATCH_TOKENS)]
    try:
        model = _in_eight_bits(exact, batches, wide.dtype)
    except (RuntimeError, MemoryError) as error:
        log.debug("8 bits do not fit: %s", error)
        return None
    expected, total = encode(exact, sample), len(model.layers)
    for count in sorted({total - total * sixths // 6 for sixths in range(3)}, reverse=True):
        model.layers[count:] = wide.layers[count:]
        found = cosines(encode(model, sample), expected)
        log.debug("8 bits in %d layers: cosine %.5f, lowest %.5f", count, found.mean(), found.min())
        if found.mean() >= MIN_MEAN_COSINE and found.min() >= MIN_COSINE:
            return partial(_by_variety, model, wide)
    return None


def _is_varied(ids: Tensor) -> Tensor:
    """Return which texts have enough different tokens for rounding errors to average out."""
    distinct = 1 + ids.sort().values.diff().count_nonzero(1)
    return distinct >= max(MIN_DISTINCT_TOKENS, ids.shape[1] / 2)


def _by_variety(rounded: FusedModel, wide: FusedModel, ids: Tensor) -> Tensor:
    """Return the states, from `wide` for texts that are very short or repeat themselves."""
    is_varied = _is_varied(ids)
    if not is_varied.any():
        return wide(ids)
    states = rounded(ids)
    if not is_varied.all():
        states[~is_varied] = wide(ids[~is_varied]).to(states.dtype)
    return states


def _samples(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Return texts to calibrate on, and others to check on, from the shortest to the longest."""
    sizes = pc.binary_length(texts).to_numpy()
    places = np.linspace(0, len(texts) - 1, 2 * SAMPLE_TEXTS - 1).astype(int)
    chosen = sizes.argsort(kind="stable")[places]
    calibration = chosen[1::2]
    every = 1 + sizes[calibration].sum() // CALIBRATION_BYTES
    return texts.take(calibration[::every]), texts.take(chosen[::2])


def _in_eight_bits(exact: FusedModel, batches: list[Tensor], attention: torch.dtype) -> FusedModel:
    def rounded(product: OneDnnProduct, inputs: list[Tensor]) -> Product:
        return EightBitProduct(product.weight.to_dense(), product.bias, torch.cat(inputs))

    def attend(qkv: Tensor, bias: Tensor | None) -> Tensor:
        return CPU.attend(qkv.to(attention), None if bias is None else bias.to(attention))

    by_batch = run_on_cores(partial(_inputs_of_products, exact, ids) for ids in batches)
    by_product = zip(exact.products(), *by_batch, strict=True)
    model = exact.with_products(
        run_on_cores(partial(rounded, product, inputs) for product, *inputs in by_product)
    )
    for layer in model.layers:
        layer.attend = attend
    return model


def _inputs_of_products(model: FusedModel, ids: Tensor) -> list[Tensor]:
    recorders = [_Recorder(product) for product in model.products()]
    model.with_products(recorders)(ids)
    return [recorder.input for recorder in recorders]


class _Recorder:
    """A product that keeps its input."""

    def __init__(self, product: Product) -> None:
        self.product = product

    def __call__(self, x: Tensor) -> Tensor:
        self.input = x
        return self.product(x)

    def then_gelu(self, x: Tensor) -> Tensor:
        self.input = x
        return self.product.then_gelu(x)

    def plus(self, x: Tensor, residual: Tensor) -> Tensor:
        self.input = x
        return self.product.plus(x, residual)
