"""Every setting, once. Flags, TOML keys, flow parameters and Python keywords come from here."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from relgrid.languages import ENGLISH, language_code


def _text(value: Any) -> Any:
    # Prefect hands over `-p out=2024` as a number.
    return str(value) if isinstance(value, os.PathLike | int) else value


def as_texts(value: Any) -> Any:
    return [_text(item) for item in (value if isinstance(value, list | tuple) else [value])]


def _names(value: Any) -> list[str]:
    return [name.strip() for item in as_texts(value) for name in str(item).split(",")]


def _languages(value: Any) -> list[str]:
    return sorted(set(map(language_code, _names(value))))


def _premise_language(value: Any) -> str:
    return "same" if str(value).lower() == "same" else language_code(str(value))


Text = Annotated[str, BeforeValidator(_text)]
Texts = Annotated[list[str], BeforeValidator(as_texts)]
Names = Annotated[list[str], BeforeValidator(_names)]
Languages = Annotated[list[str], BeforeValidator(_languages)]


def cache_root(chosen: str | os.PathLike[str] | None) -> Path:
    return Path(chosen or os.environ.get("RELGRID_CACHE") or "kg_cache").expanduser().absolute()


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    def part(self, kind: type["Settings"]) -> dict[str, Any]:
        """The values of one group of settings, for a cache key or the manifest."""
        return self.model_dump(include=set(kind.model_fields))


class SourceSettings(Settings):
    conceptnet: Text = "official"
    """ConceptNet's dump: a path, a URL, none, or official (5.7.0, a 498 MB download, once). api
    asks the web API for the inputs' words instead."""
    conceptnet_api: str = "https://api.conceptnet.io"
    """The server that --conceptnet api asks."""
    wordnet: Text = "builtin"
    """WordNet: a zip, a folder, a URL, none, or builtin (3.0)."""
    triples: Texts = []
    """Your own graph: a file or URL with the columns head, relation, tail[, weight], or GraphML."""
    omw: Texts = []
    """Words of other languages: an Open Multilingual Wordnet .tab file, its URL, or a folder."""
    templates: Text | None = None
    """A file that adds or overrides relations: columns name, symmetric, forward, backward."""
    cache: Text | None = None
    """The cache folder. Without it: RELGRID_CACHE, else ./kg_cache."""
    refresh: bool = False
    """Ask the sources that have a URL whether they have changed."""

    @property
    def cache_root(self) -> Path:
        return cache_root(self.cache)


class LanguageSettings(Settings):
    hypothesis_language: Languages = Field([ENGLISH], min_length=1)
    """The hypotheses' language, such as hi or de, or several (comma-separated)."""
    premise_language: Annotated[str, BeforeValidator(_premise_language)] = ENGLISH
    """The premises' language, or same for that of each hypothesis."""

    @property
    def foreign(self) -> list[str]:
        return sorted({*self.hypothesis_language, self.premise_language} - {ENGLISH, "same"})

    @property
    def names_language(self) -> bool:
        return "hypothesis_language" in self.model_fields_set

    def premise_in(self, hypothesis_language: str) -> str:
        return hypothesis_language if self.premise_language == "same" else self.premise_language


class LinkSettings(LanguageSettings):
    method: Literal["wide", "paper"] = "wide"
    """wide links lemmas, phrases and more relations; paper links single words as typed."""
    hops: int = Field(1, ge=1, le=2)
    """2 adds bridges through one middle concept."""
    max_links: int = Field(0, ge=0)
    """Keep only this many links of each pair, the best by score. 0 keeps all."""
    min_weight: float = Field(0.0, ge=0)
    """Leave out triples with a lower weight."""
    min_score: float = Field(0.0, ge=0, le=1)
    """Leave out links with a lower score."""
    only_relations: Names = []
    """Link by these relations alone (comma-separated)."""
    skip_relations: Names = []
    """Do not link by these relations (comma-separated)."""
    vector_text: Literal["sentence", "phrase"] = "sentence"
    """Encode the triple's whole sentence, or only its relation's phrase."""
    table_style: Literal["typed", "plain", "key-value"] = "typed"
    """How a table's rows are worded."""
    top_rows: int = Field(0, ge=0)
    """Keep only this many rows of a table, those most relevant to the hypothesis. 0 keeps all."""


class ReadSettings(Settings):
    premise_column: Text | None = None
    """The premise's column, if it has no common name."""
    hypothesis_column: Text | None = None
    """The hypothesis's column, if it has no common name."""
    label_column: Text | None = None
    """The label's column, if it has no common name."""
    id_column: Text | None = None
    """The id's column, if it has no common name."""
    label_names: Names = []
    """The names of the labels 0, 1, 2... (comma-separated)."""
    labels: Names = []
    """The data's classes (comma-separated), where one looks like a slip or like "no label"."""
    tables: Text | None = None
    """The folder of the table files that premises name. none reads every premise as plain text."""
    quotes: Literal["auto", "csv", "text"] = "auto"
    """Whether quotation marks in a delimited file enclose fields (csv) or belong to the text."""
    sheet: Text | None = None
    """The sheet to read in a workbook that has several with pairs."""


class EncoderSettings(Settings):
    encoder: Text = "sentence-transformers/all-MiniLM-L6-v2"
    """A sentence-transformers model's name or folder, or none."""
    encoder_revision: Text | None = None
    """The model's branch, tag or commit."""
    device: str = "auto"
    """cuda (every GPU), mps or cpu; auto takes the first that is there. cuda:0,cuda:2 picks."""
    precision: Literal["auto", "float32"] = "auto"
    """auto computes in 16 bits where the hardware has them and the model stays accurate."""
    vector_type: Literal["float32", "float16"] = "float32"
    """The type of the stored vectors."""
    trust_remote_code: bool = False
    """Run Python code that comes with the model."""


class FactSettings(Settings):
    facts: Texts = []
    """A text file or URL with one fact a line. Each pair or choice gets those most like it."""
    top_facts: int = Field(10, ge=1, le=1000)
    """How many facts each keeps."""
    fact_search: Literal["both", "words", "vectors"] = "both"
    """Compare facts by word overlap, by vectors, or both. With --encoder none it is by words."""


class LinkerSettings(LinkSettings, SourceSettings):
    preset: Literal["paper"] | None = None
    """paper is the published Trans-KBLSTM method. Any other setting overrides it."""


class BuildSettings(EncoderSettings, FactSettings, ReadSettings, LinkerSettings):
    inputs: Texts = []
    """Data files, data set folders, SPLIT=PATH, or a .toml file of settings."""
    out: Text | None = None
    """The bundle's folder."""
    with_graph: bool = False
    """Copy the compiled graph into the bundle, for linking on another machine."""
    dask: str | None = None
    """A Dask scheduler's address, such as tcp://host:8786. Its workers link and encode."""


class RefreshSettings(Settings):
    config: Text | None = None
    """The .toml file that names the builds. Without it: ./relgrid.toml."""
    cache: Text | None = None
    """The cache folder, in place of the file's."""


class ServeSettings(Settings):
    """The keys of a .toml file that concern `relgrid up` and `relgrid refresh` alone."""

    builds: Texts = []
    schedule: str = "0 3 * * 1"
    timezone: str = "UTC"


class BuildFlowSettings(BuildSettings):
    train: Text | None = None
    """A run's folder. The bundle is then handed to training."""
    training: dict[str, Any] = {}
    """The settings of that training, named as the flags of `relgrid train`."""
