import pytest

from relgrid.inputs.columns import pair_layout
from relgrid.inputs.splits import find_splits
from relgrid.settings.reading import ReadSettings

PAIR = "premise,hypothesis\nA dog.,An animal.\n"


@pytest.mark.parametrize(
    "expected",
    [
        {"train/train.csv": "train", "dev/dev.csv": "dev", "test/test.csv": "test"},
        {"Train/data.csv": "train", "val/data.csv": "val", "testing/data.csv": "test"},
        {"data/train/a.csv": "train", "data/train/b.csv": "train", "data/dev/train-0.csv": "dev"},
        {"split=dev/part-0.csv": "dev", "test/test_hard.csv": "test_hard"},
        {"train.csv": "train", "test/a.csv": "test"},
        {"de/train/a.csv": "train", "de/dev/a.csv": "dev"},
    ],
)
def test_a_folder_may_name_the_split(write, tmp_path, expected):
    for name in expected:
        write(f"set/{name}", PAIR)
    splits = find_splits([str(tmp_path / "set")], pair_layout(ReadSettings()), ["de"])
    found = {path: split for split, paths in splits.items() for path in paths}
    assert found == {tmp_path / "set" / name: split for name, split in expected.items()}


def test_files_of_one_name_in_different_splits_stay_apart(build, write):
    assert list(build([write(f"{s}/data.csv", PAIR) for s in ("train", "dev")])) == ["train", "dev"]


@pytest.mark.parametrize("name", ["raw", "old", "new", "all", "bak"])
def test_a_short_name_is_no_language_and_its_files_are_mentioned(build, write, caplog, name):
    write(f"set/{name}/train.csv", PAIR)
    bundle = build(write("set/dev/dev.csv", PAIR).parents[1])
    assert list(bundle) == ["dev"] and bundle.manifest["linker"]["hypothesis_language"] == ["en"]
    assert f"set/{name}" in caplog.text
