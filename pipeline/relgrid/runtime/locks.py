"""File locks that end with their process, however it ends."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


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


def hold(path: Path) -> IO[bytes]:
    """Return the open file, with a shared lock that lasts until it is closed."""
    file = path.open("rb")
    # Where there are no locks, nobody can take the file away either.
    with suppress(ImportError, OSError):
        import fcntl

        fcntl.flock(file, fcntl.LOCK_SH)
    return file


@contextmanager
def unless_held(path: Path) -> Iterator[bool]:
    """Yield whether nobody holds the file. If so, nobody can until the block ends."""
    import fcntl

    if not path.is_file():
        yield True
        return
    with path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_free = True
        except BlockingIOError:
            is_free = False
        yield is_free


def _still_names(path: Path, descriptor: int) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    return False
