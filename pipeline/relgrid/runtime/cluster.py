"""A step's jobs on the workers of a Dask cluster that shares this file system."""

import logging
import re
from collections.abc import Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any
from uuid import uuid4

from relgrid.errors import RelgridError
from relgrid.runtime.runner import Job, Runner

CONNECT_SECONDS = 15
WORKER_SECONDS = 120
MIN_IN_FLIGHT = 32

log = logging.getLogger("relgrid")


def run_on_cluster[T](
    address: str, runner: Runner, step: str, jobs: Mapping[str, Job[T]], needed: Path
) -> list[T]:
    """Run the jobs on Dask's workers, and return their results in order.

    Dask places the jobs, and runs a dead worker's again. `needed` is a path that they read.
    """
    try:
        import distributed
    except ImportError:
        raise RelgridError("--dask needs relgrid's dask extra: pip install '.[dask]'.") from None

    def remotely(name: str, job: Job[T]) -> T:
        key = f"{re.sub(r'[^A-Za-z0-9]', '_', name)}-{uuid4().hex}"
        try:
            return client.submit(_work, job, needed, version("relgrid"), key=key).result()
        except distributed.KilledWorker:
            raise RelgridError(
                f"Several workers died on {name}. See their logs; they may need more memory."
            ) from None
        except distributed.client.FutureCancelledError:
            raise RelgridError(
                f"The Dask scheduler at {address} went away. Run the build again to resume."
            ) from None

    try:
        client: Any = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise RelgridError(
            f"No Dask scheduler answers at {address}. Start one, or leave out --dask."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, WORKER_SECONDS)
        except TimeoutError:
            raise RelgridError(f"{address} has no worker. Run `dask worker {address}`.") from None
        threads = client.nthreads()
        log.info("%d %s job(s) go to %d Dask worker(s)", len(jobs), step, len(threads))
        # Enough waits in Dask's queue to keep its workers busy, and those that join later.
        return runner.many(
            step,
            {name: partial(remotely, name, job) for name, job in jobs.items()},
            max(MIN_IN_FLIGHT, 2 * sum(threads.values())),
        )


def _work[T](job: Job[T], needed: Path, release: str) -> T:
    if version("relgrid") != release:
        raise RelgridError(
            f"A Dask worker has relgrid {version('relgrid')}. Install {release} on every worker."
        )
    if not needed.exists():
        raise RelgridError(
            f"A Dask worker cannot see {needed}. Put --cache on a file system that every worker "
            "has under the same path."
        )
    return job()
