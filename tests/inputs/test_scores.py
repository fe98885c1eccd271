import pytest
from hypothesis import given
from hypothesis import strategies as st

from relgrid import RelgridError
from relgrid.analysis.audit import run_audit
from relgrid.inputs.scores import spell_score


def scored(labels, column="label"):
    return f"sentence1\tsentence2\t{column}\n" + "".join(f"a\tb\t{x}\n" for x in labels.split())


@pytest.mark.parametrize(
    ("train", "dev", "settings", "stored"),
    [
        ("0.5 1 3.800", "5.000 4,75 2,615 NA", {}, ["5", "4.75", "2.615", None]),
        ("0.5 1 3.8", "-1.0 -1.0", {}, [None, None]),
        ("0.5 -1 0.25 1", "-1.0 .5", {}, ["-1", "0.5"]),
        ("1 2", "3", {"label_type": "real"}, ["3"]),
    ],
)
def test_real_labels_stay_numbers(build, write, train, dev, settings, stored):
    bundle = build([write("train.tsv", scored(train)), write("dev.tsv", scored(dev))], **settings)
    assert (bundle.manifest["label_type"], bundle.labels) == ("real", [])
    assert [example.label for example in bundle["dev"]] == stored
    assert "real numbers" in str(run_audit(bundle))


@pytest.mark.parametrize(
    ("labels", "settings"),
    [(" ".join(map(str, range(77))), {}), ("0 0.5 1", {"label_type": "class"})],
)
def test_whole_numbers_are_classes_and_so_is_what_the_flag_says(build, write, labels, settings):
    bundle = build(write("dev.tsv", scored(labels)), **settings)
    assert not bundle.is_regression and sorted(bundle.labels) == sorted(labels.split())


@pytest.mark.parametrize("label", ["high", "1,234", "inf"])
def test_what_is_no_score_names_its_row(build, write, label):
    with pytest.raises(RelgridError, match=r"row 5: the label .* is not plainly a number"):
        build(write("dev.tsv", scored(f"0.5 1 2.5 {label}")))


def test_a_score_beside_the_label_in_train_is_no_label_in_test(build, write):
    train = write("train.tsv", "premise\thypothesis\tlabel\tscore\na\tb\tyes\t0.9\n")
    bundle = build([train, write("test.tsv", scored("0.3", "score"))])
    assert bundle.labels == ["yes"] and bundle["test"][0].label is None


def test_rows_of_units_and_of_totals_are_no_pairs(build, write):
    text = scored("0.5 2.5", "score").replace("score\n", "score\n\t\t-\n") + "Total\t\t3\n"
    assert [example.label for example in build(write("dev.tsv", text))["dev"]] == ["0.5", "2.5"]


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_score_keeps_its_value(number):
    assert float(spell_score(repr(number))) == number


def test_the_summary_has_the_roles_and_the_counts(command, write, tmp_path, pets):
    flags = ["--out", tmp_path / "out", "--triples", *pets["triples"]]
    flags += [f"--{name}=none" for name in ("conceptnet", "wordnet", "encoder")]
    said = command("build", write("dev.tsv", scored("yes no yes -")), *flags)
    assert "Columns: premise = sentence1, hypothesis = sentence2, label = label" in said
    assert "Labels of dev: no (1), yes (2), no label (1)" in said
    said = command("build", write("dev.tsv", scored("0.5 2.5", "score")), *flags)
    assert "Labels of dev: 2 real numbers from 0.5 to 2.5, mean 1.5" in said
