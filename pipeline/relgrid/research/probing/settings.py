"""The settings of probing and inducing. Importing them loads no numerical library."""

from typing import Literal

from pydantic import Field

from relgrid.research.translation.settings import TRANSLATOR
from relgrid.settings.base import (
    Languages,
    ModelText,
    Names,
    OptionalModel,
    OptionalPath,
    Settings,
    Text,
    Texts,
)
from relgrid.settings.machine import MachineSettings

CASED, UNCASED = "google-bert/bert-base-cased", "google-bert/bert-base-uncased"


class PromptSettings(Settings):
    template: Texts = []
    """A prompt such as "[X] was born in [Y] ." Without it: each relation's own. Repeat the flag to
    compare several."""
    templates: OptionalPath = None
    """The relations' own wordings, in a file as for `relgrid build`."""
    prompts: Texts = []
    """More prompts to compare: a file, or a folder with one for each relation, such as LPAQA's."""
    mine: Texts = []
    """Mine prompts from this text file or folder, or from LAMA's own sentences (evidence)."""
    paraphrase: Languages = []
    """Paraphrase the first prompt through these languages (comma-separated)."""
    translator: ModelText = TRANSLATOR
    """The model that paraphrases, as for `relgrid translate`."""
    max_mined: int = Field(20, ge=1)
    """Compare this many mined prompts, the most frequent."""
    top_prompts: int = Field(3, ge=1)
    """How many of the best prompts are averaged."""


class KnowledgeSettings(MachineSettings, PromptSettings):
    source: Text | None = None
    """LAMA's files, word pairs, a triples file, a compiled graph or a bundle."""
    relations: Names = []
    """Only these relations (comma-separated)."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Decides any sample, and which facts are held out."""

    @property
    def files(self) -> list[str | None]:
        return [self.source, self.templates, *self.prompts]


class ProbeSettings(KnowledgeSettings):
    model: OptionalModel = None
    """A masked language model's name or folder. Without it: bert-base-cased, or bert-base-uncased
    for facts without capitals."""
    out: OptionalPath = None
    """Write the winning templates to this .csv file, for `relgrid build --templates`."""
    k: int = Field(10, ge=1)
    """Also report the precision among this many answers."""
    max_facts: int = Field(5_000, ge=1)
    """Ask a sample of this many facts of a relation that has more."""
    score_long: bool = False
    """Also rank the objects of several tokens, among their relation's objects."""
    combine: Literal["best", "average", "weighted"] = "best"
    """With several prompts, the method whose figures lead the report."""
    held_out: float = Field(0.5, gt=0, lt=1)
    """With several prompts, the share of the facts to report on. The rest choose the prompts."""


class InduceSettings(KnowledgeSettings):
    model: ModelText = UNCASED
    """A masked language model's name or folder."""
    out: OptionalPath = None
    """Write the accepted candidates to this .csv file, for `relgrid build --triples`."""
    candidates: Text | None = None
    """A file with the columns head[, tail][, relation]. The model proposes any missing tail.
    Without it: the source's heads that may lack a tail."""
    min_confidence: float = Field(0.5, ge=0, le=1)
    """Accept a pair from this probability."""
    max_facts: int = Field(500, ge=10)
    """Use a sample of this many pairs of a relation that has more."""
    held_out: float = Field(0.25, gt=0, lt=1)
    """The share of the known pairs to report on."""
    epochs: int = Field(3, ge=1)
    """Passes over the true and corrupted pairs."""
    backbone_rate: float = Field(3e-5, gt=0)
    """The learning rate of the language model."""
    word_vectors: OptionalPath = None
    """A text file of word vectors for the baseline. Without it: the model's own embeddings."""
