"""Any sentence-transformers model, on the fastest path that still gives its vectors."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from relgrid.arrays import Array
from relgrid.encoding import eight_bits, fused
from relgrid.encoding.batches import Texts, as_arrow
from relgrid.encoding.eight_bits import States
from relgrid.encoding.engine import ComputeTogether, Engine, raise_unless_out_of_memory
from relgrid.encoding.kernels import Kernels, few_token_kernels, kernels_for
from relgrid.encoding.networks import Network, first_accurate, networks, number_types
from relgrid.encoding.plain import PlainModel, read_plain
from relgrid.errors import RelgridError
from relgrid.runtime import devices
from relgrid.runtime.hardware import MAKE_ROOM, memory_advice
from relgrid.runtime.hub import Pretrained
from relgrid.runtime.model_loading import loading
from relgrid.settings.encoder import EncoderSettings

_SAMPLES = [
    f"{head} {phrase} {tail}"
    for head, tail in (
        ("dog", "animal"),
        ("1852", "Ukmergė"),
        ("born", "died"),
        ("st. louis", "US"),
    )
    for phrase in ("is a kind of", "is the opposite of", "can", "is in the same category as")
] + ["is related to"]


class Encoder:
    """Threads may share one."""

    def __init__(
        self,
        model: Pretrained,
        settings: EncoderSettings,
        device: str | None = None,
        is_repeatable: bool = True,
    ) -> None:
        """Load the model. `device` picks one of several that the settings name.

        Without `is_repeatable` a small call is faster, but its rounding depends on the cores, and
        the weights may be kept in 16 bits.
        """
        self.model, self.settings = model, settings
        self.device, self.stock_batch = devices.choose_device(device or settings.device), 256
        kernels, self._stock_lock = kernels_for(self.device), threading.Lock()
        self.plain = read_plain(model) if kernels else None
        found = None
        # Damaged weights get their message from the library.
        with suppress(KeyError, IndexError, RuntimeError), memory_advice(MAKE_ROOM):
            if self.plain and kernels:
                found = self._of_plain(self.plain, kernels, is_repeatable)
        self.network: Network | None
        self.path, self.network = found or self._of_stock() or ("float32, padded", None)
        if self.network:
            self.engine.is_repeatable = is_repeatable

    @cached_property
    def stock(self) -> Any:
        from sentence_transformers import SentenceTransformer

        with loading(self.model, "--encoder", self.settings.trust_remote_code) as options:
            loaded = SentenceTransformer(self.model.place, device=str(self.device), **options)
            return loaded.float().eval()

    def encode(self, texts: Texts, vector_type: str = "float32") -> Array:
        """Return the texts' vectors, [texts, dimension]."""
        column = as_arrow(texts)
        if self.network is None:
            return self._encode_in_float32(column).astype(vector_type, copy=False)
        if self._needs_float32_for_periods():
            is_sure = pc.invert(pc.match_substring(column, "."))
            vectors = np.empty((len(column), self.dimension), vector_type)
            vectors[:, 0] = np.nan
            sure = self._encode_with(self.network, column.filter(is_sure), vector_type)
            vectors[np.asarray(is_sure)] = sure
        else:
            network = self._in_eight_bits(column) or self.network
            vectors = self._encode_with(network, column, vector_type)
        if len(rest := np.flatnonzero(np.isnan(vectors[:, 0]))):
            vectors[rest] = self._encode_in_float32(column.take(rest))
        return vectors

    def _needs_float32_for_periods(self) -> bool:
        """To MPNet the last stop of "u.s." may or may not end a sentence: 16 bits can tip it."""
        plain = self.plain
        kind = plain.config["model_type"] if plain else self.stock[0].auto_model.config.model_type
        return kind == "mpnet" and not self.path.startswith("float32")

    def _in_eight_bits(self, texts: pa.Array) -> States | None:
        """Return a network with 8-bit products, if one is faster and accurate for the texts."""
        if not (
            len(texts) >= eight_bits.MIN_TEXTS
            and self.settings.precision == "auto"
            and self.device.type == "cpu"
            and self.plain
            and isinstance(self.network, fused.FusedModel)
            and eight_bits.can_speed_up(self.plain.config)
        ):
            return None
        return eight_bits.accurate_model(self.exact, self.network, texts, self.engine.batcher)

    def _encode_in_float32(self, texts: Texts) -> Array:
        vectors = self._encode_with(self.exact, texts) if self.plain else self._encode_stock(texts)
        if not np.isfinite(vectors).all():
            raise RelgridError("The encoder gives vectors that are not numbers. Choose another.")
        return vectors

    def _of_plain(
        self, plain: PlainModel, kernels: Kernels, is_repeatable: bool
    ) -> tuple[str, Network] | None:
        self.engine = Engine(plain.tokenizer, plain.max_length, self.device)
        self.prompt, self.dimension = "", plain.config["hidden_size"]
        weights = {name: weight.to(self.device) for name, weight in plain.weights.items()}
        fusing = [
            (f"{name}, fused", fused.FusedModel(plain.config, weights, dtype, kernels))
            for name, dtype in number_types(self.device, self.settings.precision).items()
        ]
        self.exact = fusing[-1][1]
        if not is_repeatable and (quick := few_token_kernels(self.device, self.settings.precision)):
            model = fused.FusedModel(plain.config, weights, torch.float32, quick)
            fusing.insert(0, ("float16 weights, fused", model))
        return self._first_accurate(fusing, self._encode_in_float32(_SAMPLES))

    def _of_stock(self) -> tuple[str, Network] | None:
        self.plain = None
        stock, expected = self.stock, self._encode_in_float32(_SAMPLES)
        self.prompt = stock.prompts.get(stock.default_prompt_name, "")
        self.dimension = expected.shape[1]
        model = getattr(stock[0], "auto_model", None)
        tokenizer = getattr(stock.tokenizer, "backend_tokenizer", None)
        if model is None or tokenizer is None:
            return None
        self.engine = Engine(tokenizer, stock.max_seq_length or 512, self.device)
        return self._first_accurate(networks(model, self.device, self.settings.precision), expected)

    def _first_accurate(
        self, candidates: Iterable[tuple[str, Network]], expected: Array
    ) -> tuple[str, Network] | None:
        return first_accurate(candidates, partial(self._encode_with, texts=_SAMPLES), expected)

    def _encode_with(self, network: States, texts: Texts, vector_type: str = "float32") -> Array:
        """Return the vectors. One that overflowed anywhere is NaN throughout."""

        def pool(ids: Tensor, states: Tensor) -> Tensor:
            vectors = self._pool(ids, states)
            return vectors.where(vectors.sum(1, keepdim=True).isfinite(), torch.nan)

        def compute(ids: Tensor) -> Tensor:
            return pool(ids, network(ids))

        together: ComputeTogether | None = None
        if isinstance(network, fused.FusedModel):

            def together(batches: Sequence[Tensor]) -> Iterable[Tensor]:
                return map(pool, batches, network.together(batches), strict=True)

        if self.prompt:
            texts = [self.prompt + text for text in as_arrow(texts).to_pylist()]
        return self.engine.run(texts, compute, self.dimension, vector_type, together)

    def _pool(self, ids: Tensor, states: Tensor) -> Tensor:
        if self.plain:
            mean = states.transpose(0, 1).mean(0, dtype=torch.float32)
            return torch.nn.functional.normalize(mean) if self.plain.normalizes else mean
        features = {
            "input_ids": ids,
            "attention_mask": torch.ones_like(ids),
            "token_embeddings": states.float(),
        }
        for module in list(self.stock)[1:]:
            features = module(features)
        return features["sentence_embedding"][:, : self.dimension]

    def _encode_stock(self, texts: Texts) -> Array:
        while True:
            try:
                with self._stock_lock:
                    vectors = self.stock.encode(
                        as_arrow(texts).to_pylist(),
                        batch_size=self.stock_batch,
                        show_progress_bar=False,
                    )
                break
            except (RuntimeError, MemoryError) as error:
                raise_unless_out_of_memory(error, self.device, self.stock_batch)
                self.stock_batch //= 2
        return vectors.astype(np.float32, copy=False)
