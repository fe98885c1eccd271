"""Any sentence-transformers model, on the fastest path that still gives its vectors."""

import copy
import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor

from relgrid.arrays import Array
from relgrid.encoding import devices, fused
from relgrid.encoding.batches import Batcher
from relgrid.encoding.models import Model, loading
from relgrid.errors import RelgridError
from relgrid.settings import EncoderSettings

GPU_BATCH_TOKENS = 65_536
TOKENIZED_AT_ONCE = 16_384
MIN_PROBE_COSINE = 0.9997
_PROBES = [
    f"{head} {phrase} {tail}"
    for head, tail in (
        ("dog", "animal"),
        ("1852", "Ukmergė"),
        ("born", "died"),
        ("st. louis", "US"),
    )
    for phrase in ("is a kind of", "is the opposite of", "can", "is in the same category as")
] + ["is related to"]

Network = Callable[[Tensor], Tensor]
"""Token ids [batch, length] -> token vectors [batch, length, width]."""

log = logging.getLogger("relgrid")


class Encoder:
    def __init__(self, model: Model, settings: EncoderSettings) -> None:
        self.device = devices.choose_device(settings.device)
        self.stock = _load(model, self.device, settings.trust_remote_code)
        self.prompt = self.stock.prompts.get(self.stock.default_prompt_name, "")
        self.batch_tokens = fused.BATCH_TOKENS if self.device.type == "cpu" else GPU_BATCH_TOKENS
        self.stock_batch = 256
        expected = self._encode_stock(_PROBES)
        self.dimension = expected.shape[1]
        self.network: Network | None = None
        for path, network in self._networks(settings.precision):
            self.path, self.network = path, network
            try:
                if _cosines(self._encode_tuned(_PROBES), expected).min() >= MIN_PROBE_COSINE:
                    return
            except (RuntimeError, TypeError, KeyError, ValueError, AttributeError) as error:
                log.debug("The %s path does not fit %s: %s", self.path, model.name, error)
        self.path, self.network = "float32, padded", None

    def encode(self, texts: Sequence[str]) -> Array:
        """[texts, dimension] in float32."""
        if self.network is None:
            return self._encode_stock(texts)
        vectors = self._encode_tuned(texts)
        overflowed = np.flatnonzero(~np.isfinite(vectors).all(1)).tolist()
        if overflowed:
            vectors[overflowed] = self._encode_stock([texts[row] for row in overflowed])
        return vectors

    def _networks(self, precision: str) -> Iterator[tuple[str, Network]]:
        """The fastest first."""
        model = getattr(self.stock[0], "auto_model", None)
        tokenizer = getattr(self.stock.tokenizer, "backend_tokenizer", None)
        if model is None or tokenizer is None:
            return
        self.batcher = Batcher(tokenizer, min(self.stock.max_seq_length or 512, 1 << 20))
        half = devices.half_type(self.device) if precision == "auto" else None
        for dtype in [half, torch.float32] if half else [torch.float32]:
            name = str(dtype).removeprefix("torch.")
            if self.device.type == "cpu" and fused.can_fuse(model):
                yield f"{name}, fused", fused.FusedModel(model, dtype)
            if dtype == half:
                yield name, _network(copy.deepcopy(model).to(dtype))
                yield f"{name} products", torch.autocast(self.device.type, dtype)(_network(model))
        yield "float32", _network(model)

    def _encode_tuned(self, texts: Sequence[str]) -> Array:
        """This thread tokenizes the next texts while the workers compute."""
        vectors = np.empty((len(texts), self.dimension), np.float32)

        def compute(rows: Array, ids: Array) -> None:
            vectors[rows] = self._forward(ids)

        jobs: list[Future[None]] = []
        with self._workers() as pool:
            for start in range(0, len(texts), TOKENIZED_AT_ONCE):
                prompted = [self.prompt + text for text in texts[start : start + TOKENIZED_AT_ONCE]]
                batches = self.batcher.batches(prompted, self.batch_tokens)
                jobs += [pool.submit(compute, rows + start, ids) for rows, ids in batches]
            for job in jobs:
                job.result()
        return vectors

    @contextmanager
    def _workers(self) -> Iterator[ThreadPoolExecutor]:
        """On a CPU each core takes whole batches, which beats sharing each small product."""
        threads = torch.get_num_threads()
        count = threads if self.device.type == "cpu" else 1
        pool = ThreadPoolExecutor(count, initializer=torch.set_num_threads, initargs=(1,))
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(threads)

    @torch.inference_mode()
    def _forward(self, ids: Array) -> Array:
        assert self.network
        while len(ids) == 1 or ids.size <= self.batch_tokens:
            try:
                inputs = torch.from_numpy(ids).to(self.device)
                features = {
                    "input_ids": inputs,
                    "attention_mask": torch.ones_like(inputs),
                    "token_embeddings": self.network(inputs).float(),
                }
                for module in list(self.stock)[1:]:
                    features = module(features)
                return features["sentence_embedding"][:, : self.dimension].cpu().numpy()
            except (RuntimeError, MemoryError) as error:
                self._survive(error, len(ids))
                self.batch_tokens = min(self.batch_tokens, ids.size // 2)
        return np.concatenate([self._forward(half) for half in np.array_split(ids, 2)])

    def _encode_stock(self, texts: Sequence[str]) -> Array:
        while True:
            try:
                vectors = self.stock.encode(
                    list(texts), batch_size=self.stock_batch, show_progress_bar=False
                )
                break
            except (RuntimeError, MemoryError) as error:
                self._survive(error, self.stock_batch)
                self.stock_batch //= 2
        if not np.isfinite(vectors).all():
            raise RelgridError("The encoder gives vectors that are not numbers. Choose another.")
        return vectors.astype(np.float32, copy=False)

    def _survive(self, error: BaseException, batch: int) -> None:
        """Returns only if a smaller batch may fit."""
        if not devices.is_out_of_memory(error):
            raise error
        if batch == 1:
            raise RelgridError(
                f"{self.device} is out of memory even for one sentence. Free it, or choose "
                "another --device or a smaller --encoder."
            ) from None
        log.warning("%s is out of memory at %d sentences; halving the batch.", self.device, batch)


def _load(model: Model, device: torch.device, trust_remote_code: bool) -> Any:
    with loading(model, "--encoder", trust_remote_code) as options:
        return SentenceTransformer(model.place, device=str(device), **options).float().eval()


def _network(model: Any) -> Network:
    return lambda ids: model(input_ids=ids).last_hidden_state


def _cosines(a: Array, b: Array) -> Array:
    return (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
