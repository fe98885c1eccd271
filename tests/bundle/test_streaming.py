"""A stream gives every pair and every link once, whoever drives it."""

import json
import multiprocessing
import subprocess
import sys

import pandas
import pytest
from torch.utils.data import DataLoader

from tests.helpers.places import ROOT
from tests.helpers.servers import free_port

pytestmark = pytest.mark.slow
# Otherwise each worker would import torch anew.
multiprocessing.set_forkserver_preload([__name__])


@pytest.fixture
def split(build, monkeypatch):
    """Five files. Each pair has four links."""
    monkeypatch.setattr("relgrid.inputs.shards.SHARD_PAIRS", 7)
    frame = pandas.DataFrame({"premise": [f"{n} dog dog" for n in range(32)]})
    return build(frame.assign(hypothesis="animal", label=["E", "C"] * 16))["data"]


def number_and_files_held(example):
    return int(example.premise.split()[0]), len(example.store.parts)


@pytest.mark.parametrize("shuffle", [False, True])
def test_streams_share_out_every_pair_once(split, shuffle):
    def numbers(rank, epoch):
        stream = split.stream(shuffle, rank=rank, world_size=3)
        stream.set_epoch(epoch)
        found = list(DataLoader(stream, None, collate_fn=number_and_files_held, num_workers=2))
        assert len(found) == len(stream) in (10, 11) and not any(held for _, held in found)
        return [number for number, _ in found]

    assert sorted(n for rank in range(3) for n in numbers(rank, 0)) == list(range(32))
    assert (numbers(0, 0) != numbers(0, 1)) == shuffle


@pytest.mark.parametrize("size", [3, 5, 7])
def test_a_loader_with_workers_has_as_many_batches_as_it_says(split, size):
    loader = DataLoader(split.stream(), size, collate_fn=len, num_workers=2)
    assert len(loader) == len(sizes := list(loader)) and sum(sizes) == 32


def test_trainer_accelerate_and_lightning_get_everything_once(split, tmp_path):
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", f"--master-port={free_port()}"]
    script = ROOT / "tests" / "helpers" / "train_on_stream.py"
    command = [sys.executable, *launcher, script, tmp_path / "out", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr[-3000:]
    ranks = [json.loads(path.read_text()) for path in tmp_path.glob("seen-*.json")]
    assert len(ranks) == 2
    for trainer in ("trainer", "accelerate", "lightning"):
        batches = [batch for rank in ranks for batch in rank[trainer]]
        assert sorted(n for numbers, _ in batches for n in numbers) == sorted([*range(32)] * 2)
        assert all(links == 4 * len(numbers) for numbers, links in batches), trainer
    orders = [numbers for numbers, _ in ranks[0]["trainer"]]
    assert orders[: len(orders) // 2] != orders[len(orders) // 2 :]
