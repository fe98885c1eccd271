"""Function words, lemmas and stems of the languages other than English."""

import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import regex
import simplemma
import snowballstemmer
import stopwordsiso
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from relgrid.text.folding import fold_in
from relgrid.text.profiles import profile
from relgrid.text.terms import fold

STEM = "~"
"""Stands between a language's prefix and a stem, which then cannot be taken for a word."""
MIN_STEM = 3
_TABLE = tomllib.loads(Path(__file__).with_name("function_words.toml").read_text("utf-8"))
# Writers differ on these: joiners, nuktas, the two nasal marks, Malayalam's final consonants.
_LOOSE = str.maketrans(
    dict.fromkeys("\u200c\u200d\u093c\u09bc\u0a3c\u0abc\u0b3c")
    | {"ँ": "ं", "ൺ": "ണ്", "ൻ": "ന്", "ർ": "ര്", "ൽ": "ല്", "ൾ": "ള്"}
)
_FINAL_MARKS = regex.compile(r"\p{M}+$")


def loosely(word: str) -> str:
    return word.translate(_LOOSE)


class Morphology:
    def __init__(self, language: str) -> None:
        self.language, about = language, profile(language)
        own = _TABLE.get(language, {})
        listed = own.get("function", "").split() or stopwordsiso.stopwords(
            about.code_in(stopwordsiso.langs()) or ""
        )
        self.function_words = {loosely(fold_in(language, word)) for word in listed}
        endings = "|".join(loosely(fold(ending)) for ending in own.get("endings", "").split())
        self._endings = regex.compile(f"(?<=.{{{MIN_STEM}}})(?:{endings}){{1,2}}$")
        self._dictionary = about.code_in(SUPPORTED_LANGUAGES)
        self._stemmer: Callable[[str], str] | None = None
        if about.stemmer in snowballstemmer.algorithms():
            self._stemmer = lambda word: snowballstemmer.stemmer(about.stemmer).stemWord(word)
        elif endings:
            self._stemmer = lambda word: _FINAL_MARKS.sub("", self._endings.sub("", word))

    def lemma(self, typed: str) -> str:
        """Return the folded lemma. Case is kept for the search: it marks a German noun."""
        folded = fold_in(self.language, typed)
        if not self._dictionary:
            return folded
        word = typed if folded == fold(typed) else folded
        return fold_in(self.language, simplemma.lemmatize(word, self._dictionary))

    def stem(self, word: str) -> str | None:
        """Return the word's stem, or None where it would be too short to tell words apart."""
        stem = self._stemmer(loosely(word)) if self._stemmer and " " not in word else ""
        return stem if len(stem) >= MIN_STEM else None


morphology = cache(Morphology)
