import re
import runpy
import subprocess
import sys

import datasets
import pytest

import relgrid
from tests.helpers.corpus import MINI
from tests.helpers.places import ROOT
from tests.helpers.training import relation_task, tiny_backbone

pytestmark = pytest.mark.slow


def recipe(name):
    return runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["main"]


@pytest.fixture(scope="module")
def solvable(tmp_path_factory):
    """No word of dev is in train, so only the links can give its labels."""
    splits, triples = relation_task(train=300, dev=30)
    out = tmp_path_factory.mktemp("recipes")
    relgrid.build(splits, out, triples=triples, conceptnet="none", wordnet="none", preset="paper",
                  encoder=MINI)  # fmt: skip
    return out


def accuracy(printed):
    return float(re.search(r"dev accuracy (\S+)", printed)[1])


def test_the_torch_loop_learns_from_the_links(solvable, capsys):
    recipe("torch_loop")(solvable)
    assert accuracy(capsys.readouterr().out) > 0.9


def test_the_hugging_face_trainer_learns_from_the_links(solvable, tmp_path, capsys):
    """DistilBERT takes no token_type_ids."""
    backbone = tiny_backbone(tmp_path / "tiny", "distilbert")
    recipe("hf_trainer")(solvable, str(tmp_path), backbone, epochs=6)
    assert accuracy(capsys.readouterr().out) > 0.9


def test_load_dataset_finds_each_split(build, write, tmp_path):
    names = ("train", "dev", "my-set", "my_set", "all")
    pair = "premise,hypothesis\n{},An animal\n"
    build([f"{name}={write(f'{name}.csv', pair.format(name))}" for name in names])
    found = datasets.load_dataset(str(tmp_path / "out/examples"), cache_dir=str(tmp_path / "hf"))
    assert {name: list(split["premise"]) for name, split in found.items()} == {
        "train": ["train"], "dev": ["dev"], "my_set": ["my_set"], "my_set_": ["my-set"],
        "all_": ["all"],
    }  # fmt: skip


def test_pandas_polars_and_duckdb_read_the_same_links(demo, demo_path):
    script = ROOT / "examples" / "without_relgrid.py"
    code = "import runpy, sys; sys.modules['relgrid'] = None; "
    code += f"runpy.run_path({str(script)!r}, None, '__main__')"
    lines = subprocess.check_output([sys.executable, "-c", code, demo_path], text=True).splitlines()
    link = min(demo["dev"][0].links, key=lambda link: link.sentence)
    value = demo.vectors[demo.vector_ids.searchsorted(link.vector_id), 0]
    expected = (
        f"{demo.manifest['splits']['dev']['links']} links; dev-0: {link.sentence}, {value:.5f}"
    )
    assert [line.split(": ", 1)[1] for line in lines] == [expected] * 3
