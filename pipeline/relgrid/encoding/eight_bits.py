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
    """Rounding tips a few of MPNet's vectors below a cosine of 0.999, too few for a sample."""
    widths = config["hidden_size"], config["intermediate_size"]
    fits = config["model_type"] != "mpnet" and not any(width % BLOCK for width in widths)
    return fits and has_fast_eight_bits()


def accurate_model(
    exact: FusedModel, wide: FusedModel, texts: pa.Array, batcher: Batcher
) -> States | None:
    """Return the model with the most 8-bit layers whose mean states are accurate, if any has.

    The last layers lose most by rounding, so up to a third are taken from `wide`.
    """
    calibration, sample = (
        [torch.from_numpy(ids) for _, ids in batcher.batches(some, CPU_BATCH_TOKENS)]
        for some in _samples(texts)
    )
    sample = [varied for ids in sample if len(varied := ids[_is_varied(ids)])]
    if sum(map(len, sample)) < SAMPLE_TEXTS / 2:
        return None
    try:
        model, expected = _in_eight_bits(exact, calibration, wide.dtype), _means(exact, sample)
        total = len(model.layers)
        for count in sorted({total - total * sixths // 6 for sixths in range(3)}, reverse=True):
            model.layers[count:] = wide.layers[count:]
            found = cosines(_means(model, sample), expected)
            log.debug("%d layers in 8 bits: cosine %f, lowest %f", count, found.mean(), found.min())
            if found.mean() >= MIN_MEAN_COSINE and found.min() >= MIN_COSINE:
                return partial(_by_variety, model, wide)
    except (RuntimeError, MemoryError) as error:
        log.debug("8 bits do not fit: %s", error)
    return None


def _means(model: FusedModel, batches: list[Tensor]) -> Array:
    def mean(ids: Tensor) -> Tensor:
        return model(ids).mean(1, dtype=torch.float32)

    return torch.cat(run_on_cores(partial(mean, ids) for ids in batches)).numpy()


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
