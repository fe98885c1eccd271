"""Label new pairs with a finished run."""

import logging
import tempfile
import unicodedata
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from safetensors import SafetensorError

from relgrid.building.in_memory import as_inputs, has_frames
from relgrid.bundle import reader
from relgrid.bundle.manifest import MANIFEST
from relgrid.cache import Cache
from relgrid.config import resolve
from relgrid.encoding.models import Model
from relgrid.errors import RelgridError
from relgrid.files import whole
from relgrid.settings import cache_root
from relgrid.training.answers import accuracies
from relgrid.training.folder import METRICS, MODEL, Record, read_record
from relgrid.training.hardware import Hardware, memory_advice
from relgrid.training.models import BACKBONE, Blueprint, Classifier, make_model
from relgrid.training.objective import objective_for
from relgrid.training.pairs import Pairs
from relgrid.training.relinking import link_inputs, require_same_links
from relgrid.training.scoring import score
from relgrid.training.settings import MachineSettings, PredictSettings, TrainSettings
from relgrid.training.splits import require_one_kind

log = logging.getLogger("relgrid")


def predict(run: Any, inputs: Any, **settings: Any) -> Any:
    """A DataFrame with a row for each pair. `inputs` is a bundle, or as for `build`."""
    if isinstance(inputs, reader.Bundle):
        inputs = inputs.store.root
    if has_frames(inputs):
        settings.setdefault("tables", ".")
    paths = as_inputs(inputs, Cache(cache_root(settings.get("cache"))))
    return run_prediction(run, resolve(PredictSettings, settings | {"inputs": paths})).to_pandas()


def run_prediction(run: str | Path, settings: PredictSettings) -> pa.Table:
    run = Path(run).expanduser()
    record, hardware = read_record(run), Hardware.choose(settings)
    out = _destination(settings.out)
    model = open_model(run, record, settings).to(hardware.device)
    with (
        tempfile.TemporaryDirectory(prefix="relgrid-") as scratch,
        memory_advice("Pass a smaller --batch-size."),
    ):
        if len(settings.inputs) == 1 and Path(settings.inputs[0], MANIFEST).expanduser().exists():
            bundle = reader.open(settings.inputs[0])
            require_same_links(run, record, bundle, model)
        else:
            bundle = link_inputs(run, record, settings, model, Path(scratch))
        labels, has_questions = record["bundle"]["labels"], record["bundle"].get("has_questions")
        require_one_kind(bundle, bool(has_questions))
        objective = objective_for(labels, bool(has_questions))
        reads = record["settings"].get("reads", "all")
        if strange := set(bundle.labels) - set(labels):
            log.warning(
                "The input's labels %s are not the run's (%s), and count as wrong. "
                "--label-names names numbered labels.",
                ", ".join(sorted(strange)), ", ".join(labels),
            )  # fmt: skip
        predictions = pa.concat_tables(
            score(model, pairs, objective, hardware, settings.batch_size, settings.top_links)
            for pairs in (Pairs(bundle, split, model, reads) for split in bundle)
        )
    if out:
        with whole(out) as draft:
            pq.write_table(predictions, draft)
    return predictions


def open_model(run: Path, record: Record, machine: MachineSettings) -> Classifier:
    if not (run / METRICS).exists():
        raise RelgridError(f"{run} has not finished. Run its training command again to resume it.")
    stored = run / MODEL
    # The stored backbone has the labels' names.
    values = record["settings"] | machine.part(MachineSettings) | {"backbone_labels": None}
    if unknown := values.keys() - TrainSettings.model_fields.keys():
        raise RelgridError(
            f"{run} has the setting {min(unknown)!r} of relgrid {record['relgrid']}. "
            "Upgrade relgrid to open it."
        )
    source = partial(Model, str(stored / BACKBONE), "", stored / BACKBONE)
    try:
        model = make_model(
            Blueprint(resolve(TrainSettings, values), record["bundle"], source, stored)
        )
        model.load(stored)
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0][:300]
        raise RelgridError(
            f"{stored} is damaged ({reason}). Copy or train the run again."
        ) from None
    return model


def prediction_lines(predictions: pa.Table, pairs: bool = True) -> Iterator[str]:
    """For the terminal: each pair with its links, then the accuracy where there are labels."""
    for row in predictions.to_pylist() if pairs else ():
        share = row["probabilities"][row["prediction"]]
        yield _printable(f"{row['id']}  {row['prediction']} {share:.2f}  {row['hypothesis']}")
        for link in row["links"]:
            yield "    " + _printable(f"{link['weight']:.2f}  {link['sentence']}")
    for split, share in accuracies(predictions.to_pandas()).items():
        yield f"Accuracy on {split}: {share:.2%}"


def _printable(text: str) -> str:
    return "".join(" " if unicodedata.category(letter) == "Cc" else letter for letter in text)


def _destination(out: str | None) -> Path | None:
    if out is None:
        return None
    path = Path(out).expanduser()
    if path.suffix.lower() != ".parquet" or path.is_dir():
        raise RelgridError(f"{out} is not the name of a Parquet file. Pass --out FILE.parquet.")
    if path.exists() and not _is_ours(path):
        raise RelgridError(f"{out} exists, and predict did not write it. Pass another --out.")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _is_ours(path: Path) -> bool:
    try:
        return {"prediction", "probabilities", "links"} <= set(pq.read_schema(path).names)
    except pa.ArrowException:
        return False
