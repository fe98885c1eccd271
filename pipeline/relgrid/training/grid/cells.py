"""A grid's settings, from flags or a file, and the runs that they ask for."""

import re
import tomllib
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, get_args

from relgrid.errors import RelgridError
from relgrid.settings import is_url, resolve, validate
from relgrid.training.settings import (
    MODEL_PATHS,
    PATHS,
    GridSettings,
    ModelName,
    TrainSettings,
)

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
_USUAL_BASELINES = ("transformer", "no-links")
_SAME_FOR_ALL = {"bundle", "out", "backbone", "fraction", "seed", "train_split", "dev_split"}


class Cell(NamedTuple):
    backbone: str
    fraction: float
    model: str
    seed: int
    settings: TrainSettings


def grid_settings(source: str, given: Mapping[str, Any]) -> GridSettings:
    """`source` is a bundle or a .toml file. What is given overrides the file."""
    values = read_grid(Path(source)) if source.lower().endswith(".toml") else {"bundle": source}
    grid = resolve(GridSettings, values | {k: v for k, v in given.items() if v is not None})
    for one, many in (("model", "models"), ("seed", "seeds")):
        if one in grid.model_fields_set:
            raise RelgridError(f"A grid has no setting {one!r}. Use {many!r}.")
    if not (grid.bundle and grid.out):
        raise RelgridError("A grid needs a bundle, and a folder for its runs: pass --out FOLDER.")
    return grid


def read_grid(path: Path) -> dict[str, Any]:
    try:
        document = tomllib.loads(path.expanduser().read_text("utf-8-sig"))
    except OSError as error:
        raise RelgridError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise RelgridError(f"{path} is not valid UTF-8 TOML: {error}.") from None
    values = _anchored(document, path.expanduser().absolute().parent)
    validate(GridSettings, values, f"{path}: ")
    return values


def cells_of(grid: GridSettings) -> list[Cell]:
    """Seed by seed, so that a grid that is stopped early has every model."""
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
        values = grid.part(TrainSettings) | VARIANTS.get(name, {}) | grid.variants.get(name, {})
        out = Path(str(grid.out), "runs", backbone, f"fraction-{fraction:g}", model, f"seed-{seed}")
        values |= {"backbone": backbones[backbone], "fraction": fraction, "seed": seed, "out": out}
        cells.append(Cell(backbone, fraction, name, seed, resolve(TrainSettings, values)))
    return cells


def baselines_of(grid: GridSettings) -> list[str]:
    if unknown := [name for name in grid.baselines if name not in grid.models]:
        raise RelgridError(f"The baseline {unknown[0]} is not in the grid. Add it to --models.")
    return grid.baselines or [n for n in _USUAL_BASELINES if n in grid.models] or grid.models[:1]


def _folder_name(name: str) -> str:
    return re.sub(r"[^\w.-]|^\.|^$", "_", Path(name).name)


def _named(names: list[str]) -> dict[str, str]:
    """Each by the name of its folder."""
    named: dict[str, str] = {}
    for name in names:
        if (other := named.setdefault(_folder_name(name), name)) != name:
            raise RelgridError(f"{other} and {name} would share a folder. Rename or drop one.")
    return named


def _anchored(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """With the keys spelled as in Python, and each relative path taken from `folder`."""

    def anchor(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [anchor(name, item) for item in value]
        if name == "variants" and isinstance(value, dict):
            return {n: _anchored(t, folder) if isinstance(t, dict) else t for n, t in value.items()}
        if not isinstance(value, str) or is_url(value) or value.lower() == "official":
            return value
        path = folder / Path(value).expanduser()
        is_model = name in (*MODEL_PATHS, "backbones") and path.is_dir()
        return str(path) if is_model or name in (*PATHS, "reasoning") else value

    named = {name.lower().replace("-", "_"): value for name, value in table.items()}
    return {name: anchor(name, value) for name, value in named.items()}
