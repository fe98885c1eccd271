"""One profile for each language: the code that each source, word list and model knows it by."""

import tomllib
from collections.abc import Container
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import regex

from relgrid.text.languages import ENGLISH

_TABLE = tomllib.loads(Path(__file__).with_name("profiles.toml").read_text("utf-8"))


@dataclass(frozen=True)
class Profile:
    codes: tuple[str, ...]
    """Its own code, then those that sources and word lists may have it under."""
    scripts: tuple[str, ...]
    name: str
    stemmer: str
    nllb: str

    def code_in(self, known: Container[str]) -> str | None:
        """Return the nearest of its codes that a consumer knows."""
        return next((code for code in self.codes if code in known), None)

    @cached_property
    def letter(self) -> Any:
        """Return a pattern for one character of its scripts."""
        try:
            return regex.compile("|".join(rf"\p{{Script={name}}}" for name in self.scripts))
        except regex.error:
            return regex.compile(r"\p{L}")


@cache
def profile(code: str) -> Profile:
    if code == ENGLISH:  # Without langcodes, which is slow to import.
        return Profile((code,), ("Latn",), "English", "english", "eng_Latn")
    import langcodes

    own, language = _TABLE.get(code, {}), langcodes.get(code)
    script, name = language.maximize().script or "Latn", language.language_name()
    return Profile(
        (code, *own.get("codes", ())),
        tuple(own.get("scripts", [script])),
        name,
        own.get("stemmer", name.lower()),
        own.get("nllb") or f"{language.to_alpha3() if len(code) == 2 else code}_{script}",
    )
