"""Bundles that were copied, zipped or published, and the switch between two versions."""

import fcntl
import itertools
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import relgrid
from relgrid import RelgridError
from relgrid.bundle import switching
from relgrid.bundle.manifest import find_damage, read_manifest
from relgrid.runtime.remote import Address
from relgrid.settings.locations import without_credentials
from tests.helpers.places import FIXTURES

DOG = "premise,hypothesis\nA dog,An animal\n"
CAT = "premise,hypothesis\nA cat,An animal\n"
PLAIN = {"README.md", "examples", "manifest.json", "triples"}


def visible(folder):
    """Return what a program without relgrid finds."""
    return sorted(path.relative_to(folder).as_posix() for path in folder.glob("[!.]*/**/part-*"))


def with_links(folder):
    """Return the fixture, laid out as release 0.2.0 left a bundle."""
    version = f".versions/{read_manifest(FIXTURES / 'format-1')['version']}"
    for entry in shutil.copytree(FIXTURES / "format-1", folder / version).iterdir():
        (folder / entry.name).symlink_to(f".current/{entry.name}")
    (folder / ".current").symlink_to(version)
    return folder


def drop_links(source, target):
    shutil.copytree(source / ".versions", target / ".versions")


def links_as_text(source, target):
    drop_links(source, target)
    for link in filter(lambda path: path.is_symlink(), source.iterdir()):
        (target / link.name).write_text(str(link.readlink()))


def through_zip(source, target):
    shutil.unpack_archive(shutil.make_archive(target, "zip", source), target)


def test_a_rebuilt_bundle_is_a_plain_folder_with_its_data_once(build, write, command, tmp_path):
    for text in (DOG, CAT):
        files = build(write("dev.csv", text)).manifest["files"]
    paths = list((tmp_path / "out").rglob("*"))
    assert not any(path.is_symlink() for path in paths)
    names = {path.relative_to(tmp_path / "out").as_posix() for path in paths if path.is_file()}
    assert names == {*files, "manifest.json", "README.md"}
    for name, folders in (("top", (tmp_path / "out",)), ("below", (tmp_path, "out"))):
        archive = shutil.make_archive(tmp_path / name, "zip", *folders)
        assert relgrid.open(archive)["dev"][0].links[-1].head == "cat"
        assert command("verify", archive) == f"{archive} is whole.\n"
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
        other.writestr("dev.csv", DOG)
    with pytest.raises(RelgridError, match="not a bundle"):
        relgrid.open(tmp_path / "other.zip")


@pytest.mark.parametrize(
    "copy", [os.rename, shutil.copytree, drop_links, links_as_text, through_zip]
)
def test_any_copy_of_a_bundle_with_links_opens_and_is_rebuilt(
    build, write, command, tmp_path, copy
):
    copy(with_links(tmp_path / "old"), out := tmp_path / "out")
    assert "is whole" in command("verify", out)
    old = relgrid.open(out)
    assert list(build(write("test.csv", CAT))) == ["test"]
    assert old["dev"][0].relation_tensor().any()
    del old
    build(write("test.csv", CAT))
    assert {path.name for path in out.iterdir()} == PLAIN


def test_a_version_that_another_program_has_locked_stays(build, write, tmp_path):
    version = build(write("dev.csv", DOG)).manifest["version"]
    with (tmp_path / "out/manifest.json").open() as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        build(write("dev.csv", CAT))
        assert relgrid.open(tmp_path / "out/.versions" / version)["dev"][0].premise == "A dog"


def test_a_build_repairs_a_damaged_manifest(build, write, tmp_path):
    build(write("dev.csv", DOG))
    write("out/manifest.json", "{")
    assert list(build(write("test.csv", CAT))) == ["test"]
    assert len(visible(tmp_path / "out")) == 2


class Crash(BaseException):
    pass


@pytest.mark.slow
@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_crash_at_each_step_of_the_switch(build, write, tmp_path, monkeypatch, can_exchange):
    new, steps = write("test.csv", CAT), iter(())
    build(write("dev.csv", DOG), tmp_path / "old", with_graph=True)
    write("old/triples/mine.txt", "mine")

    def crashing(function):
        def call(*arguments, **options):
            if sys._getframe(2).f_globals is vars(switching) and next(steps, False):
                raise Crash
            return function(*arguments, **options)

        return call

    for name in ("symlink", "rename", "replace", "unlink", "open"):
        monkeypatch.setattr(os, name, crashing(getattr(os, name)))
    if not can_exchange:
        monkeypatch.setattr(switching, "_exchange", lambda *_: False)
    seen = []
    for step in itertools.count():
        out = shutil.copytree(tmp_path / "old", tmp_path / f"out{step}")
        reader, steps = relgrid.open(out), iter([False] * step + [True])
        try:
            build(new, out)
            break
        except Crash:
            seen += relgrid.open(out)
        assert reader["dev"][0].links[-1].head == "dog" and find_damage(out) == []
        if can_exchange:
            assert visible(out) == [name for name in read_manifest(out)["files"] if "part-" in name]
        del reader
        assert list(build(new, out)) == ["test"]
        assert {path.name for path in out.iterdir()} == PLAIN
        assert (out / "triples/mine.txt").read_text() == "mine"
    assert seen == sorted(seen) and set(seen) == {"dev", "test"}


@pytest.mark.slow
def test_a_reader_sees_one_version_while_builds_go_on(build, write, tmp_path):
    build(write("dev.csv", DOG))
    code = """
import os, sys, relgrid
print(flush=True)
while not os.path.exists(sys.argv[1] + ".stop"):
    example = relgrid.open(sys.argv[1])["dev"][0]
    assert example.premise == "A " + example.links[-1].head
"""
    with subprocess.Popen([sys.executable, "-c", code, tmp_path / "out"], stdout=-1) as reader:
        try:
            reader.stdout.readline()
            for text in [CAT, DOG] * 8:
                build(write("dev.csv", text))
        finally:
            write("out.stop", "")
    assert reader.returncode == 0


@pytest.mark.slow
def test_the_card_gives_datasets_the_splits_and_spares_a_users_own(build, write, tmp_path):
    import datasets
    from huggingface_hub import DatasetCard

    def load(*name, folder=""):
        found = datasets.load_dataset(str(out / folder), *name, cache_dir=str(tmp_path / "hf"))
        return {split: list(rows[rows.column_names[1]]) for split, rows in found.items()}

    out, labelled = tmp_path / "out", "premise,hypothesis,label\nA dog,An animal,<b>|`\n"
    build([f"my-dev={write('a.csv', labelled)}", write("train.csv", CAT)], hops=2)
    assert load() == {"my_dev": ["A dog"], "train": ["A cat"]}
    assert "cat" in load("triples")["train"]
    text = DatasetCard.load(out / "README.md").text
    assert all(
        part in text for part in ("`pets.csv`", "| `hops` | `2` |", "`` <b>|` ``", "`links`")
    )

    for word, text in (("A dog", DOG), ("A cat", CAT)):
        build(write("dev.csv", text))
        assert load() == load(folder="examples") == {"dev": [word]}
    for mine in ((out / "README.md").read_text() + "More.\n", "# Mine\n"):
        write("out/README.md", mine)
        build(write(f"s{len(mine)}.csv", DOG))
        assert (out / "README.md").read_text() == mine and find_damage(out) == []
        assert list(load().values()) == [["A dog"]]
    (out / "README.md").unlink()
    build(write("dev.csv", DOG))
    assert (out / "README.md").exists() and not (out / ".huggingface.yaml").exists()


@given(
    st.sampled_from(["s3://bucket/a", "https://host:8/a", "zip://a::sftp://host/b.zip"]),
    st.text("aZ09/+=%#?!:", max_size=9).map("me:P{}".format),
    st.sampled_from(["", "?sig=a/b&c=d", "#sha256=0"]),
)
def test_an_address_is_shown_without_credentials(address, user, query):
    start, _, rest = address.rpartition("://")
    assert without_credentials(f"{start}://{user}@{rest}") == address
    assert user not in repr(Address(f"{start}://{user}@{rest}{query}") / "file")
    assert without_credentials(address + query) == address
