"""The cores and memory that a process may use, from cgroup files as Linux lays them out."""

import os

import pytest

from relgrid.runtime import cores


@pytest.fixture
def container(write, tmp_path, monkeypatch):
    def container(groups, files):
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(12), raising=False)
        monkeypatch.setattr(cores, "OWN_GROUPS", write("own", groups))
        monkeypatch.setattr(cores, "GROUPS", tmp_path)
        for name, text in files.items():
            write(name, f"{text}\n")

    return container


def v1_quota(quota):
    return {"cpu/cpu.cfs_quota_us": quota, "cpu/cpu.cfs_period_us": 100_000}


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("", {}, 12),
        ("0::/", {"cpu.max": "max 100000"}, 12),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "6400000 100000"}, 12),
        ("0::/job/step", {"job/cpu.max": "400000 100000", "job/step/cpu.max": "max 100000"}, 4),
        ("3:cpuset:/\n2:cpu,cpuacct:/docker/abc", v1_quota(200_000), 2),
        ("2:cpu,cpuacct:/", v1_quota(-1), 12),
    ],
)
def test_cores_follow_affinity_and_quota(container, groups, files, expected):
    container(groups, files)
    assert cores.usable_cores() == expected


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/a", {"a/memory.max": "max", "memory.max": 900, "memory.stat": "anon 200\nfile 600"}),
        (
            "4:memory:/docker/abc",
            {"memory/memory.limit_in_bytes": 900, "memory/memory.stat": "rss 1\ntotal_rss 200"},
        ),
    ],
)
def test_free_memory_is_the_limit_less_what_cannot_be_reclaimed(container, groups, files):
    container(groups, files)
    assert cores.usable_memory() == 700
