import json
import shutil

import pyarrow.compute as pc
import pytest

import relgrid
from relgrid import RelgridError
from relgrid.bundle.manifest import find_damage
from tests.helpers.corpus import MINI
from tests.helpers.places import ROOT
from tests.helpers.processes import shell

PAIRS = "premise,hypothesis\nA dog,An animal\n"


def test_all_of_infotabs(command, data, tmp_path):
    dump = data / "conceptnet" / "assertions-slice.csv.gz"
    summary = command(
        "build", data / "infotabs", "--conceptnet", dump, "--encoder", "none", "--out", tmp_path
    )
    bundle = relgrid.open(tmp_path)
    sizes = {"train": 16_538} | dict.fromkeys(
        ["dev", "test_alpha1", "test_alpha2", "test_alpha3"], 1_800
    )
    assert {name: len(split) for name, split in bundle.items()} == sizes
    assert "23,738" in summary and str(tmp_path) in summary
    assert bundle.triples["triple_id"].unique().to_pylist() == sorted(
        bundle.triples["triple_id"].to_pylist()
    )
    coast = bundle.triples.filter(
        (pc.field("head") == "coast") & (pc.field("tail") == "california")
    )
    assert "AtLocation" in coast["relation"].to_pylist()
    assert "CC BY-SA" in next(
        s["licence"] for s in bundle.manifest["sources"] if s["name"] == "conceptnet"
    )
    linker = relgrid.Linker.from_bundle(tmp_path)
    for example in bundle["train"][::97]:
        assert linker(example.premise, example.hypothesis) == example.links


def test_an_unchanged_build_imports_neither_torch_nor_prefect(demo_path):
    done = shell("build", ROOT / "relgrid.toml", "--out", demo_path, PYTHONPROFILEIMPORTTIME="1")
    assert "(unchanged)" in done.stdout
    assert not {line.split("|")[-1].strip() for line in done.stderr.splitlines()} & {
        "torch",
        "prefect",
    }


def test_a_terminal_without_the_letters_gets_escapes(demo_path):
    done = shell("explain", "--bundle", demo_path, "A café", "A building", PYTHONIOENCODING="ascii")
    assert "caf\\xe9" in done.stdout, done.stderr


def test_only_new_sentences_are_encoded(command, write, pets, tmp_path):
    flags = [
        "--conceptnet",
        "none",
        "--wordnet",
        "none",
        "--triples",
        *pets["triples"],
        "--cache",
        tmp_path / "cache",
    ]
    assert "(2 newly encoded)" in command(
        "build", write("a.csv", PAIRS), "--out", tmp_path / "out", *flags
    )
    more = write("a.csv", PAIRS + "A cat,An animal\n")
    assert "3 vectors (1 newly encoded)" in command(
        "build", more, "--out", tmp_path / "out", *flags
    )


def test_phrase_vectors_in_float16(build, write):
    bundle = build(
        write("dev.csv", PAIRS + "An animal,A cat\n"),
        encoder=MINI,
        vector_text="phrase",
        vector_type="float16",
    )
    assert sorted(bundle.store.vector_texts.to_pylist()) == [
        "is a broader term for",
        "is a kind of",
        "is related to",
    ]
    assert bundle.vectors.dtype == "float16"


def test_a_bundle_without_links_is_whole(build, write, command, tmp_path):
    bundle = build(write("dev.csv", "premise,hypothesis\nx,\n"), encoder=MINI)
    assert bundle["dev"][0].relation_tensor().shape == (1, 0, 384)
    assert bundle.collator()([bundle["dev"][0]])["link_vectors"].shape == (0, 384)
    assert "Report" in command("report", tmp_path / "out", "--out", tmp_path / "r.html")


def test_flags_override_the_file_and_the_file_overrides_the_preset(write, pets, tmp_path):
    write("set/pairs.csv", PAIRS)
    config = write(
        "set/c.toml",
        'inputs = "dev=pairs.csv"\npreset = "paper"\ntop-rows = 2\nhops = 2\nout = "o"',
    )
    linker = relgrid.build(config, hops=1, **pets).manifest["linker"]
    assert (linker["method"], linker["top_rows"], linker["hops"]) == ("paper", 2, 1)
    assert list(relgrid.open(tmp_path / "set" / "o")) == ["dev"]
    with pytest.raises(RelgridError, match="Did you mean 'encoder'"):
        relgrid.build(write("bad.toml", 'encodr = "none"'))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--conceptnet", "absent.csv.gz"], "There is no file absent.csv.gz"),
        (["--conceptnet", "none", "--wordnet", "none"], "There is no graph"),
        (["--conceptnet", "none", "--hops", "3"], "hops cannot be 3"),
    ],
)
@pytest.mark.slow
def test_a_mistake_is_one_message_and_no_bundle(write, tmp_path, flags, message):
    done = shell(
        "build", write("a.csv", PAIRS), "--out", tmp_path / "out", "--encoder", "none", *flags
    )
    assert (
        done.returncode == 1
        and done.stderr.startswith(f"Error: {message}")
        and done.stderr.count("\n") == 1
    )
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json", "examples/notes.txt"])
def test_a_folder_that_is_no_bundle_is_left_alone(build, write, tmp_path, name):
    precious = write(f"out/{name}", '{"format": 1}')
    with pytest.raises(RelgridError, match="not a bundle"):
        build(write("a.csv", PAIRS))
    assert [path for path in (tmp_path / "out").rglob("*") if path.is_file()] == [precious]


def test_an_open_reader_keeps_its_version_until_it_is_closed(build, write, tmp_path):
    old = build(write("dev.csv", PAIRS))
    notes = write("out/notes.txt", "mine")
    new = build(write("dev.csv", "premise,hypothesis\nA cat,An animal\n"))
    assert (old["dev"][0].links[-1].head, new["dev"][0].links[-1].head) == ("dog", "cat")
    del old, new
    build(write("dev.csv", "premise,hypothesis\nx,y\n"))
    assert not (tmp_path / "out" / ".versions").exists()
    assert notes.read_text() == "mine"


def test_a_failed_write_keeps_the_old_bundle(build, write, tmp_path, monkeypatch):
    build(write("dev.csv", PAIRS))
    monkeypatch.setattr("relgrid.building.write_step.write_manifest", lambda *_: 1 / 0)
    for out in ("out", "new"):
        with pytest.raises(ZeroDivisionError):
            build(write("dev.csv", PAIRS + "x,y\n"), tmp_path / out)
    assert len(relgrid.open(tmp_path / "out")["dev"]) == 1 and not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    "how",
    [{"symlinks": True}, {}, {"ignore": shutil.ignore_patterns(".*")}],
    ids=["links kept", "links followed", "visible paths"],
)
def test_a_copy_opens_and_can_be_rebuilt(build, write, tmp_path, how):
    build(write("dev.csv", PAIRS), encoder=MINI)
    copy = shutil.copytree(tmp_path / "out", tmp_path / "copy", **how)
    shutil.rmtree(tmp_path / "out")
    assert relgrid.open(copy)["dev"][0].relation_tensor().any()
    assert list(build(write("test.csv", PAIRS), copy)) == ["test"]
    assert sorted(path.name for path in copy.glob("[!.]*")) == [
        "README.md",
        "examples",
        "manifest.json",
        "triples",
    ]
    assert find_damage(copy) == []


def test_verify_names_the_damage_and_a_build_repairs_it(build, write, command, tmp_path):
    pairs, out = write("dev.csv", PAIRS), tmp_path / "out"
    build(pairs)
    (out / "triples" / "part-000000.parquet").unlink()
    (out / "examples" / "split=dev" / "part-000000.parquet").write_bytes(b"PAR1")
    with pytest.raises(
        RelgridError, match=r"(?s)split=dev/part-000000.parquet is damaged.*triples/.* is missing"
    ):
        command("verify", out)
    with pytest.raises(RelgridError, match="relgrid verify"):
        relgrid.open(out)["dev"][0]
    build(pairs)
    assert "is whole" in command("verify", out)


def test_relation_numbers_only_grow(build, write):
    pairs = write("dev.csv", PAIRS)
    first = build(pairs, triples=write("t.csv", "head,relation,tail\ndog,zaps,animal\n")).relations
    second = build(pairs, triples=write("t.csv", "head,relation,tail\ndog,aids,animal\n"))
    assert second.relations == [*first, "aids"]
    assert second["dev"][0].relation_matrix(by_relation=True)[1, 1].nonzero()[0].tolist() == [
        len(first)
    ]


def test_a_linker_uses_the_bundles_own_graph_or_refuses(build, write, tmp_path):
    pairs = write("dev.csv", PAIRS)
    build(
        pairs,
        tmp_path / "bare",
        cache=tmp_path / "cache",
        triples=write("t.csv", "head,relation,tail\nax,IsA,tool\n"),
    )
    bundle = build(pairs, tmp_path / "packed", cache=tmp_path / "cache", with_graph=True, hops=2)
    assert relgrid.Linker.from_bundle(tmp_path / "bare")("ax", "tool")
    shutil.rmtree(tmp_path / "cache")
    assert (
        relgrid.Linker.from_bundle(tmp_path / "packed")("A dog", "An animal")
        == bundle["dev"][0].links
    )
    with pytest.raises(RelgridError, match="--with-graph"):
        relgrid.Linker.from_bundle(tmp_path / "bare")
    assert str(tmp_path) not in json.dumps(bundle.manifest)
