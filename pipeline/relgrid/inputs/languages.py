"""Which language each text is in, and whether its script fits that."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import regex

from relgrid.inputs.folder_names import path_language
from relgrid.inputs.formats.layout import Record, cell_text
from relgrid.inputs.reading import Reading
from relgrid.settings.links import LanguageSettings
from relgrid.text.languages import ENGLISH, known_language, language_code
from relgrid.text.profiles import profile

_LETTER = regex.compile(r"\p{L}")


def require_english(record: Record) -> None:
    """Refuse a row that is marked as another language than English."""
    if (found := known_language(_stated(record) or ENGLISH)) not in (ENGLISH, None):
        raise ValueError(
            f"its language is {found}. Pass --hypothesis-language {found}, or "
            "--hypothesis-language en if the column means something else."
        )


def row_language(record: Record, path: Path, reading: Reading) -> str:
    """Return the row's language, else its folder's, else the only one asked for, else English."""
    stated, wanted = _stated(record), reading.languages.hypothesis_language
    found = language_code(stated) if stated else _file_language(path, tuple(wanted))
    found = found or (ENGLISH if reading.assumes_english else "")
    if found not in wanted:
        problem = f"its language is {found}" if stated else "nothing says which language it is in"
        raise ValueError(
            f"{problem}, and --hypothesis-language is {','.join(wanted)}. Add its language there "
            "and, with several, in a column named language."
        )
    return found


def _stated(record: Record) -> str:
    return (cell_text(record.roles.get("language")) or "").strip()


@cache
def _file_language(path: Path, wanted: tuple[str, ...]) -> str:
    named = path_language(path)
    return named if named in wanted else wanted[0] if len(wanted) == 1 else ""


class ScriptCheck:
    """Counts a file's texts that have letters, but none of their language's script."""

    def __init__(self, path: Path, settings: LanguageSettings) -> None:
        self.path, self.settings, self.pairs = path, settings, 0
        self.is_english = not settings.foreign
        self.mismatches: Counter[tuple[str, str, str]] = Counter()

    def add(self, premise: str, hypothesis: str, language: str | None) -> None:
        self.pairs += 1
        if self.is_english and premise.isascii() and hypothesis.isascii():
            return
        language = ENGLISH if self.is_english or not language else language
        self.mismatches.update(unexpected_scripts(premise, hypothesis, language, self.settings))

    def update(self, later: ScriptCheck) -> None:
        self.pairs += later.pairs
        self.mismatches.update(later.mismatches)

    def findings(self) -> list[tuple[str, bool]]:
        """Return a remark on each unexpected script, with whether it concerns most of the file."""
        return [
            (
                f"{Path(*self.path.parts[-2:])}: {count:,} of {self.pairs:,} pairs have their "
                f"{side} in {script} script, and --{side}-language takes it for {code}. Name its "
                "language there, or mend the text.",
                2 * count > self.pairs,
            )
            for (side, code, script), count in self.mismatches.most_common(3)
        ]


def unexpected_scripts(
    premise: str, hypothesis: str, language: str, settings: LanguageSettings
) -> Iterator[tuple[str, str, str]]:
    """Yield (side, language, script) for each text that has letters, and none of its language's."""
    for side, text, code in (
        ("premise", premise, settings.premise_in(language)),
        ("hypothesis", hypothesis, language),
    ):
        if not profile(code).letter.search(text) and (letter := _LETTER.search(text)):
            yield side, code, unicodedata.name(letter[0], "another").split()[0].title()
