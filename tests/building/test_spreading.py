"""Several Dask workers, and several devices of one machine."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import torch

from relgrid import RelgridError
from relgrid.building.merge_step import TABLES
from relgrid.runtime.devices import choose_devices
from tests.helpers.corpus import MINI, same, write_corpus
from tests.helpers.processes import line, started, wait_for
from tests.helpers.servers import free_port

pytestmark = pytest.mark.slow

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def flags(tmp_path, monkeypatch):
    """For a build of eight shards and several parts of sentences."""
    monkeypatch.setitem(TABLES, "sentences", ("vector_id", 128))
    corpus = write_corpus(tmp_path / "data", splits=[f"part{n}" for n in range(8)])
    return lambda name: [
        *corpus, "--encoder", MINI, "--out", tmp_path / name, "--cache", tmp_path / f"{name}-cache",
    ]  # fmt: skip


def test_a_build_survives_the_death_of_a_busy_worker(flags, command, tmp_path):
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    worker = ["worker", address, "--nthreads", 1, "--no-nanny", "--memory-limit", 0]
    with ThreadPoolExecutor(1) as pool, ExitStack() as stack:
        _, doomed, _ = (
            stack.enter_context(
                started(
                    line(*role, *LOOPBACK, module="dask"),
                    tmp_path / f"{n}.log",
                    OMP_NUM_THREADS="1",
                )
            )
            for n, role in enumerate([["scheduler", "--port", port], worker, worker])
        )
        wait_for(lambda: (tmp_path / "0.log").read_text().count("Register worker") == 2)

        def kill_while_encoding():
            wait_for(lambda: any("libtorch" in part.path for part in doomed.memory_maps()))
            doomed.kill()

        killing = pool.submit(kill_while_encoding)
        command("build", *flags("spread"), "--dask", address)
        killing.result(0)
    command("build", *flags("local"))
    assert same(tmp_path / "spread", tmp_path / "local")


def test_an_absent_scheduler_is_one_message(flags, command, monkeypatch):
    monkeypatch.setattr("relgrid.runtime.cluster.CONNECT_SECONDS", 0.2)
    with pytest.raises(RelgridError, match="No Dask scheduler answers"):
        command("build", *flags("out"), "--dask", f"tcp://127.0.0.1:{free_port()}")


def test_each_device_loads_the_model_once(flags, command, tmp_path, caplog):
    command("build", *flags("one"))
    caplog.clear()
    with caplog.at_level(logging.INFO, "relgrid"):
        command("build", *flags("two"), "--device", "cpu,cpu:0")
    assert caplog.text.count("Encoding on cpu") == 2 and same(tmp_path / "one", tmp_path / "two")


@pytest.mark.parametrize(
    ("name", "expected"), [("auto", [0, 1, 2]), ("cuda", [0, 1, 2]), ("cuda:2, cuda:0", [2, 0])]
)
def test_every_gpu_is_chosen_unless_some_are_named(monkeypatch, name, expected):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert choose_devices(name) == [torch.device("cuda", index) for index in expected]
