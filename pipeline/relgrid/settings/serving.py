"""The settings of deployments and of refreshing."""

from typing import Annotated, Any

from relgrid.settings.base import (
    Nested,
    OptionalPath,
    Paths,
    Settings,
)
from relgrid.settings.build import BuildSettings
from relgrid.settings.training import TrainSettings


class RefreshSettings(Settings):
    config: OptionalPath = None
    """The .toml file that names the builds. Without it: ./relgrid.toml."""
    cache: OptionalPath = None
    """The cache folder, in place of the file's."""


class ServeSettings(Settings):
    """The keys of a .toml file that concern `relgrid up` and `relgrid refresh` alone."""

    builds: Paths = []
    schedule: str = "0 3 * * 1"
    timezone: str = "UTC"


class BuildFlowSettings(BuildSettings):
    train: OptionalPath = None
    """A run's folder. The bundle is then handed to training."""
    training: Annotated[dict[str, Any], Nested(TrainSettings)] = {}
    """The settings of that training, named as the flags of `relgrid train`."""
