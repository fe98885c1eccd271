"""Label new pairs with a finished run."""

import logging
import tempfile
import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from safetensors import SafetensorError

from relgrid.bundle import reader
from relgrid.bundle.pinning import is_bundle
from relgrid.errors import RelgridError
from relgrid.inputs.frames import as_inputs, has_frames
from relgrid.runtime.cache import Cache
from relgrid.runtime.files import atomic_write
from relgrid.runtime.hardware import Hardware, memory_advice
from relgrid.runtime.hub import Pretrained
from relgrid.runtime.outputs import destination
from relgrid.settings.base import as_texts, cache_root
from relgrid.settings.gathering import gather_settings
from relgrid.settings.machine import MachineSettings
from relgrid.settings.training import PredictSettings, TrainSettings
from relgrid.training.data.pairs import Pairs
from relgrid.training.data.splits import require_one_kind
from relgrid.training.layers.blueprint import BACKBONE, Blueprint
from relgrid.training.layers.classifier import Classifier
from relgrid.training.models import make_model
from relgrid.training.prediction.ensemble import averaged
from relgrid.training.prediction.inference import for_inference
from relgrid.training.prediction.relinking import link_inputs, require_same_links
from relgrid.training.run.metrics import headline, is_regression
from relgrid.training.run.objective import objective_for
from relgrid.training.run.scoring import score
from relgrid.training.run_folder import RECORD, RunRecord, finished_model, read_record

_OWN_COLUMNS = ("split", "prediction", "links")
log = logging.getLogger("relgrid")


def predict(run: Any, inputs: Any, **settings: Any) -> Any:
    """Return a DataFrame with a row for each pair. `inputs` is a bundle, or as for `build`.

    With a list of runs, their probabilities are averaged.
    """
    if isinstance(inputs, reader.Bundle):
        inputs = inputs.store.version.folder()
    if has_frames(inputs):
        settings.setdefault("tables", ".")
    paths = as_inputs(inputs, Cache(cache_root(settings.get("cache"))))
    chosen = gather_settings(PredictSettings, settings | {"inputs": paths})
    return run_prediction(as_texts(run), chosen).to_pandas()


def run_prediction(runs: Sequence[str | Path], settings: PredictSettings) -> pa.Table:
    """Return the mean of the runs' predictions. The links listed are those of the first."""
    records = {(path := Path(run).expanduser()): read_record(path) for run in runs}
    files = [item for item in settings.inputs if not Path(item).is_dir()]
    out = settings.out and destination(settings.out, ".parquet", _OWN_COLUMNS, files)
    tasks = {tuple(record["bundle"]["labels"]) for record in records.values()}
    if len(tasks) != 1:
        raise RelgridError("Name one run, or several that were trained on the same labels.")
    with memory_advice("Pass a smaller --batch-size."):
        answers = [_answers(run, record, settings) for run, record in records.items()]
    predictions = averaged(answers) if len(answers) > 1 else answers[0]
    if out:
        with atomic_write(out) as draft:
            pq.write_table(predictions, draft)
    return predictions


def leading_runs(arguments: Sequence[str]) -> int:
    """Return how many arguments are runs: the first, and each next one that has a run's record."""
    is_run = ((Path(argument).expanduser() / RECORD).exists() for argument in arguments[1:])
    return 1 + len(list(takewhile(bool, is_run)))


def _answers(run: Path, record: RunRecord, settings: PredictSettings) -> pa.Table:
    hardware = Hardware.choose(settings)
    model = for_inference(open_model(run, record, settings), hardware)
    with tempfile.TemporaryDirectory(prefix="relgrid-") as scratch:
        if len(settings.inputs) == 1 and is_bundle(settings.inputs[0]):
            bundle = reader.open(settings.inputs[0], cache=settings.cache)
            require_same_links(run, record, bundle, model)
        else:
            bundle = link_inputs(run, record, settings, model, Path(scratch, "bundle"))
        labels, has_questions = record["bundle"]["labels"], record["bundle"].get("has_questions")
        require_one_kind(bundle, bool(has_questions))
        objective = objective_for(record["bundle"])
        reads = record["settings"].get("reads", "all")
        if bundle.labels and not labels:
            raise RelgridError(
                f"{run} predicts numbers, and the input's labels are classes, such as "
                f"{bundle.labels[0]!r}. Pass data with numbers for labels, or with none."
            )
        if strange := set(bundle.labels) - set(labels):
            log.warning(
                "The input's labels %s are not the run's (%s), and count as wrong. "
                "--label-names names numbered labels.",
                ", ".join(sorted(strange)), ", ".join(labels),
            )  # fmt: skip
        return pa.concat_tables(
            score(model, pairs, objective, hardware, settings.batch_size, settings.top_links)
            for pairs in (Pairs(bundle, split, model, reads) for split in bundle)
        )


def open_model(run: Path, record: RunRecord, machine: MachineSettings) -> Classifier:
    stored = finished_model(run)
    # The stored backbone has the labels' names.
    values = record["settings"] | machine.part(MachineSettings) | {"backbone_labels": None}
    if unknown := values.keys() - TrainSettings.model_fields.keys():
        raise RelgridError(
            f"{run} has the setting {min(unknown)!r} of relgrid {record['relgrid']}. "
            "Upgrade relgrid to open it."
        )
    source = partial(Pretrained, str(stored / BACKBONE), "", stored / BACKBONE)
    try:
        model = make_model(
            Blueprint(gather_settings(TrainSettings, values), record["bundle"], source, stored)
        )
        model.load(stored)
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0][:300]
        raise RelgridError(
            f"{stored} is damaged ({reason}). Copy or train the run again."
        ) from None
    return model


def prediction_lines(predictions: pa.Table, pairs: bool = True) -> Iterator[str]:
    """Yield lines for the terminal: each pair with its links, then any scores."""
    for row in predictions.to_pylist() if pairs else ():
        found, shares = row["prediction"], row.get("probabilities")
        answer = f"{found} {shares[found]:.2f}" if shares else f"{found:.4g}"
        yield _printable(f"{row['id']}  {answer}  {row['hypothesis']}")
        for link in row["links"]:
            yield "    " + _printable(f"{link['weight']:.2f}  {link['sentence']}")
    frame = predictions.to_pandas()
    for split, figure in headline(frame).items():
        yield f"{'Spearman' if is_regression(frame) else 'Accuracy'} on {split}: {figure:.2%}"


def _printable(text: str) -> str:
    return "".join(" " if unicodedata.category(letter) == "Cc" else letter for letter in text)
