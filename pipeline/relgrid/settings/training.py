"""The settings of training and predicting. Importing them loads no numerical library."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, TypeAdapter

from relgrid.settings.base import (
    Inputs,
    Languages,
    ModelNames,
    ModelText,
    Names,
    Nested,
    OptionalModel,
    OptionalPath,
    PathText,
    Settings,
    Text,
)
from relgrid.settings.machine import MachineSettings
from relgrid.settings.reading import ReadSettings

ModelName = Literal[
    "trans-kblstm", "transformer", "tok-ktrans", "kg-explicit", "cat", "att", "relation-counts",
    "dman", "sentence-encoder", "linked-transformer",
]  # fmt: skip
"""Each has a file of its name in `models/`."""


class ProcessSettings(MachineSettings):
    """These may change when a run is resumed."""

    micro_batches: int = Field(1, ge=1)
    """Compute each batch in this many pieces, to save memory."""
    checkpoint_minutes: float = Field(10, ge=0)
    """Save a checkpoint this often, and after each epoch."""
    with_graph: bool = False
    """Copy the bundle's graph into the run, for predicting on another machine."""
    overwrite: bool = False
    """Discard the run that is in --out, and start again."""


class DataSettings(Settings):
    train_split: Text = "train"
    """The split to learn from. A lone split beside dev and test needs no naming."""
    dev_split: Text | None = None
    """The split that stops training, or none. Without it: dev, validation or the like."""
    train_language: Languages = []
    """Learn from, and stop on, the pairs of these languages alone (comma-separated)."""
    reads: Literal["all", "hypothesis-only", "last-four-tokens"] = "all"
    """An ablation: the model gets no premise, or only its last four words."""
    fraction: float = Field(1, gt=0, le=1)
    """The share of the training pairs to use. With one seed, a larger sample holds each smaller."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Decides the sample, the first weights and the order of the batches."""


class BackboneSettings(Settings):
    backbone: ModelText = "cross-encoder/nli-MiniLM2-L6-H768"
    """A Hugging Face model's name or folder. With other languages: FacebookAI/xlm-roberta-base."""
    backbone_revision: Text | None = None
    """The backbone's branch, tag or commit."""
    backbone_labels: Text | None = None
    """What the outputs of the backbone's head mean (comma-separated), if it does not say."""
    backbone_rate: float = Field(2e-5, gt=0)
    """The learning rate of the backbone, and of a head that it came with."""
    backbone_dropout: float | None = Field(None, ge=0, lt=1)
    """Replaces the backbone's own dropout. 0 is quicker on a CPU."""
    head_dropout: float = Field(0, ge=0, lt=1)
    """Dropout on the backbone's pooled output."""
    max_length: int = Field(512, ge=8)
    """Cut each pair to this many subwords, or to the backbone's limit if that is lower."""


class LoopSettings(Settings):
    epochs: int = Field(5, ge=0)
    """The most passes over the training pairs. 0 only scores the backbone."""
    patience: int = Field(3, ge=1)
    """Stop after this many epochs without a better dev accuracy, or Spearman correlation."""
    batch_size: int = Field(16, ge=1)
    """Pairs, or questions, for each update."""
    learning_rate: float = Field(1e-3, gt=0)
    """The learning rate of every new layer."""
    optimizer: Literal["adamw", "adagrad"] = "adamw"
    """adamw warms up and then decays linearly; adagrad keeps its rates."""
    reward: float | None = Field(None, ge=0, le=1)
    """The share of the loss that is minus the expected agreement with the annotators. The rest is
    cross-entropy. Without it: 0.8 for dman, else 0."""


class ModelSettings(Settings):
    model: ModelName = "linked-transformer"
    """The model to train."""
    freeze: Literal["no", "tuned", "as-is"] = "no"
    """Freeze the backbone and cache its outputs: after fine-tuning it alone (tuned), or as-is."""
    tuning_epochs: int = Field(3, ge=1)
    """The epochs of that fine-tuning."""
    links: Literal["vectors", "relations", "random", "none", "shuffled", "no-comparisons"] = (
        "vectors"
    )
    """What a model gets for a link: its sentence's vector, only its relation and direction, or no
    links at all. trans-kblstm and dman also take random, a random vector. linked-transformer takes
    shuffled, another pair's links, and no-comparisons."""
    no_mix_skip: bool = False
    """trans-kblstm: leave out the skip from the backbone's output to the classifier."""
    lstm_size: int = Field(128, ge=2, multiple_of=2)
    """The size of each BiLSTM's state in each direction."""
    dropout: float = Field(0.2, ge=0, lt=1)
    """Dropout in and around the BiLSTMs."""
    word_vectors: OptionalPath = None
    """For the BiLSTMs: a text file of word vectors, such as GloVe's. Without it: the backbone's."""
    marker_run: OptionalPath = None
    """dman and sentence-encoder: a run of sentence-encoder on mined markers, or none."""
    wordnet: PathText = "official"
    """kg-explicit: the WordNet with the definitions: a zip, a folder, a URL, or official (3.0, an
    11 MB download, once)."""
    sense_encoder: ModelText = "sentence-transformers/all-MiniLM-L6-v2"
    """kg-explicit: the sentence-transformers model that compares definitions with a row."""
    use_facts: Literal["none", "retrieved", "gold", "both"] = "retrieved"
    """cat and att: the facts that they read. gold is the data set's own."""
    max_facts: int = Field(9, ge=1)
    """cat and att: how many retrieved facts."""
    fact_encoder: ModelText = "sentence-transformers/all-MiniLM-L6-v2"
    """att: the model for the facts' vectors. A plain BERT gives its mean-pooled states."""


class TrainSettings(ProcessSettings, LoopSettings, BackboneSettings, DataSettings, ModelSettings):
    bundle: OptionalPath = None
    """The bundle's folder or URL."""
    out: OptionalPath = None
    """The folder for the results."""

    @property
    def reward_share(self) -> float:
        return 0.8 * (self.model == "dman") if self.reward is None else self.reward

    @property
    def marker_folder(self) -> Path | None:
        is_given = self.marker_run and self.marker_run.lower() != "none"
        return Path(str(self.marker_run)).expanduser() if is_given else None


class LoadSettings(MachineSettings):
    batch_size: int = Field(32, ge=1)
    """Pairs computed at once."""
    encoder: OptionalModel = None
    """The folder of the bundle's sentence encoder, if that was not on the hub."""


class PredictSettings(ReadSettings, LoadSettings):
    inputs: Inputs = []
    """Data files, data set folders, SPLIT=PATH, or a bundle."""
    out: OptionalPath = None
    """Also write the predictions to this .parquet file."""
    hypothesis_language: Languages = []
    """The new hypotheses' language, if the run knows several."""
    top_links: int = Field(3, ge=0)
    """How many of each pair's most weighed links to list."""


def _numbers(value: Any) -> list[str]:
    return TypeAdapter(Names).validate_python(value)


class GridAxes(Settings):
    models: Names = ["transformer", "no-links", "random-vectors", "trans-kblstm"]
    """Models and ablations (comma-separated): any --model, no-links, random-vectors, relations,
    no-mix-skip, frozen, no-encoder, no-reward, marks-only, shuffled-links, no-vectors,
    no-comparisons."""
    backbones: ModelNames = []
    """Backbones (comma-separated). Without it: --backbone."""
    fractions: Annotated[list[float], BeforeValidator(_numbers)] = []
    """Shares of the training pairs (comma-separated). Without it: --fraction."""
    seeds: Annotated[list[int], BeforeValidator(_numbers)] = [0, 1, 2]
    """Seeds (comma-separated). Without it: 0, 1 and 2."""
    baselines: Names = []
    """The models to compare the others with. Without it: transformer and no-links, if the grid
    has them, else its first."""
    reasoning: Inputs = []
    """InfoTabS's reasoning folder, or files of that layout, for accuracy by reasoning type."""
    variants: Annotated[dict[str, dict[str, Any]], Nested(TrainSettings, by_name=True)] = {}
    """Settings for one model of the grid, or for a new one, by its name."""


class GridSettings(TrainSettings, GridAxes):
    """Every setting of a run holds for the whole grid."""
