"""Who runs the steps: this process here, Prefect in the flows."""

import os
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from relgrid.progress import progress_bar

T = TypeVar("T")
MAX_THREADS = min(3, os.cpu_count() or 1)
"""More would add a shard's memory each and little speed: part of each step holds the GIL."""


class Runner:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    def one(self, step: str, job: "partial[T]") -> T:
        return self.many(step, {step: job})[0]

    def many(self, step: str, jobs: Mapping[str, "partial[T]"]) -> list[T]:
        """The results in order. Jobs have readable names, and may run in any order or twice."""
        start = time.perf_counter()
        results = self.execute(step, jobs)
        self.seconds[step] = self.seconds.get(step, 0) + time.perf_counter() - start
        return results

    def execute(self, step: str, jobs: Mapping[str, "partial[T]"]) -> list[T]:
        # Downloads draw bars of their own, and the encoder fills every core.
        if len(jobs) == 1 or step == "pull":
            return [job() for job in jobs.values()]
        results: list[T] = []
        with ThreadPoolExecutor(MAX_THREADS) as pool, progress_bar(step, len(jobs)) as show:
            for result in (map if step == "encode" else pool.map)(partial.__call__, jobs.values()):
                results.append(result)
                show(len(results))
        return results
