"""Real worker processes: what comes back from them, how many start, and how they end."""

import os
import signal
import sys
import time
from functools import partial
from threading import get_ident

import psutil
import pytest

from relgrid import RelgridError
from relgrid.runtime.workers import WORKER_MEMORY, Workers
from tests.helpers.processes import alive, started, wait_for
from tests.helpers.workers import die_in_a_child_of, one_ready_worker, warn_and_raise


def test_errors_and_notices_come_back_and_the_worker_ends_with_the_block(caplog):
    with one_ready_worker() as workers:
        worker = psutil.Process(workers.run(os.getpid))
        with pytest.raises(RelgridError) as caught:
            workers.run(partial(warn_and_raise, RelgridError("Mend row 3.")))
        assert str(caught.value) == "Mend row 3." and "About to raise Mend" in caplog.text
        with pytest.raises(RelgridError, match=r"ran out of memory\. Build again with --workers 1"):
            workers.run(partial(warn_and_raise, MemoryError()))
        assert workers.run(partial(bytes, 5_000_000)) == bytes(5_000_000)
    assert not worker.is_running() and workers.run(os.getpid) == os.getpid()


@pytest.mark.parametrize(
    ("number", "cause"), [(signal.SIGKILL, "lack of memory"), (signal.SIGTERM, "status -15")]
)
def test_a_workers_death_is_one_message(number, cause):
    with one_ready_worker() as workers, pytest.raises(RelgridError, match=f"{cause}.*--workers 1"):
        workers.run(partial(die_in_a_child_of, os.getpid(), number))


def test_a_worker_that_cannot_start_leaves_the_work_here(caplog):
    with Workers(2, partial(int, "no number")) as workers:
        workers.grow(2)
        wait_for(lambda: "could not start" in caplog.text, pause=0.01)
        assert workers.run(os.getpid) == os.getpid()


@pytest.mark.parametrize(
    ("limit", "cores", "room", "wanted", "count"),
    [(0, 3, 9, 9, 3), (0, 9, 2, 9, 2), (0, 9, 0, 9, 1), (0, 9, 9, 1, 1), (2, 1, 0, 9, 2)],
)
def test_cores_memory_and_work_limit_the_processes(monkeypatch, limit, cores, room, wanted, count):
    monkeypatch.setattr("relgrid.runtime.workers.usable_cores", lambda: cores)
    monkeypatch.setattr("relgrid.runtime.workers.usable_memory", lambda: room * WORKER_MEMORY)
    with Workers(limit) as workers:
        workers.grow(wanted)
        assert workers.count == count


def test_memory_limits_the_threads_where_no_worker_has_started(monkeypatch):
    monkeypatch.setattr("relgrid.runtime.workers.usable_cores", lambda: 64)
    monkeypatch.setattr("relgrid.runtime.workers.usable_memory", lambda: 2 * WORKER_MEMORY)
    assert len(set(Workers().stream(range(20), lambda _: time.sleep(0.005) or get_ident()))) <= 2


@pytest.mark.parametrize("limit", [1, 3])
def test_a_stream_keeps_the_order_of_results_and_errors(limit):
    def jobs():
        yield from range(20)
        raise ValueError("after the jobs")

    results = []
    with pytest.raises(ValueError, match="after the jobs"):
        results.extend(Workers(limit).stream(jobs(), str))
    assert results == list(map(str, range(20)))


def test_jobs_wait_for_this_process_while_it_does_a_chore():
    workers, events = Workers(1), []
    with workers.meanwhile(lambda: (time.sleep(0.05), events.append("chore"))):
        workers.run(partial(events.append, "job"))
    assert events == ["chore", "job"]
    with pytest.raises(ZeroDivisionError), workers.meanwhile(lambda: 1 / 0):
        assert workers.run(int) == 0


def test_a_worker_is_out_of_reach_of_ctrl_c_but_in_the_terminals_session():
    """Linux shares the CPU among sessions first, so a worker with its own would escape `nice`."""
    with one_ready_worker() as workers:
        worker = workers.run(os.getpid)
        assert os.getpgid(worker) != os.getpgid(0) and os.getsid(worker) == os.getsid(0)


def test_a_busy_worker_ends_when_its_parent_is_killed(tmp_path):
    script = (
        "import functools, time; from tests.helpers.workers import one_ready_worker\n"
        "with one_ready_worker() as workers:\n"
        "    print('ready', flush=True); workers.run(functools.partial(time.sleep, 300))"
    )
    with started([sys.executable, "-c", script], log := tmp_path / "log") as parent:
        wait_for(lambda: "ready" in log.read_text(), pause=0.02)
        (worker,) = parent.children()
        parent.kill()
        wait_for(lambda: not alive([worker]), seconds=30, pause=0.02)
