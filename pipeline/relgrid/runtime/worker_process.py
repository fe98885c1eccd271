"""A Python process that runs jobs for its parent, and ends as soon as the parent does.

It is a new interpreter, as a fork is unsafe after threads or CUDA. It is not multiprocessing's,
which would run an unguarded script again, and which a daemonic process may not start.
"""

import logging
import os
import pickle
import socket
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import QueueHandler
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_MAIN = f"import gc; gc.set_threshold(100_000); from {__name__} import serve; serve()"

log = logging.getLogger("relgrid")


class WorkerDied(Exception):
    """The process ended before it answered. Its exit status is the argument."""


class WorkerProcess:
    def __init__(self) -> None:
        self.channel, theirs = socket.socketpair()
        for end in (self.channel, theirs):
            end.settimeout(None)  # Whatever `socket.setdefaulttimeout` was given.
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", _MAIN],
                stdin=theirs.fileno(),
                env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                process_group=0,  # Ctrl-C reaches only the parent, which ends the workers.
            )

    def run[T](self, job: Callable[[], T]) -> T:
        """Return what the job returns there. Its error is raised, and its notices logged, here."""
        try:
            _send(self.channel, job)
            result, error, notices = pickle.loads(_receive(self.channel))
        except EOFError, ConnectionError:
            raise WorkerDied(self.process.wait()) from None
        for notice in notices:
            if log.isEnabledFor(notice.levelno):
                log.handle(notice)
        if error:
            raise error
        return result

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.channel.close()


def serve() -> None:
    """Run the jobs that arrive on standard input, which is a socket."""
    channel = socket.socket(fileno=0)
    jobs: SimpleQueue[bytes] = SimpleQueue()
    notices: SimpleQueue[logging.LogRecord] = SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, ConnectionError):
            while True:
                jobs.put(_receive(channel))
        os._exit(0)

    Thread(target=listen, daemon=True).start()
    log.addHandler(QueueHandler(notices))
    log.setLevel(logging.INFO)
    with suppress(OSError):  # Short of memory, Linux then kills a worker, and the parent says so.
        Path("/proc/self/oom_score_adj").write_text("1000")
    while True:
        outcome = _outcome(jobs.get())
        with suppress(ConnectionError):
            _send(channel, (*outcome, [notices.get() for _ in range(notices.qsize())]))


def _outcome(message: bytes) -> tuple[Any, Exception | None]:
    try:
        return pickle.loads(message)(), None
    except Exception as error:
        story = traceback.format_exc()
        try:
            copy = pickle.loads(pickle.dumps(error))
        except Exception:
            return None, RuntimeError(story)
        copy.add_note(f"In a worker process:\n{story}")
        return None, copy


def _send(channel: socket.socket, value: object) -> None:
    message = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    channel.sendall(len(message).to_bytes(8) + message)


def _receive(channel: socket.socket) -> bytes:
    return _read(channel, int.from_bytes(_read(channel, 8)))


def _read(channel: socket.socket, size: int) -> bytes:
    """Return `size` bytes, in one call where it can: each call waits for the GIL again."""
    content = b""
    while len(content) < size:
        if not (more := channel.recv(size - len(content), socket.MSG_WAITALL)):
            raise EOFError
        content += more
    return content
