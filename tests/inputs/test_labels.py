import json

import pandas as pd
import pytest

from relgrid import RelgridError


def labelled(labels):
    rows = "".join(f"A dog {number}.,An animal.,{label}\n" for number, label in enumerate(labels))
    return "premise,hypothesis,label\n" + rows


@pytest.mark.parametrize(
    ("train", "dev", "classes", "of_dev"),
    [
        ("0.0 1.0", "0 1", "0 1", "0 1"),
        ("1.50 2", "1.5 2.00", "2 1.5", "1.5 2"),
        ("0 1 2", "2 -1", "0 1 2", "2 None"),
        ("0 1 2", "2.0 -1.0", "0 1 2", "2 None"),
        ("0 1", "-1 -1", "0 1", "None None"),
        ("yes no", "no -1", "no yes", "no None"),
        ("-1 1", "1 -1", "-1 1", "1 -1"),
        ("-1 0 1", "0 -1", "-1 0 1", "0 -1"),
        ("-2 -1 0 1 2", "-1", "-1 -2 0 1 2", "-1"),
        ("E N C", "C hidden", "entailment neutral contradiction", "contradiction None"),
        ("0 1", "1 NA", "0 1", "1 None"),
        ("for none against", "none", "against for none", "none"),
        ("not_sure sure", "Not-Sure", "not-sure sure", "not-sure"),
        ("entailment entailment", "not_entailment", "entailment not_entailment", "not_entailment"),
        ("relevant relevant", "irrelevant", "irrelevant relevant", "irrelevant"),
        ("caf\xe9 tea", "cafe\u0301 ｔｅａ\u200b", "caf\xe9 tea", "caf\xe9 tea"),
        ("type_a type_a", "type_b", "type_a type_b", "type_b"),
    ],
)
def test_each_class_has_one_spelling(build, write, train, dev, classes, of_dev):
    files = [write(f"{n}.csv", labelled(x.split())) for n, x in (("train", train), ("dev", dev))]
    bundle = build(files)
    assert sorted(bundle.labels) == sorted(classes.split())
    assert [str(example.label) for example in bundle["dev"]] == of_dev.split()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("entailment contradiction nuetral neutral", "row 4.*misspelt 'neutral'"),
        ("positive positive negative postive", "row 5.*misspelt 'positive'"),
        ("yes yes no yes.", "row 5.*misspelt 'yes'"),
        ("E N C E maybe", "row 6.*stands out"),
        ("0 1 l 0 1", "row 4.*stands out"),
        ("0 1 " * 10 + "-1", "row 22.*-1 may be a class"),
    ],
)
def test_a_slip_is_refused_with_its_row_unless_it_is_named(build, write, labels, message):
    path = write("dev.csv", labelled(labels.split()))
    with pytest.raises(RelgridError, match=f"dev.csv, {message}"):
        build(path)
    assert all(example.label for example in build(path, labels=labels.split())["dev"])


def test_a_repeated_header_is_passed_over_unless_its_columns_differ(build, write):
    joined = labelled(["E"]) + "\ufeff" + labelled(["C"]).replace("premise", "Premise")
    labels = [example.label for example in build(write("dev.csv", joined))["dev"]]
    assert labels == ["entailment", "contradiction"]
    with pytest.raises(RelgridError, match="row 3: it is a second header"):
        build(write("dev.csv", labelled(["E"]) + "hypothesis,premise,label\n"))


def test_a_label_that_differs_from_gold_asks_which_counts(build, write):
    row = {"premise": "A dog.", "hypothesis": "A cat.", "label": "entailment", "gold": "N"}
    with pytest.raises(RelgridError, match="row 1: the columns 'label' and 'gold' differ"):
        build(path := write("dev.jsonl", json.dumps(row)))
    assert build(path, label_column="gold")["dev"][0].label == "neutral"
    assert build(pd.DataFrame([row | {"gold": "E"}]))["data"][0].label == "entailment"
    assert build(pd.DataFrame([row]).drop(columns="label"))["data"][0].label == "neutral"


def test_a_named_label_column_may_be_absent_from_some_files(build, write):
    train = write("train.tsv", "sentence1\tsentence2\tscore\na\tb\t4.0\nc\td\t0.0\n")
    test = write("test.tsv", "sentence1\tsentence2\na\tb\n")
    bundle = build([train, test], label_column="score")
    assert (bundle["train"][0].label, bundle["test"][0].label) == ("4", None)
    with pytest.raises(RelgridError, match=r"no column 'scor', nor.*'score'"):
        build([train, test], label_column="scor")
