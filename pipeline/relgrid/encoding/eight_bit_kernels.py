"""Linear layers that multiply in 8 bits on a CPU, with inputs and outputs in float32.

Scales follow each input's largest value, so nothing is clipped. A few large channels would leave
the others only a few steps. Inputs and weights are therefore smoothed (SmoothQuant, Xiao et al.
2023) and rotated (QuaRot, Ashkboos et al. 2024), which leaves their product as it was.
"""

from functools import cache

import torch
from torch import Tensor

from relgrid.encoding.kernels import CPU, CPU_BATCH_TOKENS, Product

BLOCK = 32
"""Channels that are rotated together, and rounded together."""
_COMPENSATED = 768
"""Channels that make up for each other's rounding. The time grows with their square."""
_STEPS, _ZERO, _TINY = 127, 128, 1e-20
_NO_ZERO_POINT = torch.zeros(1, dtype=torch.int64)


@cache
def has_fast_eight_bits() -> bool:
    """Return whether this CPU's 8-bit products are about twice as fast as its others.

    AVX-512 without VNNI gains a third at most, and AMX leaves little of bfloat16's time to save.
    """
    has = torch.cpu.get_capabilities().get
    return bool(has("avx2") and not has("amx_bf16") and (_has_vnni() or not has("avx512_f")))


def _has_vnni() -> bool:
    return any(map(torch.cpu.get_capabilities().get, ("avx512_vnni", "avx_vnni")))


@cache
def _saturates() -> bool:
    """Return whether each two neighbouring products are added in 16 bits, as they are in AVX2.

    This is tried out, because oneDNN can be told to do without instructions that the CPU has.
    """
    largest = torch.full((BLOCK, BLOCK), float(_STEPS))
    sums = _Weight(largest, torch.ones(BLOCK)).times(largest + _ZERO)
    return bool((sums != BLOCK * _STEPS**2).any())


class EightBitProduct:
    def __init__(self, weight: Tensor, bias: Tensor, typical: Tensor) -> None:
        """Round the weight, [outputs, inputs], to suit `typical` inputs, [tokens, inputs]."""
        outputs, inputs = weight.shape
        # Widening products read a LayerNorm, whose large channels are the same in every text.
        # The square one reads the attention, which has none.
        self.is_smoothed, self.is_rotated = outputs > inputs, outputs != inputs
        if self.is_smoothed:
            spread, mean = torch.std_mean(typical, 0, correction=0)
            size = ((spread + spread.median() / 20) / weight.norm(dim=0).clamp(min=_TINY)).sqrt()
            self.scale, self.shift = 1 / size, -mean / size
            bias, weight = bias + weight @ mean, weight * size
        self.bias, self.middle = bias, torch.full((inputs,), _ZERO + 0.5)
        self.weight = _rounded(_rotated(weight) if self.is_rotated else weight, self._even(typical))

    def __call__(self, x: Tensor) -> Tensor:
        x = self._even(x)
        largest = torch.maximum(x.amax(1, keepdim=True), x.amin(1, keepdim=True).neg_())
        steps = largest.clamp_(min=_TINY).div_(_STEPS)
        sums = self.weight.times(torch.addcmul(self.middle, x, steps.reciprocal(), out=x))
        return torch.addcmul(self.bias, sums, steps, out=sums)

    def then_gelu(self, x: Tensor) -> Tensor:
        """Return GELU of the product. With one step for all tokens, oneDNN does both at once."""
        x = self._even(x)
        step = max(x.amax().item(), -x.amin().item(), _TINY) / _STEPS
        levels = torch.add(self.middle, x, alpha=1 / step, out=x)
        return self.weight.times(levels, step, self.bias, "gelu")

    def plus(self, x: Tensor, residual: Tensor) -> Tensor:
        return self(x).add_(residual)

    def _even(self, x: Tensor) -> Tensor:
        """Return a copy of the input whose channels are of about one size."""
        if self.is_smoothed:
            x = torch.addcmul(self.shift, x, self.scale)
        return _rotated(x) if self.is_rotated else x.to(torch.float32, copy=True)


class _Weight:
    """A matrix of whole numbers, [outputs, inputs], and the size of a step in each output."""

    def __init__(self, codes: Tensor, steps: Tensor) -> None:
        self.steps, self.offset = steps, -_ZERO * codes.sum(1) * steps
        shape = [CPU_BATCH_TOKENS, codes.shape[1]]
        self.packed = torch.ops.onednn.qlinear_prepack(codes.to(torch.int8).contiguous(), shape)

    def times(
        self, levels: Tensor, step: float = 1, bias: Tensor | None = None, then: str = "none"
    ) -> Tensor:
        """Multiply an input whose values are `step` times (`levels` rounded down, less `_ZERO`)."""
        # Converting straight to uint8 gives the same bytes, five times more slowly.
        codes = levels.to(torch.int8).view(torch.uint8)
        steps, offset = self.steps, self.offset
        if bias is not None:
            steps, offset = steps * step, bias.add(offset, alpha=step)
        return torch.ops.onednn.qlinear_pointwise(
            codes, 1.0, 0, self.packed, steps, _NO_ZERO_POINT, offset,
            1.0, 0, torch.float32, then, [], "none",
        )  # fmt: skip


def _rounded(weight: Tensor, typical: Tensor) -> _Weight:
    largest = weight.abs().amax(1)
    if _saturates():
        largest = largest.maximum((weight[:, ::2] + weight[:, 1::2]).abs_().amax(1))
    steps = largest.clamp_(min=_TINY) / _STEPS
    columns = (weight / steps[:, None]).T.contiguous()
    directions = torch.nn.functional.normalize(typical)
    for some in torch.arange(len(columns)).split(_COMPENSATED):
        # Channels that were rotated together are alike, and so best rounded one after the other.
        order = some.view(-1, BLOCK // 2, 2).transpose(0, 1).flatten()
        columns[order] = _round_with_feedback(columns[order], directions[:, order])
    return _Weight(columns.T, steps)


def _round_with_feedback(columns: Tensor, typical: Tensor) -> Tensor:
    """Return [inputs, outputs] rounded so that the errors cancel for typical inputs.

    Each block makes up for those rounded before it (LDLQ, Chee et al. 2023).
    """
    moments = typical.T @ typical
    # Without this, the errors would grow for every input that is unlike these few.
    moments.diagonal().add_(moments.diagonal().mean() / 2 + _TINY)
    factor, errors = torch.linalg.cholesky(moments).T, torch.empty_like(columns)
    for start in reversed(range(0, len(columns), BLOCK)):
        block, done = slice(start, start + BLOCK), slice(start + BLOCK, None)
        pull = torch.linalg.solve_triangular(factor[block, block], factor[block, done], upper=True)
        codes = torch.addmm(columns[block], pull, errors[done], alpha=-1).clamp_(-_STEPS, _STEPS)
        if _saturates():
            # Once rounded, a pair adds up to 128 at most, and 255 times that fits in 16 bits.
            pairs = codes.unflatten(0, (-1, 2))
            pairs -= torch.nn.functional.softshrink(pairs.mean(1, keepdim=True), _STEPS / 2)
        errors[block] = codes.round_() - columns[block]
    return (columns + errors).round_()


def _rotated(x: Tensor) -> Tensor:
    return _rotation()(x.reshape(-1, BLOCK)).view(x.shape)


@cache
def _rotation() -> Product:
    """Return a Hadamard matrix. Its random signs keep a mean from gathering in one channel."""
    matrix = torch.ones(1, 1)
    while len(matrix) < BLOCK:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    signs = torch.randint(2, (BLOCK,), generator=torch.Generator().manual_seed(0)) * 2 - 1
    return CPU.product(matrix * signs / BLOCK**0.5, torch.zeros(BLOCK))
