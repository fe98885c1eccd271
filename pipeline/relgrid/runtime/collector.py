"""Python's garbage collector, in the processes that are relgrid's own."""

import atexit
import gc
import sys
from functools import cache


@cache
def collect_rarely() -> None:
    """Spare the process most collections, and the one at its exit.

    Importing torch, transformers or Prefect makes many lasting objects, which each would visit.
    """
    gc.set_threshold(100_000)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    # Triton, which transformers imports on Linux, prints each object that is left as a leak.
    if "triton" not in sys.modules:
        gc.freeze()
