"""How to encode sentences, and which free-text facts to retrieve."""

from typing import Literal

from pydantic import Field

from relgrid.settings.base import (
    ModelText,
    Paths,
    Settings,
    Text,
)


class EncoderSettings(Settings):
    encoder: ModelText = "sentence-transformers/all-MiniLM-L6-v2"
    """A sentence-transformers model's name or folder, or none."""
    encoder_revision: Text | None = None
    """The model's branch, tag or commit."""
    device: str = "auto"
    """cuda (every GPU), mps or cpu; auto takes the first that is there. cuda:0,cuda:2 picks."""
    precision: Literal["auto", "float32"] = "auto"
    """auto computes in 16 or 8 bits where the hardware has them and the model stays accurate."""
    vector_type: Literal["float32", "float16"] = "float32"
    """The type of the stored vectors."""
    trust_remote_code: bool = False
    """Run Python code that comes with the model."""


class FactSettings(Settings):
    facts: Paths = []
    """A text file or URL with one fact a line. Each pair or choice gets those most like it."""
    top_facts: int = Field(10, ge=1, le=1000)
    """How many facts each keeps."""
    fact_search: Literal["both", "words", "vectors"] = "both"
    """Compare facts by word overlap, by vectors, or both. With --encoder none it is by words."""
