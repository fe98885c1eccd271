"""Whole builds with worker processes."""

import subprocess
import sys

import pytest

from tests.helpers.corpus import same, write_corpus

UNGUARDED = """
import os, socket
import relgrid.building.link_step, relgrid.inputs.shards
from relgrid.runtime.worker_process import WorkerProcess
from relgrid.runtime.workers import Workers
from tests.helpers.processes import wait_for

print("script")
socket.setdefaulttimeout(5)
relgrid.inputs.shards.SHARD_PAIRS, grow, run = 100, Workers.grow, WorkerProcess.run

def grow_and_wait(self, wanted):
    grow(self, wanted)
    wait_for(lambda: self.count == 1 or self.run(os.getpid) != os.getpid(), pause=0.02)

def noted(self, job):
    print(getattr(job, "func", None) is relgrid.building.link_step.link_shard or "", end="")
    return run(self, job)

Workers.grow, WorkerProcess.run = grow_and_wait, noted
for workers in (1, 3):
    relgrid.build(
        ["train.csv", "dev.csv"], f"out-{workers}", cache=f"cache-{workers}", workers=workers,
        triples="graph.csv", conceptnet="none", wordnet="none", encoder="none",
    )
"""


@pytest.mark.slow
def test_an_unguarded_script_gets_the_same_bundle_from_workers(tmp_path, write):
    write_corpus(tmp_path)
    script = write("script.py", f"import sys; sys.path += {sys.path}\n{UNGUARDED}")
    done = subprocess.run(
        [sys.executable, script], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.stdout.count("script") == 1 and "True" in done.stdout and not done.stderr
    assert same(tmp_path / "out-1", tmp_path / "out-3")


def test_a_small_build_starts_no_worker(tmp_path, command, monkeypatch):
    monkeypatch.setattr("relgrid.runtime.workers.WorkerProcess", lambda: pytest.fail("a worker"))
    flags = ["--encoder", "none", "--workers", 8, "--out", tmp_path / "out"]
    assert "800" in command("build", *write_corpus(tmp_path), *flags)
