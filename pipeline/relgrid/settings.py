"""Every setting, once. Flags, TOML keys, flow parameters and Python keywords come from here."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from relgrid.errors import RelgridError


def _text(value: Any) -> Any:
    # Prefect hands over `-p out=2024` as a number.
    return str(value) if isinstance(value, os.PathLike | int) else value


def _texts(value: Any) -> Any:
    return [_text(item) for item in (value if isinstance(value, list | tuple) else [value])]


def _names(value: Any) -> list[str]:
    return [name.strip() for item in _texts(value) for name in str(item).split(",")]


Text = Annotated[str, BeforeValidator(_text)]
Texts = Annotated[list[str], BeforeValidator(_texts)]
Names = Annotated[list[str], BeforeValidator(_names)]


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
    templates: Text | None = None
    """A file that adds or overrides relations: columns name, symmetric, forward, backward."""
    cache: Text | None = None
    """The cache folder. Without it: RELGRID_CACHE, else ./kg_cache."""
    refresh: bool = False
    """Ask the sources that have a URL whether they have changed."""

    @property
    def cache_root(self) -> Path:
        return cache_root(self.cache)


class LinkSettings(Settings):
    method: Literal["wide", "paper"] = "wide"
    """wide links lemmas, phrases and more relations; paper links single words as typed."""
    hops: int = Field(1, ge=1, le=2)
    """2 adds bridges through one middle concept."""
    max_links: int = Field(0, ge=0)
    """Keep only this many links of each pair, the best by score. 0 keeps all."""
    min_weight: float = Field(0, ge=0)
    """Leave out triples with a lower weight."""
    min_score: float = Field(0, ge=0, le=1)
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


class LinkerSettings(LinkSettings, SourceSettings):
    preset: Literal["paper"] | None = None
    """paper is the published Trans-KBLSTM method. Any other setting overrides it."""


class BuildSettings(EncoderSettings, ReadSettings, LinkerSettings):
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


class _FileSettings(ServeSettings, BuildSettings):
    pass


PAPER = {
    "method": "paper",
    "vector_text": "phrase",
    "encoder": "sentence-transformers/all-mpnet-base-v2",
    "top_rows": 4,
}
_PATHS = (
    "inputs", "out", "conceptnet", "wordnet", "triples", "templates", "cache", "tables", "builds",
    "config",
)  # fmt: skip
_KEYWORDS = ("none", "official", "builtin", "api")

S = TypeVar("S", bound=Settings)


def resolve(kind: type[S], given: Mapping[str, Any]) -> S:
    """Settings from what was given, over any .toml among the inputs, over the preset."""
    values = {name: value for name, value in given.items() if value is not None}
    if "inputs" in values:
        inputs: list[str] = []
        from_files: dict[str, Any] = {}
        for item in _texts(values["inputs"]):
            if names_config(item):
                from_files |= only(kind, read_config(Path(item)))
                inputs += from_files.pop("inputs", [])
            else:
                inputs.append(item)
        values = from_files | values | {"inputs": inputs}
    if values.get("preset") == "paper":
        values = only(kind, PAPER) | values
    return validate(kind, values)


def names_config(inputs: Any) -> bool:
    return any(str(item).lower().endswith(".toml") for item in _texts(inputs))


def only(kind: type[Settings], values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in kind.model_fields}


def read_config(path: Path) -> dict[str, Any]:
    """The settings that a TOML file sets, with its paths made absolute."""
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise RelgridError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise RelgridError(f"{path} is not valid UTF-8 TOML: {error}.") from None
    named = {name.lower().replace("-", "_"): value for name, value in document.items()}
    values = validate(_FileSettings, named, f"{path}: ").model_dump(exclude_unset=True)
    return anchor_paths(values, path.absolute().parent)


def anchor_paths(values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The settings, with each relative path taken from `folder`."""
    anchored = dict(values)
    for name in values.keys() & _PATHS:
        paths = [_anchor(str(location), folder) for location in _texts(values[name])]
        anchored[name] = paths if isinstance(values[name], list) else paths[0]
    if "encoder" in values and (folder / str(values["encoder"])).is_dir():
        anchored["encoder"] = str(folder / str(values["encoder"]))
    return anchored


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def split_input(item: str, folder: Path = Path()) -> tuple[str | None, Path]:
    """`dev=pairs.csv` -> ("dev", pairs.csv). A path that exists is never split."""
    name, equals, rest = item.partition("=")
    if not (equals and name) or "/" in name or (folder / item).exists():
        return None, folder / Path(item).expanduser()
    return name, folder / Path(rest).expanduser()


def _anchor(location: str, folder: Path) -> str:
    if location.lower() in _KEYWORDS or is_url(location):
        return location
    name, path = split_input(location, folder)
    return f"{name}={path}" if name else str(path)


def validate(kind: type[S], values: Mapping[str, Any], where: str = "") -> S:
    try:
        return kind(**values)
    except ValidationError as error:
        problem = error.errors()[0]
    name = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(name, kind.model_fields, 1)
        hint = f"Did you mean {close[0]!r}?" if close else "`relgrid build --help` lists them."
        raise RelgridError(f"{where}there is no setting {name!r}. {hint}")
    raise RelgridError(f"{where}{name} cannot be {problem['input']!r}. {problem['msg']}.")
