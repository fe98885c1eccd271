import json

import numpy as np
import pandas as pd
import pytest

import relgrid
from relgrid import RelgridError
from relgrid.training.grid.cells import baselines_of, cells_of, grid_settings
from relgrid.training.grid.reasoning import reasoning_types
from relgrid.training.grid.results import markdown, paired_interval, summarize
from tests.helpers.places import ROOT

pytestmark = pytest.mark.slow


def test_a_grid_runs_resumes_and_reports(task, command, write, tmp_path):
    types = task.splits["test"].assign(types=["KCS,$^$", "KCS", ""] * 4)
    write("reasoning/test.csv", types.to_csv())
    config = write(
        "grid.toml",
        f'bundle = "{task.bundle}"\nout = "grid"\nbackbone = "{task.backbone}"\nepochs = 1\n'
        'lstm-size = 4\nmodels = ["transformer", "quick"]\nfractions = [0.5, 1]\nseeds = [0]\n'
        'reasoning = "reasoning"\n[variants.quick]\nlearning-rate = 0.02\n',
    )
    command("grid", config)
    first = tmp_path / "grid/runs/tiny/fraction-0.5/quick/seed-0"
    assert json.loads((first / "run.json").read_text())["settings"]["learning_rate"] == 0.02
    written = (first / "metrics.json").stat().st_mtime_ns
    shown = command("grid", config, "--seeds", "0,1")
    assert (first / "metrics.json").stat().st_mtime_ns == written
    assert "tiny, 50% of the training pairs" in shown and "over transformer" in shown
    assert (tmp_path / "grid/results.md").read_text() in shown
    results = pd.read_parquet(tmp_path / "grid/results.parquet")
    (row,) = results.query("fraction == 0.5 and model == 'quick' and split == 'test'").itertuples()
    runs = [json.loads(path.read_text()) for path in first.parent.glob("*/metrics.json")]
    assert row.seeds == len(runs) == 2
    assert row.accuracy == pytest.approx(np.mean([run["accuracy"]["test"] for run in runs]))
    pictures = {path.name: path.read_bytes()[:4] for path in (tmp_path / "grid").glob("*.png")}
    names = "accuracy-by-fraction.png", "confusion.png", "reasoning.png"
    assert pictures == dict.fromkeys(names, b"\x89PNG")
    with pytest.raises(RelgridError, match="epochs was 1, not 2"):
        command("grid", config, "--epochs", 2, "--seeds", "5,0")
    assert not list(tmp_path.rglob("seed-5"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--models", "transformer,bert"], "no model 'bert'"),
        (["--models", "transformer,kg-explicit", "--wordnet", "absent.zip"], "plain text"),
        (["--baselines", "tok-ktrans"], "not in the grid"),
        (["--fractions", "0.5,10"], "fraction cannot be 10"),
        (["--seed", "1"], "Use 'seeds'"),
        (["--backbones", "./a/tiny,./b/tiny"], "share a folder"),
    ],
    ids=str,
)
def test_a_grid_finds_mistakes_before_its_first_run(task, command, tmp_path, flags, message):
    with pytest.raises(RelgridError, match=message):
        command("grid", task.bundle, "--out", tmp_path, "--backbone", task.backbone, *flags)
    assert not list(tmp_path.rglob("run.json"))


def test_a_grid_leaves_other_folders_alone(task, command, write, tmp_path):
    with pytest.raises(RelgridError, match="not a grid"):
        command("grid", task.bundle, "--out", write("results.md", "mine").parent)
    with pytest.raises(RelgridError, match=r"grid\.toml: .* Did you mean 'epochs'"):
        command("grid", write("grid.toml", "epoch = 3"))


def test_the_table_has_means_spreads_and_gains():
    outcomes = {
        ("base", "a"): ["1100", "1000"], ("base", "b"): ["10", "10"],
        ("<new>", "a"): ["1110", "1110"], ("<new>", "b"): ["10", "11"],
    }  # fmt: skip
    predictions = pd.DataFrame(
        {"model": model, "split": split, "seed": seed, "id": str(n), "right": mark == "1"}
        for (model, split), seeds in outcomes.items()
        for seed, marks in enumerate(seeds)
        for n, mark in enumerate(marks)
    ).assign(backbone="tiny", fraction=1.0)
    results = summarize(predictions, ["a", "b"], ["base"])
    new = results.set_index(["model", "split"]).loc["<new>"]
    assert list(new.accuracy) == [0.75, 0.75, 0.75]
    assert list(new.gain) == [0.375, 0.25, 0.3125]
    assert list(new.spread) == pytest.approx([0, 0.5 / 2**0.5, 0.25 / 2**0.5])
    row = r"| \<new\> | 75.0 ± 0.0  | 75.0 ± 35.4 | 75.0 ± 17.7 | +31.2 ["
    assert row in markdown(results, "test mean")


def test_the_interval_is_paired_and_counts_the_seeds():
    assert paired_interval([np.zeros((3, 50))]) == (0, 0)
    one_seed = np.repeat([[1, -1, 0]], [300, 200, 1500], axis=1)
    margin = 1.96 * one_seed.std() / 2000**0.5
    assert paired_interval([one_seed]) == pytest.approx((0.05 - margin, 0.05 + margin), abs=0.002)
    lucky_seed = np.repeat([[1], [0], [0]], 2000, axis=1)
    assert paired_interval([lucky_seed])[0] == 0


def test_infotabs_reasoning_types_match_their_pairs(build, data, caplog):
    folder = data / "infotabs"
    bundle = build([folder / f"maindata/infotabs_{name}.tsv" for name in ("dev", "test_alpha3")])
    types = reasoning_types([str(folder / "reasoning")], bundle)
    assert types.groupby("split").id.nunique().to_dict() == {"dev": 160}
    # The release's types for alpha3 are of tables that its maindata does not have.
    assert "160 rows of" in caplog.text
    (willis,) = (e.id for e in bundle["dev"] if e.hypothesis.endswith("will have more children."))
    assert set(types[types.id == willis].type) == {"subjectiveoot", "quantification"}


def test_reasoning_files_of_another_data_set_are_refused(task, write):
    with pytest.raises(RelgridError, match="No pair of"):
        reasoning_types([str(write("dev.csv", "hypothesis,types\nx,y"))], relgrid.open(task.bundle))


@pytest.mark.parametrize("path", sorted((ROOT / "examples" / "grids").glob("*.toml")), ids=str)
def test_the_example_grids_are_valid(path):
    grid = grid_settings(str(path), {})
    cells = cells_of(grid)
    assert baselines_of(grid)[0] == grid.models[0]
    assert len({cell.settings.out for cell in cells}) == len(cells) >= 3
