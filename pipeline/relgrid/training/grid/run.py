"""Run a grid, or what is left of it, and write its table and pictures."""

import logging
from pathlib import Path

from relgrid.bundle import reader
from relgrid.errors import RelgridError
from relgrid.settings.training import GridSettings
from relgrid.training.data.splits import is_dev, labels_of
from relgrid.training.grid import plots, results
from relgrid.training.grid.cells import baselines_of, cells_of
from relgrid.training.grid.reasoning import reasoning_types
from relgrid.training.run.resolve import fitted_to, resolve_training
from relgrid.training.run.train import check_run, run_training

MARKER = ".relgrid-grid"
log = logging.getLogger("relgrid")


def run_grid(grid: GridSettings) -> str:
    """Run the grid, and return its table. Every run is checked before the first one starts."""
    out, bundle = Path(str(grid.out)).expanduser(), reader.open(str(grid.bundle), cache=grid.cache)
    grid = fitted_to(grid, bundle)
    cells, baselines = cells_of(grid), baselines_of(grid)
    if out.is_file() or (out.exists() and any(out.iterdir()) and not (out / MARKER).exists()):
        raise RelgridError(
            f"{out} exists and is not a grid. Nothing was changed. Pass a new or empty --out."
        )
    scored = [name for name in bundle if name != grid.train_split and any(labels_of(bundle[name]))]
    if not scored:
        raise RelgridError(
            "The bundle has no labelled split to compare on. Add a dev or test file."
        )
    tests = [name for name in scored if name != grid.dev_split and not is_dev(name)] or scored
    if grid.reasoning and bundle.is_regression:
        raise RelgridError("--reasoning needs classes, and the labels are numbers. Leave it out.")
    types = reasoning_types(grid.reasoning, bundle) if grid.reasoning else None
    out.mkdir(parents=True, exist_ok=True)
    (out / MARKER).touch()
    tried, jobs = set(), [resolve_training(cell.settings) for cell in cells]
    for cell, job in zip(cells, jobs, strict=True):
        check_run(job, with_model=(cell.backbone, cell.model) not in tried)
        tried.add((cell.backbone, cell.model))
    for number, (cell, job) in enumerate(zip(cells, jobs, strict=True), 1):
        log.info("Run %d of %d: %s, fraction %g, %s, seed %d", number, len(cells), *cell[:4])
        run_training(job)

    predictions = results.read_predictions(cells)
    summary = results.summarize(predictions, tests, baselines)
    summary.to_parquet(out / "results.parquet")
    table = results.markdown(summary, results.TEST_MEAN if len(tests) > 1 else tests[0])
    (out / "results.md").write_text(table + "\n", "utf-8")
    (out / plots.PICTURES[-1]).unlink(missing_ok=True)
    typed = None if types is None else predictions.merge(types, on=["split", "id"])
    plots.draw(out, summary, predictions[predictions.split.isin(tests)], typed)
    return f"{table}\nGrid: {out.absolute()}"
