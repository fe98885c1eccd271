"""What to read and how, once every default is settled."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from relgrid.settings.links import LanguageSettings
from relgrid.settings.reading import ReadSettings


@dataclass(frozen=True)
class Reading:
    inputs: list[str]
    settings: ReadSettings
    languages: LanguageSettings
    table_style: str = "typed"
    is_language_named: bool = False
    """If not, English is only a guess, and a row that is marked otherwise is refused."""
    assumes_english: bool = True
    """Whether, among several languages, a row that nothing marks is English."""
    allows_any_script: bool = False
    """A user's own graph may have terms in any script."""
    likely_columns: Mapping[str, str] = field(default_factory=dict)
    """By role, a name to try before the usual ones: that of a run's training data."""

    def cache_key(self) -> list[Any]:
        """Return what decides the pairs, besides the files."""
        return [
            self.settings.model_dump(),
            self.languages.model_dump(),
            self.table_style,
            self.is_language_named,
            self.assumes_english,
            dict(self.likely_columns),
        ]
