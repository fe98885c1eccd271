"""Texts through a function of their token ids, on every core and within the device's memory."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from relgrid.arrays import Array
from relgrid.encoding import fused
from relgrid.encoding.batches import Batcher
from relgrid.errors import RelgridError
from relgrid.runtime import devices

GPU_BATCH_TOKENS = 65_536
TOKENIZED_AT_ONCE = 16_384
Compute = Callable[[Tensor], Tensor]
"""Token ids [batch, length] -> [batch, width]."""

log = logging.getLogger("relgrid")


class Engine:
    def __init__(self, tokenizer: Tokenizer, max_length: int, device: torch.device) -> None:
        self.batcher, self.device = Batcher(tokenizer, min(max_length, 1 << 20)), device
        self.batch_tokens = fused.BATCH_TOKENS if device.type == "cpu" else GPU_BATCH_TOKENS

    def run(self, texts: Sequence[str], compute: Compute, width: int) -> Array:
        """Return what `compute` gives, [texts, width] in float32. Tokenizing overlaps it."""
        results = np.empty((len(texts), width), np.float32)

        def fill(rows: Array, ids: Array) -> None:
            results[rows] = self._within_memory(compute, ids)

        jobs: list[Future[None]] = []
        with self._workers() as pool:
            for start in range(0, len(texts), TOKENIZED_AT_ONCE):
                some = texts[start : start + TOKENIZED_AT_ONCE]
                batches = self.batcher.batches(some, self.batch_tokens)
                jobs += [pool.submit(fill, rows + start, ids) for rows, ids in batches]
            for job in jobs:
                job.result()
        return results

    @contextmanager
    def _workers(self) -> Iterator[ThreadPoolExecutor]:
        """Yield a pool of workers for the device.

        On a CPU each core takes whole batches, which beats sharing each small product.
        """
        threads = torch.get_num_threads()
        count = threads if self.device.type == "cpu" else 1
        pool = ThreadPoolExecutor(count, initializer=torch.set_num_threads, initargs=(1,))
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(threads)

    @torch.inference_mode()
    def _within_memory(self, compute: Compute, ids: Array) -> Array:
        while len(ids) == 1 or ids.size <= self.batch_tokens:
            try:
                return compute(torch.from_numpy(ids).to(self.device)).float().cpu().numpy()
            except (RuntimeError, MemoryError) as error:
                raise_unless_out_of_memory(error, self.device, len(ids))
                self.batch_tokens = min(self.batch_tokens, ids.size // 2)
        halves = np.array_split(ids, 2)
        return np.concatenate([self._within_memory(compute, half) for half in halves])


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
