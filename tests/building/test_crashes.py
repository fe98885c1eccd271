"""Builds as real processes that are killed, run out of space, or meet each other."""

import os
import random
import shlex
import shutil
import subprocess
import time

import pytest

from tests.helpers.corpus import MINI, same, write_corpus
from tests.helpers.processes import line, shell, started, wait_for

pytestmark = pytest.mark.slow

KILLS = int(os.environ.get("RELGRID_KILLS", 2))


class Scene:
    """An old bundle, and the arguments that replace it by a new one."""

    def __init__(self, folder, encoder):
        self.old, self.new = folder / "old", folder / "new"
        self.flags = {
            name: [*write_corpus(folder / f"{name}-data", 3_000, seed=seed), "--encoder", encoder]
            for seed, name in enumerate(["old", "new"])
        }
        for name in self.flags:
            began = time.monotonic()
            done = shell(*self.build(folder / name, folder / f"{name}-cache", name))
            assert done.returncode == 0, done.stderr
            self.seconds = time.monotonic() - began

    def build(self, out, cache, which="new"):
        return ["build", *self.flags[which], "--out", out, "--cache", cache]


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return Scene(tmp_path_factory.mktemp("scene"), "none")


@pytest.fixture(scope="module")
def encoded_scene(tmp_path_factory):
    return Scene(tmp_path_factory.mktemp("scene"), MINI)


def kill_and_resume(scene, folder, command, wait):
    out, cache = shutil.copytree(scene.old, folder / "out", symlinks=True), folder / "cache"
    with started(line(*scene.build(out, cache)), folder / "log") as process:
        wait(lambda pattern: any(folder.glob(pattern)) or process.poll() is not None)
    assert same(out, scene.old) or same(out, scene.new)
    finished = {path: path.stat().st_ino for path in cache.glob("[!u]*/*/notes.json")}
    command(*scene.build(out, cache))
    assert same(out, scene.new) and not (out / ".versions").exists()
    assert finished == {path: path.stat().st_ino for path in finished}


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_kill_at_a_seeded_moment(request, tmp_path, command, seed):
    scene = request.getfixturevalue("encoded_scene" if seed % 5 == 4 else "scene")
    moment = random.Random(seed).uniform(0.3, 1) * scene.seconds
    kill_and_resume(scene, tmp_path, command, lambda _: time.sleep(moment))


@pytest.mark.parametrize(
    "sign", ["cache/links/*", "out/.versions/.draft/*", "out/.versions/.draft/manifest.json"]
)
def test_a_kill_in_a_brief_step(scene, tmp_path, command, sign):
    kill_and_resume(scene, tmp_path, command, lambda seen: wait_for(lambda: seen(sign), pause=0))


@pytest.mark.parametrize("full", ["out", "cache"])
def test_a_full_disk_loses_nothing(scene, tmp_path, full):
    """On a real file system, with room for the old bundle but not for a second."""
    mount = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    if not shutil.which("unshare") or subprocess.call([*mount, f"mount -t tmpfs x {tmp_path}"]):
        pytest.skip("this user cannot mount a small file system")
    size = sum(path.stat().st_size for path in scene.old.rglob("*.parquet"))
    build = shlex.join(line(*scene.build("out", "cache")))
    script = f"""
        mkdir out cache; mount -t tmpfs -o size={size * 3 // 2} x {full}
        cp -a {scene.old}/. out
        {build} && exit 1
        cp -a out after-failure
        cp -a {full} roomy; umount {full}; cp -a roomy/. {full}
        {build}
        cp -a out after-rerun
    """
    done = subprocess.run([*mount, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    assert "free space" in done.stderr
    assert same(tmp_path / "after-failure", scene.old) and same(tmp_path / "after-rerun", scene.new)


def together(folder, *builds):
    with (
        started(line(*builds[0]), folder / "0.log") as first,
        started(line(*builds[1]), folder / "1.log") as second,
    ):
        assert (first.wait(200), second.wait(200)) == (0, 0)


def test_two_builds_share_a_cache(scene, tmp_path):
    together(tmp_path, *(scene.build(tmp_path / out, tmp_path / "cache") for out in "ab"))
    assert same(tmp_path / "a", scene.new) and same(tmp_path / "b", scene.new)


def test_two_builds_of_one_output_take_turns(scene, tmp_path):
    out = tmp_path / "out"
    together(tmp_path, *(scene.build(out, tmp_path / which, which) for which in ("old", "new")))
    waited = ["Waiting for another" in (tmp_path / f"{n}.log").read_text() for n in (0, 1)]
    assert sum(waited) == 1 and same(out, scene.old if waited[0] else scene.new)
