"""Which links to find and keep, and in which languages."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from relgrid.settings.base import (
    Languages,
    Names,
    Settings,
)
from relgrid.text.languages import ENGLISH, language_code

MIN_SCORE = 0.3
CONTEXT_FREE = {"scoring": "graph", "comparisons": "none", "wording": "plain"}
"""Every link of the graph and no other, in its bare template."""


def _premise_language(value: Any) -> str:
    return "same" if str(value).lower() == "same" else language_code(str(value))


class LanguageSettings(Settings):
    hypothesis_language: Languages = Field([ENGLISH], min_length=1)
    """The hypotheses' language, such as hi or de, or several (comma-separated)."""
    premise_language: Annotated[str, BeforeValidator(_premise_language)] = ENGLISH
    """The premises' language, or same for that of each hypothesis."""

    @property
    def foreign(self) -> list[str]:
        return sorted({*self.hypothesis_language, self.premise_language} - {ENGLISH, "same"})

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
    scoring: Literal["context", "graph"] = "context"
    """context estimates the chance that a link fits its two texts; graph scores its path alone."""
    min_score: float = Field(MIN_SCORE, ge=0, le=1)
    """Leave out links with a lower score. 0 keeps every candidate, and is the default with
    --scoring graph."""
    comparisons: Literal["builtin", "none"] = "builtin"
    """builtin compares numbers, dates and quantities."""
    only_relations: Names = []
    """Link by these relations alone (comma-separated)."""
    skip_relations: Names = []
    """Do not link by these relations (comma-separated)."""
    wording: Literal["fluent", "plain"] = "fluent"
    """fluent gives sentences their articles, capitals and verb forms; plain fills templates."""
    vector_text: Literal["sentence", "phrase"] = "sentence"
    """Encode the triple's whole sentence, or only its relation's phrase."""
    table_style: Literal["typed", "plain", "key-value"] = "typed"
    """How a table's rows are worded."""
    top_rows: int = Field(0, ge=0)
    """Keep only this many rows of a table, those most relevant to the hypothesis. 0 keeps all."""
    single_text: bool = False
    """Link each text within itself. A build sets it where the rows have one text and not two."""

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_the_method(cls, given: dict[str, Any]) -> dict[str, Any]:
        values = CONTEXT_FREE | given if given.get("method") == "paper" else given
        return {"min_score": 0.0} | values if values.get("scoring") == "graph" else values
