"""Which language each text is in, and whether its script fits that."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import regex

from relgrid.errors import RelgridError
from relgrid.languages import ENGLISH, language_code, script_of
from relgrid.settings import LanguageSettings

_LETTER = regex.compile(r"\p{L}")


def folder_language(folder: Path) -> str | None:
    """The language of a folder that is named by a code, as EI-InfoTabS's are."""
    if not regex.fullmatch(r"[a-z]{2}", folder.name):
        return None
    try:
        return language_code(folder.name)
    except RelgridError:
        return None


def row_language(stated: str | None, path: Path, wanted: Sequence[str]) -> str:
    """The row's own, else its folder's, else the only one asked for, else English."""
    found = language_code(stated) if stated else _file_language(path, tuple(wanted))
    if found not in wanted:
        problem = f"its language is {found}" if stated else "nothing says which language it is in"
        raise ValueError(
            f"{problem}, and --hypothesis-language is {','.join(wanted)}. Add its language there "
            "and, with several, in a column named language."
        )
    return found


@cache
def _file_language(path: Path, wanted: tuple[str, ...]) -> str:
    named = folder_language(path.absolute().parent)
    return named if named in wanted else wanted[0] if len(wanted) == 1 else ENGLISH


class ScriptCheck:
    """Counts a file's texts that have letters, but none of their language's script."""

    def __init__(self, path: Path, settings: LanguageSettings) -> None:
        self.path, self.settings, self.pairs = path, settings, 0
        self.is_english = not settings.foreign
        self.strangers: Counter[tuple[str, str, str]] = Counter()

    def add(self, premise: str, hypothesis: str, language: str | None) -> None:
        self.pairs += 1
        if self.is_english and premise.isascii() and hypothesis.isascii():
            return
        language = ENGLISH if self.is_english or not language else language
        for side, text, code in (
            ("premise", premise, self.settings.premise_in(language)),
            ("hypothesis", hypothesis, language),
        ):
            if not _letters_of(code).search(text) and (letter := _LETTER.search(text)):
                script = unicodedata.name(letter[0], "another").split()[0].title()
                self.strangers[side, code, script] += 1

    def findings(self) -> list[tuple[str, bool]]:
        """Each with whether it concerns most of the file."""
        return [
            (
                f"{Path(*self.path.parts[-2:])}: {count:,} of {self.pairs:,} pairs have their "
                f"{side} in {script} script, and --{side}-language takes it for {code}. Name its "
                "language there, or mend the text.",
                2 * count > self.pairs,
            )
            for (side, code, script), count in self.strangers.most_common(3)
        ]


@cache
def _letters_of(language: str) -> "regex.Pattern[str]":
    return regex.compile(rf"\p{{Script={script_of(language)}}}")
