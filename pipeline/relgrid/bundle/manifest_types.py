"""The keys of manifest.json. docs/format.md explains each."""

from typing import Any, Literal, NotRequired, TypedDict

Counts = dict[str, int]


class RangesEntry(TypedDict):
    ranges: list[list[int]]
    sha256: str


class FileEntry(TypedDict):
    sha256: str
    bytes: int
    rows: NotRequired[int]
    texts: NotRequired[RangesEntry]
    """The bytes of a file of vectors that are not embeddings."""


class InputEntry(TypedDict):
    name: str
    sha256: str
    labels: NotRequired[InputEntry]
    """The file beside it that had its labels."""


class SourceEntry(TypedDict):
    name: str
    version: str | None
    digest: str
    licence: str | None
    credit: str | None
    nodes: NotRequired[int]
    edges: NotRequired[int]
    unnamed: NotRequired[int]
    """The nodes that have an id and no name. Only a graph of the user's has this."""
    links: NotRequired[int]


class GraphEntry(TypedDict):
    digest: str
    cache: str
    """The way to the cache that built it, or "" where that would name other folders."""


class RelationEntry(TypedDict):
    name: str
    symmetric: bool
    forward: str
    backward: str


class EncoderEntry(TypedDict):
    name: str
    revision: str
    precision: Literal["auto", "float32"]
    type: Literal["float32", "float16"]
    dimension: NotRequired[int]


class FactsEntry(TypedDict):
    files: list[InputEntry]
    top: int
    search: Literal["both", "words", "vectors"]
    version: int


class LinkEntries(TypedDict):
    """With a `GraphEntry`, how to link new text. A run's record repeats these."""

    linker: dict[str, Any]
    """The linker's `version`, and the `LinkSettings`."""
    relations: list[RelationEntry]
    encoder: EncoderEntry | None
    facts: NotRequired[FactsEntry | None]


class Provenance(LinkEntries):
    """The part that is known before linking. It has no URL and no absolute path."""

    relgrid: str
    inputs: dict[str, list[InputEntry]]
    tables: str
    settings: dict[str, Any]
    sources: list[SourceEntry]
    graph: GraphEntry
    labels: list[str]
    label_type: NotRequired[Literal["class", "real"]]
    """Absent means "class". With "real", each label is a number as text, and `labels` is empty."""


class Contents(Provenance):
    version: str
    key: str
    splits: dict[str, Counts]
    languages: NotRequired[dict[str, Counts]]
    counts: Counts
    unknown_words: Counts


class Manifest(Contents):
    format: int
    columns: NotRequired[dict[str, dict[str, str]]]
    files: dict[str, FileEntry]
