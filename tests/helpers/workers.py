"""Jobs for worker processes, which import this module."""

import logging
import os
import signal
from contextlib import contextmanager

from relgrid.runtime.workers import Workers
from tests.helpers.processes import wait_for


@contextmanager
def one_ready_worker(warm_up=int):
    """Workers whose next job goes to another process."""
    with Workers(2, warm_up) as workers:
        workers.grow(2)
        wait_for(lambda: workers.run(os.getpid) != os.getpid(), pause=0.01)
        yield workers


def die_in_a_child_of(parent, number):
    assert os.getppid() == parent
    signal.raise_signal(number)


def warn_and_raise(error):
    logging.getLogger("relgrid").warning("About to raise %s", error)
    raise error
