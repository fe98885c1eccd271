"""Translate texts there and back and score them, through the cache."""

import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from relgrid.research.translation.bertscore import BertScore
from relgrid.research.translation.settings import TranslateSettings
from relgrid.research.translation.translator import Translator
from relgrid.runtime.cache import Cache, read_notes
from relgrid.runtime.digests import digest
from relgrid.runtime.hardware import Hardware, memory_advice
from relgrid.runtime.hub import find_model
from relgrid.text.ids import text_id
from relgrid.text.tokens import folded_words

VERSION = 1
CHUNK = 512
log = logging.getLogger("relgrid")


class Trip(NamedTuple):
    there: str
    back: str
    score: float

    def is_weak(self, original: str, min_score: float) -> bool:
        """Return whether the translation scores too low, or is a copy.

        A copy of the original comes back perfectly, but is no translation.
        """
        before, after = folded_words([original, self.there])
        return self.score < min_score or bool(before and before == after)


def chunks(texts: Sequence[str]) -> Iterator[list[str]]:
    """Yield the texts in chunks.

    The texts decide where a chunk ends, so that an added row changes only its own.
    """
    chunk: list[str] = []
    for text in texts:
        chunk.append(text)
        if text_id(text) % CHUNK == 0 or len(chunk) == 4 * CHUNK:
            yield chunk
            chunk = []
    if chunk:
        yield chunk


class RoundTrips:
    """The models are loaded only when a chunk is not in the cache."""

    def __init__(self, settings: TranslateSettings, cache: Cache, flag: str = "--model") -> None:
        self.settings, self.cache, self.hardware = settings, cache, Hardware.choose(settings)
        self.model = find_model(settings.model, None, flag)
        self.scorer = find_model(settings.scorer, None, "--scorer")

    def __call__(self, texts: list[str], source: str, target: str) -> list[Trip]:
        size = self.settings.batch_size

        def make(_folder: Path) -> list[Trip]:
            with memory_advice("Pass a smaller --batch-size, or a smaller --model."):
                there = self._translate(texts, self._translate.direction(source, target), size)
                back = self._translate(there, self._translate.direction(target, source), size)
                return list(map(Trip, there, back, self._score(texts, back, size), strict=True))

        models = self.model.revision, self.scorer.revision, self.settings.precision
        entry = self.cache.entry(
            "translations", digest(VERSION, models, source, target, texts), make
        )
        return [Trip(*row) for row in read_notes(entry)]

    @cached_property
    def _translate(self) -> Translator:
        log.info("Translating with %s, on %s", self.model.name, self.hardware)
        return Translator(self.model, self.hardware, self.settings.trust_remote_code)

    @cached_property
    def _score(self) -> BertScore:
        return BertScore(self.scorer, self.hardware, self.settings.trust_remote_code)
