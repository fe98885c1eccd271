"""Whether links inside a transformer change its answers: python -m benchmarks.evidence

It builds each data set's bundle and trains the plain transformer, the linked one, its controls and
its ablations. That takes days on one CPU core, and the options choose a part.
A stopped study resumes.
"""

import argparse
import gzip
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import pandas as pd
import torch

import relgrid
from benchmarks.common import CACHE, CONCEPTNET, INFOTABS, WORK
from benchmarks.substitutions import sick, substitutions
from relgrid.runtime.cores import usable_cores
from relgrid.training.grid import results
from relgrid.training.grid.cells import cells_of, grid_settings
from relgrid.training.run.resolve import resolve_training
from relgrid.training.run.train import run_training
from tests.helpers.places import DATA

BASELINES = ["transformer", "marks-only"]
MAIN = [*BASELINES, "linked-transformer"]
CONTROLS = [*MAIN, "shuffled-links"]
ABLATIONS = [*CONTROLS, "no-vectors", "no-comparisons", "trans-kblstm"]
MODELS = {"snli": ABLATIONS, "infotabs": ABLATIONS}
"""Other data sets get the controls, and a tenth of any gets the main models."""
TRAINING = {
    "backbone": "sentence-transformers/all-MiniLM-L6-v2",
    "backbone_rate": 1e-4,
    "batch_size": 32,
    "max_length": 192,
}
"""The same for every model. Each keeps its best epoch on dev."""
EPOCHS = {1: 3, 0.1: 8}
"""By the share of the training pairs."""
substitutions = cache(substitutions)


def snli():
    def read(name):
        frame = pd.read_json(DATA / "snli" / f"{name}.jsonl.gz", lines=True)
        return frame.loc[
            frame.gold_label != "-", ["sentence1", "sentence2", "gold_label"]
        ].set_axis(["premise", "hypothesis", "label"], axis=1)

    files = {"train": "snli_1.0_dev", "dev": "train_slice_1024", "test": "snli_1.0_test"}
    swapped = {f"{name}_substitutions": pairs for name, pairs in substitutions().items()}
    return {split: read(name) for split, name in files.items()} | swapped, {}


def sick_splits():
    return {"train": sick("train"), "dev": sick("trial"), "test": sick("test_annotated")}, {}


def openbookqa():
    files = (DATA / "openbookqa").glob("*_complete.jsonl")
    return [f"{path.name.partition('_')[0]}={path}" for path in sorted(files)], {}


def healthver():
    """Only dev and test are at hand, so a fifth of dev's claims stop the training on the rest."""
    dev, test = (
        pd.read_csv(DATA / "healthver" / f"healthver_{name}.csv.gz")[["evidence", "claim", "label"]]
        for name in ("dev", "test")
    )
    stops = dev.claim.factorize()[0] % 5 == 0
    ontology = WORK / "hp.obo"
    ontology.write_bytes(gzip.decompress((DATA / "graphs" / "hpo" / "hp.obo.gz").read_bytes()))
    columns = {"premise_column": "evidence", "hypothesis_column": "claim"}
    return {"train": dev[~stops], "dev": dev[stops], "test": test}, columns | {
        "triples": [ontology]
    }


DATA_SETS = {
    "snli": snli,
    "infotabs": lambda: (INFOTABS, {"top_rows": 2}),
    "sick": sick_splits,
    "openbookqa": openbookqa,
    "healthver": healthver,
}
"""Each returns the inputs and the settings of a build."""


def by_kind(bundle, predictions):
    """Return the accuracy on each kind of test substitution, and the share that has a link."""
    examples = relgrid.open(bundle)["test_substitutions"]
    kinds = pd.DataFrame(
        [(e.id, e.extra["kind"], e.link_arrays.size > 0) for e in examples],
        columns=["id", "kind", "linked"],
    )
    runs = predictions.query("split == 'test_substitutions'").merge(kinds)
    table = 100 * runs.pivot_table("right", "kind", "model", sort=False)
    about = kinds.groupby("kind").linked.agg(pairs="size", linked=lambda has: 100 * has.mean())
    return table.join(about).round(1).to_string()


def build(name, out):
    inputs, settings = DATA_SETS[name]()
    relgrid.build(inputs, out / name / "bundle", conceptnet=CONCEPTNET, cache=CACHE, **settings)


def grid_of(name, fraction, options):
    models = options.models or (MODELS.get(name, CONTROLS) if fraction == 1 else MAIN)
    own = {"models": models, "seeds": options.seeds, "fraction": fraction}
    own |= {"epochs": EPOCHS[fraction], "out": str(options.out / name / "grid"), "cache": CACHE}
    return grid_settings(str(options.out / name / "bundle"), TRAINING | own)


def train(settings):
    run_training(resolve_training(settings))


def report(name, grid):
    predictions = results.read_predictions(cells_of(grid))
    tests = [split for split in predictions.split.unique() if not split.startswith("dev")]
    baselines = [model for model in BASELINES if model in grid.models] or grid.models[:1]
    is_one_task = name == "infotabs"
    summary = results.summarize(predictions, tests if is_one_task else [], baselines)
    tables = [results.markdown(summary, s) for s in ([results.TEST_MEAN] if is_one_task else tests)]
    tables += [by_kind(grid.bundle, predictions)] if name == "snli" else []
    print(f"## {name}", *tables, sep="\n\n", end="\n\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="+", choices=DATA_SETS, default=list(DATA_SETS))
    parser.add_argument("--out", type=Path, default=WORK / "evidence")
    parser.add_argument("--models", nargs="+")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--fractions", nargs="+", type=float, choices=EPOCHS, default=list(EPOCHS))
    parser.add_argument("--workers", type=int, default=usable_cores(), help="runs at once")
    options = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(options.workers, spawn, torch.set_num_threads, (1,)) as pool:
        builds = {name: pool.submit(build, name, options.out) for name in options.data}
        studies = []
        for fraction in options.fractions:
            for name, built in builds.items():
                built.result()
                grid = grid_of(name, fraction, options)
                runs = [pool.submit(train, cell.settings) for cell in cells_of(grid)]
                studies.append((name, grid, runs))
        for name, grid, runs in studies:
            for run in runs:
                run.result()
            report(name, grid)


if __name__ == "__main__":
    main()
