import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pandas
import pytest

import relgrid
from relgrid import RelgridError
from relgrid.bundle.manifest import find_damage
from tests.helpers.places import FIXTURES

FORMAT_1 = FIXTURES / "format-1"


@pytest.fixture(scope="module")
def example():
    """ "Dogs eat ice cream." and "An animal, a cat, a frozen dessert." """
    return relgrid.open(FORMAT_1)["dev"][0]


def test_the_format_1_fixture_opens_whole(example):
    bundle = relgrid.open(FORMAT_1)
    assert find_damage(FORMAT_1) == []
    assert {name: len(split) for name, split in bundle.items()} == {"dev": 2, "train": 1}
    assert (example.id, example.label, example.extra) == ("a", "neutral", {"note": "first"})
    assert example.annotator_labels == ["neutral", "entailment"]
    assert example.premise_tokens == ["Dogs", "eat", "ice", "cream"]
    assert [(link.premise_text, link.sentence, link.hypothesis_text) for link in example.links] == [
        ("Dogs", "animal is related to dog", "animal"),
        ("Dogs", "dog is a kind of animal", "animal"),
        ("Dogs", "cat is the opposite of dog", "cat"),
        ("ice cream", "ice cream is a kind of frozen dessert", "frozen dessert"),
    ]
    table = bundle["train"][0]
    assert (table.premise, table.token_rows.tolist()) == ("The kind of Rex is animal.", [0] * 6)
    assert [(link.sentence, link.forward) for link in table.links] == [
        ("animal is a broader term for cat", False)
    ]
    assert bundle["dev"][-1].label is None and bundle["dev"][-1].links == []
    assert np.linalg.norm(bundle.vectors, axis=1) == pytest.approx([1] * 5, abs=1e-4)


def test_the_reader_needs_only_numpy_and_pyarrow():
    code = f"""
import sys
class Only:
    def find_spec(self, name, *_):
        allowed = {{"relgrid", "numpy", "pyarrow", *sys.stdlib_module_names}}
        if name.split(".")[0] not in allowed and not name.startswith("_sysconfig"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Only())
import relgrid
bundle = relgrid.open({str(FORMAT_1)!r})
example = bundle["dev"][0]
example.links, example.relation_matrix(), example.kim_features(), example._repr_html_()
print("vectors" in vars(bundle.store), example.relation_tensor().shape)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False (4, 7, 384)\n"


def test_matrices(example):
    assert np.argwhere(example.relation_matrix()).tolist() == [
        [0, 1],
        [0, 3],
        [2, 5],
        [2, 6],
        [3, 5],
        [3, 6],
    ]
    assert np.argwhere(example.relation_matrix("backward")).tolist() == [[0, 1], [0, 3]]
    names = np.array(relgrid.open(FORMAT_1).relations)
    assert names[example.relation_matrix(by_relation=True)[0, 1]].tolist() == ["RelatedTo", "IsA"]
    with pytest.raises(ValueError, match="direction"):
        example.relation_matrix("up")


def test_the_tensor_is_each_cells_mean_vector(example):
    bundle, tensor = relgrid.open(FORMAT_1), example.relation_tensor()
    vectors = bundle.vectors[
        bundle.vector_ids.searchsorted([link.vector_id for link in example.links])
    ]
    assert tensor[0, 1] == pytest.approx(vectors[:2].mean(0), abs=1e-7)
    assert (tensor[3, 5] == vectors[3]).all()
    assert (tensor.any(-1) == example.relation_matrix()).all()


def test_kim_features(build):
    pairs = pandas.DataFrame(
        {"premise": ["car hot dog animal red"], "hypothesis": ["automobile cold animal dog blue"]}
    )
    features = build(pairs, wordnet="builtin", triples=[], method="paper")["data"][0].kim_features()
    assert np.diagonal(features)[range(5), range(5)].tolist() == [1, 1, 1 - 2 / 8, 1 - 2 / 8, 1]
    assert features[2, 2, 3] == features[3, 3, 2] == 0


def test_conversions(example):
    graph = example.to_networkx()
    assert graph.nodes["premise", 2, 4]["text"] == "ice cream"
    assert graph.number_of_edges(("premise", 0, 1), ("hypothesis", 1, 2)) == 2
    split = relgrid.open(FORMAT_1)["dev"]
    assert split.to_pandas()["id"].tolist() == list(split.to_huggingface()["id"]) == ["a", "b"]
    assert split.to_huggingface()[0]["links"][3]["p_end"] == 4
    assert pickle.loads(pickle.dumps(example)).links == example.links


def test_what_is_absent_or_too_new_is_named(tmp_path):
    bundle = relgrid.open(FORMAT_1)
    with pytest.raises(KeyError, match="has dev, train"):
        bundle["test"]
    with pytest.raises(IndexError):
        bundle["dev"][2]
    with pytest.raises(RelgridError, match="not a bundle"):
        relgrid.open(tmp_path)
    newer = shutil.copytree(FORMAT_1, tmp_path / "newer")
    (newer / "manifest.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(RelgridError, match=r"format 2.*Upgrade"):
        relgrid.open(newer)
