"""Text pairs and knowledge graphs in, Parquet relation tensors out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from relgrid.errors import RelgridError

if TYPE_CHECKING:
    from relgrid.attaching.api import attach
    from relgrid.building.api import build
    from relgrid.building.linker import Linker
    from relgrid.bundle.reader import open
    from relgrid.bundle.tensors import LinkPooling, dense_relations
    from relgrid.research.markers.mine import mine_markers
    from relgrid.research.probing.induce import induce
    from relgrid.research.probing.probe import probe
    from relgrid.training.prediction.predict import predict
    from relgrid.training.prediction.resident import load
    from relgrid.training.run.train import train

__all__ = [
    "LinkPooling",
    "Linker",
    "RelgridError",
    "attach",
    "build",
    "dense_relations",
    "induce",
    "load",
    "mine_markers",
    "open",
    "predict",
    "probe",
    "train",
]

# Imported on first use, so that reading a bundle needs only numpy and pyarrow.
_HOMES = {
    "open": "bundle.reader",
    "build": "building.api",
    "attach": "attaching.api",
    "Linker": "building.linker",
    "LinkPooling": "bundle.tensors",
    "dense_relations": "bundle.tensors",
    "train": "training.run.train",
    "predict": "training.prediction.predict",
    "load": "training.prediction.resident",
    "probe": "research.probing.probe",
    "induce": "research.probing.induce",
    "mine_markers": "research.markers.mine",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'relgrid' has no attribute {name!r}")
    return getattr(import_module(f"relgrid.{_HOMES[name]}"), name)
