"""Whether links inside a transformer change its answers: python -m benchmarks.evidence

It builds each data set's bundle and runs a grid of the plain transformer, the linked one, its
controls and its ablations. That is days on one CPU core, and the options choose a part. A stopped
study resumes.
"""

import argparse
import gzip
from functools import cache
from pathlib import Path

import pandas as pd

import relgrid
from benchmarks.common import CACHE, CONCEPTNET, INFOTABS, WORK
from benchmarks.substitutions import sick, substitutions
from relgrid.training.grid import results
from relgrid.training.grid.cells import cells_of, grid_settings
from relgrid.training.grid.run import run_grid
from tests.helpers.places import DATA

MODELS = "transformer,linked-transformer,marks-only,shuffled-links,no-vectors,no-comparisons"
TRAINING = {
    "backbone": "sentence-transformers/all-MiniLM-L6-v2",
    "backbone_rate": 1e-4,
    "batch_size": 32,
    "max_length": 192,
}
"""The same for every model. Each keeps its best epoch on dev."""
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
    "infotabs": lambda: (INFOTABS, {"top_rows": 4}),
    "sick": sick_splits,
    "openbookqa": openbookqa,
    "healthver": healthver,
}
"""Each returns the inputs and the settings of a build."""


def by_kind(grid):
    """Return the accuracy on each kind of test substitution, and the share that has a link."""
    examples = relgrid.open(grid.bundle)["test_substitutions"]
    kinds = pd.DataFrame(
        [(e.id, e.extra["kind"], e.link_arrays.size > 0) for e in examples],
        columns=["id", "kind", "linked"],
    )
    runs = results.read_predictions(cells_of(grid)).query("split == 'test_substitutions'")
    table = 100 * runs.merge(kinds).pivot_table("right", ["fraction", "kind"], "model", sort=False)
    about = kinds.groupby("kind").linked.agg(pairs="size", linked=lambda has: 100 * has.mean())
    return table.join(about).round(1).to_string()


def study(name, out, most_scored, **training):
    inputs, settings = DATA_SETS[name]()
    if most_scored and isinstance(inputs, dict):
        inputs |= {
            split: pairs.sample(min(most_scored, len(pairs)), random_state=0)
            for split, pairs in inputs.items()
            if split != "train"
        }
    bundle = out / name / "bundle"
    relgrid.build(inputs, bundle, conceptnet=CONCEPTNET, cache=CACHE, **settings)
    baselines = [m for m in ("transformer", "marks-only") if m in training["models"].split(",")]
    places = {"out": str(out / name / "grid"), "cache": str(CACHE), "baselines": baselines}
    grid = grid_settings(str(bundle), TRAINING | training | places)
    print(f"## {name}\n\n{run_grid(grid)}\n", flush=True)
    if name == "snli":
        summary = pd.read_parquet(Path(grid.out, "results.parquet"))
        for split in ("test", "test_substitutions"):
            print(results.markdown(summary[summary.split == split], split), end="\n\n")
        print(by_kind(grid))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="+", choices=DATA_SETS, default=list(DATA_SETS))
    parser.add_argument("--out", type=Path, default=WORK / "evidence")
    parser.add_argument("--models", default=MODELS)
    parser.add_argument("--seeds", default="0,1,2")
    parser.add_argument("--fractions", default="0.1,1")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--backbone", default=TRAINING["backbone"])
    parser.add_argument("--backbone-dropout", type=float)
    parser.add_argument("--dev-split", help="none keeps the last epoch, and saves scoring dev")
    parser.add_argument("--most-scored", type=int, help="sample SNLI's, SICK's and HealthVer's")
    options = vars(parser.parse_args())
    WORK.mkdir(parents=True, exist_ok=True)
    for name in options.pop("data"):
        study(name, **options)


if __name__ == "__main__":
    main()
