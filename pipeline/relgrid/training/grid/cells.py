"""A grid's settings, from flags or a file, and the runs that they ask for."""

import re
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, get_args

from relgrid.errors import RelgridError
from relgrid.settings.applicability import check_all_used, unused_settings
from relgrid.settings.files import names_config, read_settings
from relgrid.settings.gathering import gather_settings
from relgrid.settings.training import GridSettings, ModelName, TrainSettings

VARIANTS: dict[str, dict[str, Any]] = {name: {"model": name} for name in get_args(ModelName)} | {
    name: {"model": "trans-kblstm"} | ablation  # type: ignore[operator]
    for name, ablation in {
        "no-links": {"links": "none"},
        "random-vectors": {"links": "random"},
        "relations": {"links": "relations"},
        "no-mix-skip": {"no_mix_skip": True},
        "frozen": {"freeze": "tuned"},
    }.items()
}
VARIANTS |= {
    name: {"model": "linked-transformer", "links": links}
    for name, links in {
        "marks-only": "none",
        "shuffled-links": "shuffled",
        "no-vectors": "relations",
        "no-comparisons": "no-comparisons",
    }.items()
}
VARIANTS["no-encoder"] = {"model": "dman", "marker_run": "none"}
VARIANTS["no-reward"] = {"model": "dman", "reward": 0}
_USUAL_BASELINES = ("transformer", "no-links")
_SAME_FOR_ALL = {"bundle", "out", "backbone", "fraction", "seed", "train_split", "dev_split"}


class Cell(NamedTuple):
    backbone: str
    fraction: float
    model: str
    seed: int
    settings: TrainSettings


def grid_settings(source: str, given: Mapping[str, Any]) -> GridSettings:
    """Return a grid's settings from a bundle or a .toml file. What is given overrides the file."""
    is_file = names_config(source)
    values = read_settings(GridSettings, Path(source)) if is_file else {"bundle": source}
    grid = gather_settings(GridSettings, values | {k: v for k, v in given.items() if v is not None})
    for one, many in (("model", "models"), ("seed", "seeds")):
        if one in grid.model_fields_set:
            raise RelgridError(f"A grid has no setting {one!r}. Use {many!r}.")
    if not (grid.bundle and grid.out):
        raise RelgridError("A grid needs a bundle, and a folder for its runs: pass --out FOLDER.")
    return grid


def cells_of(grid: GridSettings) -> list[Cell]:
    """Return the grid's runs seed by seed, so that a grid that is stopped early has every model."""
    if unknown := [name for name in grid.models if name not in VARIANTS | grid.variants]:
        raise RelgridError(
            f"There is no model {unknown[0]!r}. Choose from {', '.join(VARIANTS | grid.variants)}."
        )
    for name, own in grid.variants.items():
        if fixed := own.keys() & _SAME_FOR_ALL:
            raise RelgridError(f"The variant {name} cannot have its own {min(fixed)}. Remove it.")
    backbones, models = _named(grid.backbones or [grid.backbone]), _named(grid.models)
    fractions, seeds = sorted({*grid.fractions} or [grid.fraction]), dict.fromkeys(grid.seeds)
    if not (models and seeds):
        raise RelgridError("The grid has no runs. Name at least one model and one seed.")
    cells = []
    for backbone, fraction, seed, model in product(backbones, fractions, seeds, models):
        name = models[model]
        own = VARIANTS.get(name, {}) | grid.variants.get(name, {})
        out = Path(str(grid.out), "runs", backbone, f"fraction-{fraction:g}", model, f"seed-{seed}")
        shared = grid.part(TrainSettings) | {"backbone": backbones[backbone]}
        unused = unused_settings(shared | own)
        values = {key: value for key, value in shared.items() if key not in unused} | own
        values |= {"fraction": fraction, "seed": seed, "out": out}
        cells.append(Cell(backbone, fraction, name, seed, gather_settings(TrainSettings, values)))
    ignored = grid.model_fields_set.intersection(
        *(unused_settings(cell.settings.model_dump()) for cell in cells)
    )
    check_all_used(grid.model_copy(update={"model": cells[0].settings.model}), ignored)
    return cells


def baselines_of(grid: GridSettings) -> list[str]:
    if unknown := [name for name in grid.baselines if name not in grid.models]:
        raise RelgridError(f"The baseline {unknown[0]} is not in the grid. Add it to --models.")
    return grid.baselines or [n for n in _USUAL_BASELINES if n in grid.models] or grid.models[:1]


def _folder_name(name: str) -> str:
    return re.sub(r"[^\w.-]|^\.|^$", "_", Path(name).name)


def _named(names: list[str]) -> dict[str, str]:
    """Return each name by the name of its folder."""
    named: dict[str, str] = {}
    for name in names:
        if (other := named.setdefault(_folder_name(name), name)) != name:
            raise RelgridError(f"{other} and {name} would share a folder. Rename or drop one.")
    return named
