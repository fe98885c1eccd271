"""What to read and how, once every default is settled."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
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
    trained_with: Mapping[str, Any] = field(default_factory=dict)
    """For a run's new data, the `settings` in the manifest of its training data."""
    single_text: bool | None = None
    """Whether each row is one text. None leaves that to the columns."""

    @cached_property
    def trained(self) -> ReadSettings | None:
        """How the training data was read. A run that does not say has classes."""
        before = self.trained_with
        known = {name: before[name] for name in ReadSettings.model_fields if name in before}
        return ReadSettings(**{"label_type": "class"} | known) if before else None

    @property
    def label_type(self) -> str:
        asked = self.settings.label_type
        return self.trained.label_type if self.trained and asked == "auto" else asked

    def cache_key(self) -> list[Any]:
        """Return what decides the pairs, besides the files."""
        return [
            self.settings.model_dump(exclude={"label_files"}),
            self.languages.model_dump(),
            self.table_style,
            self.is_language_named,
            self.assumes_english,
            self.trained and self.trained.model_dump(),
            self.single_text,
        ]
