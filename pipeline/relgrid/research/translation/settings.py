"""The settings of translating. Importing them loads no numerical library."""

from pydantic import Field

from relgrid.settings.base import (
    Inputs,
    Languages,
    ModelText,
    OptionalPath,
)
from relgrid.settings.machine import MachineSettings
from relgrid.settings.reading import ReadSettings
from relgrid.text.languages import ENGLISH

TRANSLATOR = "google/madlad400-3b-mt"


class TranslateSettings(ReadSettings, MachineSettings):
    inputs: Inputs = []
    """Data files, data set folders, or SPLIT=PATH."""
    out: OptionalPath = None
    """The folder for the translated data set."""
    to: Languages = []
    """The language to translate into, or several (comma-separated)."""
    hypothesis_language: Languages = [ENGLISH]
    """The hypotheses' own language, or several."""
    model: ModelText = TRANSLATOR
    """A translation model's name or folder: MADLAD-400, NLLB, or a T5 that takes instructions."""
    scorer: ModelText = "google-bert/bert-base-multilingual-cased"
    """The model whose states BERTScore compares."""
    min_score: float = Field(0.85, ge=0, le=1)
    """A translation is weak if its back-translation's BERTScore is lower."""
    sample: int = Field(100, ge=0)
    """How many translations of each language to export for people to rate."""
    batch_size: int = Field(32, ge=1)
    """Texts translated at once."""
