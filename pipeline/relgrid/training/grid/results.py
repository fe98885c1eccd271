"""A grid's predictions as means, spreads and gains over the baselines."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from relgrid.arrays import Array
from relgrid.training.grid.cells import Cell
from relgrid.training.run.metrics import answers, is_regression, spearman
from relgrid.training.run_folder import PREDICTIONS

RESAMPLES = 2_000
TEST_MEAN = "test mean"
SETTING = ["backbone", "fraction"]


def read_predictions(cells: Sequence[Cell]) -> pd.DataFrame:
    """Return the labelled pairs of every run, with its place in the grid and `right`.

    The mean of `right` is the accuracy or, for a regression, the Spearman correlation.
    """
    frame = pd.concat(
        pd.read_parquet(Path(str(cell.settings.out), PREDICTIONS))
        .drop(columns="probabilities", errors="ignore")
        .assign(**{name: getattr(cell, name) for name in (*SETTING, "model", "seed")})
        for cell in cells
    )
    frame = answers(frame).reset_index(drop=True)
    if is_regression(frame):
        runs = frame.groupby([*SETTING, "model", "seed", "split"])
        frame["right"] = pd.concat(_rank_terms(run) for _, run in runs)
    return frame


def paired_interval(differences: Sequence[Array]) -> tuple[float, float]:
    """Return the 95% interval of the mean over splits, each [seeds, pairs] of model minus baseline.

    It resamples the seeds and each split's pairs, so it covers the luck of both.
    """
    random, seeds = np.random.default_rng(0), len(differences[0])
    seed_shares = random.multinomial(seeds, np.ones(seeds) / seeds, RESAMPLES) / seeds
    means = []
    for split in differences:
        # Pairs with the same outcomes are one kind, so a large split costs no more than a small.
        kinds, counts = np.unique(split.T, axis=0, return_counts=True)
        total = counts.sum()
        sums = np.array([random.multinomial(total, counts / total) @ kinds for _ in seed_shares])
        means.append((sums * seed_shares).sum(1) / total)
    low, high = np.percentile(np.mean(means, 0), [2.5, 97.5])
    return float(low), float(high)


def _rank_terms(run: pd.DataFrame) -> pd.Series:
    """Return a term for each pair, whose mean is the run's Spearman correlation.

    Each is that pair's influence on the correlation of the ranks, so resampling the terms
    approximates resampling the pairs.
    """
    whole, ranks = spearman(run), run[["label", "prediction"]].rank()
    x, y = ((ranks - ranks.mean()) / ranks.std(ddof=0)).to_numpy().T
    return pd.Series(whole + x * y - whole * (x * x + y * y) / 2, run.index).fillna(0)


def metric_of(results: pd.DataFrame) -> str:
    return "spearman" if "spearman" in results else "accuracy"


def summarize(
    predictions: pd.DataFrame, tests: Sequence[str], baselines: Sequence[str]
) -> pd.DataFrame:
    """Return a row for each backbone, fraction, model, split and baseline. Figures are shares."""
    return pd.DataFrame(
        dict(zip(SETTING, setting, strict=True)) | row
        for setting, runs in predictions.groupby(SETTING, sort=False)
        for row in _rows(runs, tests, baselines)
    )


def _rows(
    runs: pd.DataFrame, tests: Sequence[str], baselines: Sequence[str]
) -> Iterator[dict[str, Any]]:
    right = {
        key: group.pivot(index="seed", columns="id", values="right").to_numpy(float)
        for key, group in runs.groupby(["model", "split"])
    }
    metric = "spearman" if is_regression(runs) else "accuracy"
    groups = {split: [split] for split in runs.split.unique()}
    groups |= {TEST_MEAN: list(tests)} if len(tests) > 1 else {}
    for model in runs.model.unique():
        for name, splits in groups.items():
            by_seed = np.mean([right[model, split].mean(1) for split in splits], 0)
            spread = by_seed.std(ddof=1) if len(by_seed) > 1 else np.nan
            row = {"model": model, "split": name, "seeds": len(by_seed)}
            row |= {metric: by_seed.mean(), "spread": spread}
            for baseline in baselines:
                differences = [right[model, split] - right[baseline, split] for split in splits]
                low, high = paired_interval(differences)
                gain = np.mean([difference.mean() for difference in differences])
                yield row | {"baseline": baseline, "gain": gain, "low": low, "high": high}


def markdown(results: pd.DataFrame, headline: str) -> str:
    """Return a table for each backbone and fraction, with the gains on the split `headline`."""
    lines, metric = [], metric_of(results)
    for (backbone, fraction), table in results.groupby(SETTING, sort=False):
        header = ["model", *table.split.unique(), *(f"over {b}" for b in table.baseline.unique())]
        rows = [list(map(_plain, header))]
        for model, own in table.groupby("model", sort=False):
            cells = [
                f"{100 * getattr(row, metric):.1f}"
                + (f" ± {100 * row.spread:.1f}" if row.seeds > 1 else "")
                for row in own.drop_duplicates("split").itertuples()
            ] + [
                f"{100 * row.gain:+.1f} [{100 * row.low:+.1f}, {100 * row.high:+.1f}]"
                if row.baseline != model
                else ""
                for row in own[own.split == headline].itertuples()
            ]
            rows.append([_plain(model), *cells])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        lines += [f"{_plain(backbone)}, {100 * fraction:g}% of the training pairs", ""]
        padded = (map(str.ljust, row, widths, strict=True) for row in rows)
        lines += [f"| {' | '.join(row)} |" for row in padded] + [""]
    seeds = results.seeds.iloc[0]
    what = f"mean ± standard deviation over {seeds} seeds" if seeds > 1 else "one seed"
    lines.append(
        f"{metric.capitalize()} in percent: {what}. Gains "
        f"are on {_plain(headline)}, with a 95% paired bootstrap interval over seeds and pairs."
    )
    return "\n".join(lines)


def _plain(name: str) -> str:
    """Return a name escaped, so that it cannot turn into HTML, a link or a column."""
    return re.sub(r"[\\|<>\[\]*`&]", r"\\\g<0>", " ".join(name.split()))
