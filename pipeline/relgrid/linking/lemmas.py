"""Guesses at an English word's lemma, from its ending."""

from collections.abc import Iterator

from relgrid.graph.store import ADJECTIVE, NOUN, VERB

_RULES = (
    ("s", "", NOUN | VERB),
    ("ies", "y", NOUN | VERB),
    *((f"{stem}es", stem, NOUN | VERB) for stem in ("s", "x", "z", "ch", "sh", "o")),
    ("ves", "f", NOUN),
    ("men", "man", NOUN),
    ("ied", "y", VERB),
    *((suffix, ending, VERB) for suffix in ("ed", "ing") for ending in ("", "e")),
    *((suffix, ending, ADJECTIVE) for suffix in ("er", "est") for ending in ("", "e")),
    *((suffix, "y", ADJECTIVE) for suffix in ("ier", "iest")),
)
_BY_LAST_LETTER = {
    letter: [rule for rule in _RULES if rule[0][-1] == letter]
    for letter in {suffix[-1] for suffix, _, _ in _RULES}
}


def guess_lemmas(word: str) -> Iterator[tuple[str, int]]:
    """Yield (lemma, the parts of speech that inflect this way). Most guesses are not words."""
    if word.endswith("ss") or not word.isalpha():
        return
    for suffix, ending, pos in _BY_LAST_LETTER.get(word[-1], ()):
        if word.endswith(suffix):
            lemma = word[: -len(suffix)] + ending
            if len(lemma) > 1:
                yield lemma, pos
            if pos == VERB and len(lemma) > 3 and lemma[-1] == lemma[-2] and not ending:
                yield lemma[:-1], pos
