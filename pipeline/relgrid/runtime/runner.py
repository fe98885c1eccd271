"""Who runs the steps: plain calls here, Prefect tasks in the flows."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager
from contextvars import copy_context

from relgrid.runtime.progress import progress_bar

type Job[T] = Callable[[], T]


class Runner:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    def one[T](self, step: str, job: Job[T], name: str | None = None) -> T:
        start = time.perf_counter()
        result = self.run(step, name or step, job)
        self._count(step, start)
        return result

    def many[T](self, step: str, jobs: Mapping[str, Job[T]], at_once: int) -> list[T]:
        """Return the results in order.

        Jobs have readable names, and may run in any order or twice.
        """
        start = time.perf_counter()
        pool = ThreadPoolExecutor(at_once)
        try:
            with self.progress(step, len(jobs)) as show:
                futures = [
                    pool.submit(copy_context().run, self.run, step, name, job)
                    for name, job in jobs.items()
                ]
                for done, future in enumerate(as_completed(futures), 1):
                    future.result()
                    show(done)
        finally:
            pool.shutdown(cancel_futures=True)
        self._count(step, start)
        return [future.result() for future in futures]

    def run[T](self, step: str, name: str, job: Job[T]) -> T:
        return job()

    def progress(self, step: str, total: int) -> AbstractContextManager[Callable[[int], None]]:
        return progress_bar(step, total)

    def _count(self, step: str, start: float) -> None:
        self.seconds[step] = self.seconds.get(step, 0) + time.perf_counter() - start
