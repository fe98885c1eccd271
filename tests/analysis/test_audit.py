import json
import random

import numpy as np
import pytest

from relgrid.analysis.audit import _result, run_audit


def test_openbookqas_longest_choice(build, data, command, tmp_path):
    build(data / "openbookqa")
    test = json.loads(command("audit", tmp_path / "out", "--json"))["test"]
    assert test["longest_choice"] == pytest.approx(0.3635) and test["chance"] == 0.25
    assert min(test["hypothesis_only"], test["last_four_tokens"]) > 0.4 > test["rarest_word"] > 0.3


def test_infotabs_hypotheses_give_their_labels_away(build, data):
    found = run_audit(build(data / "infotabs")).results
    assert found["test_alpha1"]["hypothesis_only"].low > 0.58
    assert found["dev"]["majority_label"].share == pytest.approx(1 / 3)
    assert "hypothesis_only" not in found["train"]


@pytest.mark.slow
def test_only_the_probe_that_sees_the_cue_solves_it(build, write, command, tmp_path):
    draw = random.Random(0)
    for split in ("train", "dev"):
        nouns = draw.choices(["dog", "stone"], k=200)
        rows = "".join(f"A {noun},An animal,{noun == 'dog'}\n" for noun in nouns)
        write(f"data/{split}.csv", "premise,hypothesis,label\n" + rows)
    dev = run_audit(build(tmp_path / "data")).results["dev"]
    assert dev["relation_counts"].share == 1 and dev["hypothesis_only"].low < 0.5
    command("report", tmp_path / "out", "--out", tmp_path / "r.html")
    assert 'class="shortcut">100.0% (98.1 to 100.0)' in (tmp_path / "r.html").read_text()


def test_without_a_training_split_or_labels_it_says_so(build, write):
    labelled = write("dev.csv", "premise,hypothesis,label\nx,y,a\nx,y,a\nx,y,b\nx,y,\n")
    audit = run_audit(build([labelled, write("test.csv", "premise,hypothesis\nx,y\n")]))
    assert audit.shares() == {"dev": {"chance": 0.5, "majority_label": pytest.approx(2 / 3)}}
    assert "test has no labels" in str(audit) and "need a labelled split named train" in str(audit)


def test_repeating_the_majority_label_is_no_shortcut_of_its_own(build, write):
    rows = "premise,hypothesis,label\n" + "x,y,a\n" * 90 + "x,y,b\n" * 10
    audit = run_audit(build([write("train.csv", rows), write("dev.csv", rows)]))
    assert [probe for probe in audit.probes() if audit.is_shortcut("dev", probe)] == [
        "majority_label"
    ]


def test_the_interval_is_wilsons():
    result = _result(np.arange(100) < 50)
    assert (result.low, result.high) == pytest.approx((0.4038, 0.5962), abs=1e-4)
