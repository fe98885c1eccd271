"""The processes that share a build's reading and linking: this one, and workers that it starts."""

import logging
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from threading import Condition, Thread
from typing import Self

from relgrid.errors import RelgridError
from relgrid.runtime.cores import usable_cores, usable_memory
from relgrid.runtime.worker_process import WorkerDied, WorkerProcess

WORKER_MEMORY = 1_000_000_000
"""Bytes that are set aside for each process, beside the graph's files, which they all share."""
MAX_THREADS = 3
"""In one process, more would add a shard's memory each and little speed, because of the GIL."""

log = logging.getLogger("relgrid")


class Workers:
    """Runs each job in a process that is free, so that no job waits for a worker to start.

    `limit` counts this process too, and 0 leaves it to the cores and the memory. A worker runs
    `warm_up` first. The end of a `with` block ends the workers.
    """

    def __init__(self, limit: int = 0, warm_up: Callable[[], object] = int) -> None:
        self.limit = limit or max(1, min(usable_cores(), usable_memory() // WORKER_MEMORY))
        """Also bounds the threads that merge and write, each of which holds a part in memory."""
        self._warm_up = warm_up
        self._started: list[tuple[WorkerProcess, Thread]] = []
        self._free: list[WorkerProcess | None] = [None]
        """None is this process. It comes last in turn, as it also hands out the jobs."""
        self._freed = Condition()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def count(self) -> int:
        return 1 + len(self._started)

    @property
    def threads(self) -> int:
        """How many jobs of Python code to run at once where they stay in this process."""
        return min(MAX_THREADS, self.limit)

    def grow(self, wanted: int) -> None:
        """Start workers until there are `wanted` processes, as far as cores and memory allow."""
        if not sys.executable or getattr(sys, "frozen", False):
            return
        with suppress(OSError):  # Past a limit on processes or files, those that run do the work.
            while self.count < min(wanted, self.limit):
                worker = WorkerProcess()
                admitting = Thread(target=self._admit, args=(worker,), daemon=True)
                admitting.start()
                self._started.append((worker, admitting))

    def stop(self) -> None:
        """End the workers, and so free their memory. Later jobs run here."""
        started, self._started = self._started, []
        for worker, _ in started:
            worker.process.kill()
        for worker, admitting in started:
            admitting.join()
            worker.stop()
        self._free = [None]

    def run[T](self, job: Callable[[], T]) -> T:
        """Return the job's result. The job, and what it returns, must be picklable."""
        try:
            with self._process() as worker:
                return worker.run(job) if worker else job()
        except WorkerDied as death:
            raise self._death_error(*death.args) from None
        except MemoryError:
            raise RelgridError(f"The build ran out of memory. {self._remedy()}") from None

    @contextmanager
    def meanwhile(self, chore: Callable[[], object]) -> Iterator[None]:
        """Do a chore in this process during the block, whose jobs go to the workers until it ends.

        No job may be running yet. The chore's error is raised at the block's end.
        """
        with self._freed:
            self._free.remove(None)
        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(copy_context().run, chore)
            future.add_done_callback(lambda _: self._release(None))
            yield
        future.result()

    def stream[J, T](self, jobs: Iterable[J], run: Callable[[J], T]) -> Generator[T]:
        """Yield `run(job)` in order, from one thread for each core. Few jobs are held at once.

        An error in making a job comes after the results, and errors, of the jobs before it.
        """
        if self.limit == 1:
            yield from map(run, jobs)
            return
        pending: deque[Future[T]] = deque()
        pool = ThreadPoolExecutor(self.limit)

        def submitted() -> Iterator[Future[T]]:
            try:
                yield from (pool.submit(run, job) for job in jobs)
            except Exception as error:
                failed: Future[T] = Future()
                failed.set_exception(error)
                yield failed

        try:
            for future in submitted():
                pending.append(future)
                if len(pending) > self.limit + 3:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def in_threads[J](self, jobs: Iterable[J], run: Callable[[J], object]) -> None:
        """Call `run` on each job, for work that does not hold the GIL."""
        deque(self.stream(jobs, run), maxlen=0)

    @contextmanager
    def _process(self) -> Iterator[WorkerProcess | None]:
        with self._freed:
            self._freed.wait_for(lambda: self._free)
            worker = self._free.pop()
        try:
            yield worker
        finally:
            self._release(worker)

    def _release(self, worker: WorkerProcess | None) -> None:
        with self._freed:
            self._free.insert(len(self._free) if worker else 0, worker)
            self._freed.notify()

    def _admit(self, worker: WorkerProcess) -> None:
        """Give the worker jobs once it has its imports. One that cannot start gets none."""
        try:
            worker.run(self._warm_up)
        except Exception as error:
            if error.args != (-signal.SIGKILL,):
                log.warning("A worker process could not start (%r). The others go on.", error)
        else:
            self._release(worker)

    def _death_error(self, status: int) -> RelgridError:
        if status == -signal.SIGKILL:
            cause = "was killed, most likely for lack of memory"
        else:
            cause = f"crashed with status {status}"
        return RelgridError(f"A worker process {cause}. {self._remedy()}")

    def _remedy(self) -> str:
        fewer = f"with --workers {self.count // 2}, or " if self.count > 1 else ""
        return f"Build again {fewer}with more memory. It goes on from the finished shards."
