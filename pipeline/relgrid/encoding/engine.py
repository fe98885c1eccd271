"""Texts through a function of their token ids, on every core and within the device's memory."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from relgrid.arrays import Array
from relgrid.encoding.batches import Batcher, Texts
from relgrid.encoding.kernels import CPU_BATCH_TOKENS
from relgrid.errors import RelgridError
from relgrid.runtime import devices

GPU_BATCH_TOKENS = 65_536
TOKENIZED_AT_ONCE = 16_384
Compute = Callable[[Tensor], Tensor]
"""Token ids [batch, length] -> [batch, width]."""
ComputeTogether = Callable[[Sequence[Tensor]], Iterable[Tensor]]
"""The same for several batches at once."""

log = logging.getLogger("relgrid")


class _Piece(NamedTuple):
    """Texts that were tokenized together."""

    results: Array
    batches: list[tuple[Array, Array]]
    """Each has rows of `results`, and their token ids."""


class Engine:
    """Threads may share one. On a GPU, one then tokenizes or stores while another computes."""

    def __init__(self, tokenizer: Tokenizer, max_length: int, device: torch.device) -> None:
        self.batcher, self.device = Batcher(tokenizer, min(max_length, 1 << 20)), device
        self.batch_tokens = CPU_BATCH_TOKENS if device.type == "cpu" else GPU_BATCH_TOKENS
        self._launching = threading.Lock()
        self.is_repeatable = True
        """If not, the cores share a small call's products: sooner, but rounded by their number."""

    def run(
        self,
        texts: Texts,
        compute: Compute,
        width: int,
        dtype: str = "float32",
        together: ComputeTogether | None = None,
    ) -> Array:
        """Return what `compute` gives, [texts, width]. Tokenizing overlaps it."""
        results = np.empty((len(texts), width), dtype)
        starts = range(0, len(texts), TOKENIZED_AT_ONCE)
        pieces = (
            _Piece(results[some], list(self.batcher.batches(texts[some], self.batch_tokens)))
            for some in (slice(start, start + TOKENIZED_AT_ONCE) for start in starts)
        )
        if self.device.type == "cpu":
            self._run_on_cores(pieces, compute, together)
        else:
            self._run_on_gpu(pieces, compute)
        return results

    def _run_on_cores(
        self, pieces: Iterator[_Piece], compute: Compute, together: ComputeTogether | None
    ) -> None:
        """Give each core whole batches, which beats sharing each small product.

        A call that would not fill one batch stays in the caller's thread. Much of its time goes
        to reading the weights, which `together` does once for all lengths.
        """

        def fill(results: Array, rows: Array, ids: Array) -> None:
            results[rows] = self._within_memory(compute, torch.from_numpy(ids)).float().numpy()

        first = list(islice(pieces, 1))
        is_small = sum(ids.size for piece in first for _, ids in piece.batches) <= CPU_BATCH_TOKENS
        pieces = chain(first, pieces)
        jobs = (partial(fill, piece.results, *batch) for piece in pieces for batch in piece.batches)
        if not is_small:
            run_on_cores(jobs)
        elif first and together and not self.is_repeatable:
            rows, batches = zip(*first[0].batches, strict=True)
            with torch.inference_mode():
                outputs = torch.cat([*together(list(map(torch.from_numpy, batches)))])
            first[0].results[np.concatenate(rows)] = outputs.float().numpy()
        else:
            with _one_thread() if self.is_repeatable else nullcontext():
                for job in jobs:
                    job()

    def _run_on_gpu(self, pieces: Iterator[_Piece], compute: Compute) -> None:
        """Queue each piece's work, and only then wait for the piece before it."""
        queued = (self._queue(piece, compute) for piece in pieces)
        for collect, _ in pairwise(chain(queued, [None])):
            if collect:
                collect()

    def _queue(self, piece: _Piece, compute: Compute) -> Callable[[], None]:
        """Start the piece, with one copy each way. Return what waits for it and fills it in."""
        is_cuda = self.device.type == "cuda"
        rows, batches = zip(*piece.batches, strict=True)
        sent = torch.from_numpy(np.concatenate([np.concatenate(rows).argsort(), *batches], None))
        sent = sent.pin_memory() if is_cuda else sent
        sizes, target = [ids.size for ids in batches], torch.from_numpy(piece.results)
        with self._launching, devices.ready_made_attention():
            order, *parts = sent.to(self.device, non_blocking=is_cuda).split([len(target), *sizes])
            outputs = [
                self._within_memory(compute, part.view(ids.shape)).to(target.dtype)
                for part, ids in zip(parts, batches, strict=True)
            ]
            received = torch.cat(outputs)[order].to("cpu", non_blocking=is_cuda)
            arrival = torch.cuda.current_stream(self.device).record_event() if is_cuda else None

        def collect() -> None:
            if arrival:
                arrival.synchronize()
            piece.results[:] = received.numpy()

        return collect

    @torch.inference_mode()
    def _within_memory(self, compute: Compute, ids: Tensor) -> Tensor:
        while len(ids) == 1 or ids.numel() <= self.batch_tokens:
            try:
                return compute(ids)
            except (RuntimeError, MemoryError) as error:
                raise_unless_out_of_memory(error, self.device, len(ids))
                self.batch_tokens = min(self.batch_tokens, ids.numel() // 2)
        return torch.cat([self._within_memory(compute, half) for half in ids.tensor_split(2)])


def run_on_cores[T](jobs: Iterable[Callable[[], T]]) -> list[T]:
    """Return the jobs' results. Each has one core, so that none depends on how many there are."""
    # Once glibc has freed a block this large, it stops returning each batch's memory to the
    # system, to be faulted in again for the next.
    torch.empty(30 << 20, dtype=torch.uint8)
    if (threads := torch.get_num_threads()) == 1:
        return [job() for job in jobs]
    with _one_thread():
        pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
        try:
            return [future.result() for future in [pool.submit(job) for job in jobs]]
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def _one_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def raise_unless_out_of_memory(error: BaseException, device: torch.device, batch: int) -> None:
    """Raise the error, unless memory ran out and a smaller batch may fit."""
    if not devices.is_out_of_memory(error):
        raise error
    if batch == 1:
        raise RelgridError(
            f"{device} is out of memory even for one sentence. Free it, or choose another "
            "--device or a smaller model."
        ) from None
    log.warning("%s is out of memory at %d sentences; halving the batch.", device, batch)
