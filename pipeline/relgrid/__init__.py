"""Text pairs and knowledge graphs in, Parquet relation tensors out.

The imports are lazy, so that reading a bundle needs only numpy and pyarrow.
"""

from relgrid.errors import RelgridError
lazy from relgrid.attaching.api import attach
lazy from relgrid.building.api import build
lazy from relgrid.building.linker import Linker
lazy from relgrid.bundle.reader import open
lazy from relgrid.bundle.tensors import LinkPooling, dense_relations
lazy from relgrid.research.markers.mine import mine_markers
lazy from relgrid.research.probing.induce import induce
lazy from relgrid.research.probing.probe import probe
lazy from relgrid.training.prediction.predict import predict
lazy from relgrid.training.prediction.resident import load
lazy from relgrid.training.run.train import train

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
