"""A grid's three pictures."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from relgrid.training.grid.results import SETTING, metric_of

PICTURES = ("accuracy-by-fraction.png", "confusion.png", "reasoning.png")


def draw(
    out: Path, results: pd.DataFrame, tested: pd.DataFrame, reasoning: pd.DataFrame | None
) -> None:
    """Draw the grid's pictures.

    `tested` has the test splits' predictions, and `reasoning` those that have a type.
    """
    # A label between dollar signs is text, not a formula.
    with matplotlib.rc_context({"text.parse_math": False}):
        if metric_of(results) == "spearman":
            figures = {"spearman-by-fraction.png": _by_fraction(results)}
        else:
            drawn = [_by_fraction(results), _confusion(tested)]
            drawn += [] if reasoning is None else [_by_type(reasoning)]
            figures = dict(zip(PICTURES, drawn, strict=False))
        for name, figure in figures.items():
            figure.savefig(out / name, dpi=120)


def _panels(rows: int, columns: int, width: float, height: float) -> tuple[Figure, Iterator[Any]]:
    figure = Figure((width * columns, height * rows), layout="constrained")
    return figure, iter(figure.subplots(rows, columns, squeeze=False).flat)


def _title(backbone: str, fraction: float) -> str:
    return f"{backbone}, {100 * fraction:g}%"


def _by_fraction(results: pd.DataFrame) -> Figure:
    metric = metric_of(results)
    rows = results.drop_duplicates([*SETTING, "model", "split"]).sort_values(
        "fraction", kind="stable"
    )
    figure, panels = _panels(rows.backbone.nunique(), rows.split.nunique(), 3.6, 3.2)
    for (backbone, split), panel in rows.groupby(["backbone", "split"], sort=False):
        axes, fractions = next(panels), panel.fraction.unique()
        for number, (model, line) in enumerate(panel.groupby("model", sort=False)):
            places = [place + 0.04 * number for place in range(len(fractions))]
            axes.errorbar(
                places, 100 * line[metric], 100 * line.spread.fillna(0), marker="o", label=model
            )
        axes.set_xticks(range(len(fractions)), [f"{100 * share:g}%" for share in fractions])
        axes.set(title=f"{backbone}\n{split}", xlabel="training pairs", ylabel=f"{metric} (%)")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def _confusion(tested: pd.DataFrame) -> Figure:
    labels = sorted({*tested.label, *tested.prediction})
    groups = tested.groupby([*SETTING, "model"], sort=False)
    columns = tested.model.nunique()
    size = min(2 + 0.6 * len(labels), 12)
    figure, panels = _panels(len(groups) // columns, columns, size, size)
    for ((backbone, fraction, model), runs), axes in zip(groups, panels, strict=True):
        shares = pd.crosstab(runs.label, runs.prediction, normalize="index")
        shares = shares.reindex(index=labels, columns=labels, fill_value=0).to_numpy()
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.6 else "black"
            axes.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour)
        axes.set_xticks(range(len(labels)), labels, rotation=30, ha="right")
        axes.set_yticks(range(len(labels)), labels)
        axes.set(title=f"{_title(backbone, fraction)}\n{model}", xlabel="predicted", ylabel="label")
    return figure


def _by_type(reasoning: pd.DataFrame) -> Figure:
    groups = reasoning.groupby([*SETTING, "split"], sort=False)
    columns = reasoning.split.nunique()
    height = 1.5 + 0.11 * reasoning.type.nunique() * (1 + reasoning.model.nunique())
    figure, panels = _panels(len(groups) // columns, columns, 6, height)
    for ((backbone, fraction, split), runs), axes in zip(groups, panels, strict=True):
        counts = runs.groupby("type").id.nunique().sort_values(ascending=False)
        table = 100 * runs.pivot_table("right", "type", "model", sort=False).loc[counts.index]
        table.index = [f"{kind} ({count})" for kind, count in counts.items()]
        table.plot.barh(ax=axes, width=0.8, legend=False, xlim=(0, 100), xlabel="accuracy (%)")
        axes.invert_yaxis()
        axes.set_title(f"{_title(backbone, fraction)}: {split}")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure
