"""The models. Each file here has one `Classifier`, in a class named `Model`."""

from importlib import import_module

from relgrid.training.layers.blueprint import Blueprint
from relgrid.training.layers.classifier import Classifier


def make_model(blueprint: Blueprint) -> Classifier:
    name = blueprint.settings.model.replace("-", "_")
    return import_module(f"{__name__}.{name}").Model(blueprint)
