"""Words that are not linked, and those linked only to their opposites."""

from pathlib import Path

PAPER_STOP_WORDS = frozenset(Path(__file__).with_name("nltk-stopwords.txt").read_text().split())

KEPT_OPPOSITES = frozenset({"before", "after", "over", "under", "above", "below", "up", "down"})
"""Linked like any word, but never lemmatised."""
OPPOSITES_ONLY = frozenset(
    {"in", "out", "on", "off", "all", "no", "some", "few", "more", "most", "same", "against"}
)
ACRONYMS = frozenset({"US", "IT", "WHO"})

# NLTK lists these as the stumps of contractions, which the tokenizer keeps whole.
_STUMPS = {"won", "don", "haven", "ma"}
_MORE = {"would", "could", "should", "might", "must", "shall", "cannot", "also", "us", "whose"}
FUNCTION_WORDS = (PAPER_STOP_WORDS - _STUMPS - KEPT_OPPOSITES) | _MORE
