"""File locks that end with their process, however it ends."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def locked(
    path: Path, shared: bool = False, if_taken: Callable[[], None] = lambda: None
) -> Iterator[None]:
    """Hold a lock on a file.

    `if_taken` runs before any waiting. An exclusive lock takes its file away at the end.
    """
    import fcntl

    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            file = path.open("a+")
        except FileNotFoundError:  # The last holder has just removed its empty folder.
            continue
        with file:
            try:
                fcntl.flock(file, mode | fcntl.LOCK_NB)
            except BlockingIOError:
                if_taken()
                fcntl.flock(file, mode)
            if not _still_names(path, file.fileno()):
                continue
            try:
                yield
            finally:
                if not shared:
                    path.unlink(missing_ok=True)
            return


def _still_names(path: Path, descriptor: int) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    return False
