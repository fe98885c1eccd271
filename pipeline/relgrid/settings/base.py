"""The base class of all settings, and the types of their fields."""

import os
from dataclasses import dataclass
from enum import Enum, auto
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError

from relgrid.settings.locations import cache_root as cache_root
from relgrid.settings.locations import is_address
from relgrid.text.languages import language_code


def _text(value: Any) -> Any:
    # Prefect hands over `-p out=2024` as a number.
    return str(value) if isinstance(value, os.PathLike | int) else value


def as_texts(value: Any) -> Any:
    return [_text(item) for item in (value if isinstance(value, list | tuple) else [value])]


def _names(value: Any) -> list[str]:
    return [name.strip() for item in as_texts(value) for name in str(item).split(",")]


def _languages(value: Any) -> list[str]:
    return sorted(set(map(language_code, _names(value))))


Text = Annotated[str, BeforeValidator(_text)]
Texts = Annotated[list[str], BeforeValidator(as_texts)]
Names = Annotated[list[str], BeforeValidator(_names)]
Languages = Annotated[list[str], BeforeValidator(_languages)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)
    may_be_remote: ClassVar[tuple[str, ...]] = ()
    """The outputs that may be an fsspec address."""

    @field_validator("out", "cache", "train", check_fields=False)
    @classmethod
    def _require_local(cls, value: Any, info: ValidationInfo) -> Any:
        if is_address(str(value)) and info.field_name not in cls.may_be_remote:
            remedy = "Only a bundle can be written to an address. Pass a local path"
            raise PydanticCustomError("local_path", remedy)
        return value

    def narrowed[S: Settings](self, kind: type[S]) -> S:
        """Return one group of these settings, as that group's class."""
        return kind(**self.part(kind))

    def part(self, kind: type[Settings]) -> dict[str, Any]:
        """Return the values of one group of settings, for a cache key or the manifest."""
        return self.model_dump(include=set(kind.model_fields))


class Location(Enum):
    """Marks a field whose relative values start from the folder of the file that sets them."""

    PATH = auto()
    INPUT = auto()
    """A path, or SPLIT=PATH."""
    MODEL = auto()
    """A path if there is such a folder, and else a name on the hub."""


@dataclass(frozen=True)
class Nested:
    """Marks a field that holds a table of other settings or, `by_name`, several such tables."""

    kind: type[Settings]
    by_name: bool = False


PathText = Annotated[Text, Location.PATH]
OptionalPath = Annotated[Text | None, Location.PATH]
Paths = Annotated[Texts, Location.PATH]
Inputs = Annotated[Texts, Location.INPUT]
ModelText = Annotated[Text, Location.MODEL]
OptionalModel = Annotated[Text | None, Location.MODEL]
ModelNames = Annotated[Names, Location.MODEL]
