"""Every setting, once. Flags, TOML keys, flow parameters and Python keywords come from here."""

from typing import Literal

from pydantic import Field

from relgrid.settings.base import (
    Inputs,
    OptionalPath,
)
from relgrid.settings.encoder import EncoderSettings, FactSettings
from relgrid.settings.links import LinkSettings
from relgrid.settings.reading import ReadSettings
from relgrid.settings.sources import SourceSettings


class LinkerSettings(LinkSettings, SourceSettings):
    preset: Literal["paper"] | None = None
    """paper is the published Trans-KBLSTM method. Any other setting overrides it."""


class BuildSettings(EncoderSettings, FactSettings, ReadSettings, LinkerSettings):
    may_be_remote = ("out",)

    inputs: Inputs = []
    """Data files, data set folders, SPLIT=PATH, or a .toml file of settings."""
    out: OptionalPath = None
    """The bundle's folder, or an fsspec address such as s3://bucket/name."""
    with_graph: bool = False
    """Copy the compiled graph into the bundle, for linking on another machine."""
    workers: int = Field(0, ge=0)
    """How many processes read and link. 0 takes as many as the cores and the memory allow."""
    dask: str | None = None
    """A Dask scheduler's address, such as tcp://host:8786. Its workers link and encode."""
