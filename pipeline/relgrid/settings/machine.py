"""Where a model runs."""

from typing import Literal

from relgrid.settings.base import (
    OptionalPath,
    Settings,
)


class MachineSettings(Settings):
    device: str = "auto"
    """cuda, cuda:1, mps or cpu. auto takes the first of these that is there."""
    precision: Literal["auto", "float32"] = "auto"
    """auto multiplies in 16 bits where the hardware has them."""
    cache: OptionalPath = None
    """The cache folder. Without it: RELGRID_CACHE, else ./kg_cache."""
    trust_remote_code: bool = False
    """Run Python code that comes with a model."""
