"""A folded English term in the forms that a sentence needs: with its article, capitals or -ing."""

import re
from collections.abc import Callable
from typing import NamedTuple

from relgrid.verbalize.usage import Usage, usage

_SOUNDS_A_CONSONANT = re.compile(r"(?i:uni[^nm]|u[bkrst][aeiou]|eu|ew|one\b|once)|U[A-Z.]")
_SOUNDS_A_VOWEL = re.compile(r"(?i:[aeiou]|hour|heir|honest|hono)|[FHLMNRSX][A-Z]{1,2}\b|x ")
_DOUBLES = re.compile(
    r"(^(?:qu|squ|[^aeiou])*[aeiou][^aeiouwxy]|^(?:be|for|up|re|out)(?:gin|get|set|run|bid)"
    r"|mit|[^f]fer|cur|pel|trol|quip|gret|nap)$"
)
_PREPOSITIONS = {
    word: preposition
    for preposition, words in {
        "on": "table desk street road floor shelf wall farm ground roof stage beach plate sidewalk "
        "mountain hill island highway track bridge earth planet boat ship plane train bus head",
        "at": "school home work party airport station concert university college wedding meeting "
        "game zoo fair market",
    }.items()
    for word in words.split()
}
_PLURALS = frozenset({"people", "children", "men", "women", "feet", "teeth", "clothes", "police"})
_SMALL_WORDS = frozenset({"of", "and", "in", "on", "de", "for", "to"})


class Term(NamedTuple):
    text: str
    part: str
    """Its part of speech in this triple: n, v, a, r, or nothing where that is unknown."""
    is_name: bool = False
    """Whether it is a name in this triple, even if it is mostly a common word."""

    @property
    def is_plural(self) -> bool:
        word = self.text.split(" of ")[0].rpartition(" ")[2]
        if word in _PLURALS:
            return self.part != "v"
        if self.part == "v" or not bare(self).islower() or not re.search("[^sui]s$", word):
            return False
        return word != "news" and not word.endswith("ics") and bool(_singular(word))


def _singular(word: str) -> Usage | None:
    """Return the usage of the word of which this one is the form in -s."""
    guesses = (word[:-1], word[:-2], word[:-3] + "y") if word.endswith("s") else ()
    return next(filter(None, map(usage, guesses)), None)


def parts_of(text: str) -> str:
    """Return a term's parts of speech, the commonest first. A phrase goes by its first word."""
    if found := usage(text):
        return found.parts
    singular = _singular(text)
    if text in _PLURALS or (singular and singular.parts[0] == "n"):
        return "n"
    first = usage(text.split()[0]) if " " in text else None
    return "v" if first and first.parts[0] == "v" else "n" if " " in text else ""


def bare(term: Term) -> str:
    """Return the term with its capitals."""
    if term.is_name:
        found = usage(term.text)
        return (found and found.name) or _titled(term.text)
    if term.part == "v":
        return term.text
    if usage(term.text):
        return _spelled(term.text)
    return " ".join(_spelled(word) if len(word) > 3 else word for word in term.text.split(" "))


def _spelled(text: str) -> str:
    """Return the commonest spelling. A plural has its singular's: "acts" is seldom the book."""
    found, singular = usage(text), usage(text[:-1]) if text.endswith("s") else None
    if singular and (not found or singular.uses > 5 + 10 * found.uses):
        return f"{singular.spelling}s"
    return found.spelling if found else text


def noun(term: Term) -> str:
    """Return the term with the article that it takes: a dog, water, the Alps, Paris."""
    words = bare(term._replace(part="n"))
    found = usage(term.text) or usage(term.text.split(" of ")[0].rpartition(" ")[2])
    is_other_sense = term.is_name and found and found.spelling != words
    article = found.article if found and not is_other_sense and not term.is_plural else ""
    if found and article == "the" and "a" in found.parts:
        article = "a"  # "The Australian" is someone who was named before.
    return _one(words) if article == "a" else f"{article} {words}".lstrip()


def gerund(term: Term) -> str:
    """Return a verb, or a phrase that starts with one, in the form of a noun: "playing games"."""
    verb, _, rest = term.text.partition(" ")
    if verb.endswith("ing") and not _can_be_verb(verb):
        return term.text
    if parts_of(verb)[:1] != "v" and usage(term.text) and parts_of(rest)[:1] == "v":
        return f"{verb} {gerund(Term(rest, 'v'))}"  # "hand wash"
    if not _can_be_verb(verb):
        return noun(term)
    if verb.endswith("ie"):
        stem = verb[:-2] + "y"
    elif re.search("[^eoy]e$", verb) and verb != "be":
        stem = verb[:-1]
    else:
        stem = verb + verb[-1] if _DOUBLES.search(verb) else verb
    return _verb(Term(f"{stem}ing {rest}".rstrip(), "v"), term)


def _verb(term: Term, listed: Term | None = None) -> str:
    """Return a verb phrase with the article that ConceptNet took from its object."""
    verb, _, rest = term.text.partition(" ")
    found = usage(rest)
    is_idiom = usage((listed or term).text) and rest in ("place", "part", "care", "up", "back")
    if not found or found.parts[0] != "n" or is_idiom or len(rest) < 3:
        return term.text
    return f"{verb} {noun(Term(rest, 'n'))}"


def _can_be_verb(word: str) -> bool:
    return "v" in parts_of(word)


def _thing(term: Term) -> str:
    return gerund(term) if term.part == "v" else noun(term) if term.part == "n" else bare(term)


def _act(term: Term) -> str:
    """Return the term as an action wherever it can be one."""
    first = term.text.split(" ")[0]
    if first.endswith("ing") and not _can_be_verb(first):
        return _verb(term)
    is_verb = _can_be_verb(term.text) or (_can_be_verb(first) and not usage(term.text))
    return gerund(term) if is_verb and not (term.part == "n" and _is_mass(term)) else noun(term)


def _is_mass(term: Term) -> bool:
    return noun(term) == term.text


def _one(words: str) -> str:
    is_vowel = _SOUNDS_A_VOWEL.match(words) and not _SOUNDS_A_CONSONANT.match(words)
    return f"{'an' if is_vowel else 'a'} {words}"


def _titled(text: str) -> str:
    return " ".join(w if w in _SMALL_WORDS else w.capitalize() for w in text.split(" "))


def _place(term: Term) -> str:
    preposition = _PREPOSITIONS.get(term.text.rpartition(" ")[2], "in")
    return f"{preposition} {term.text if term.text in ('home', 'work') else noun(term)}"


FORMS: dict[str, Callable[[Term], str]] = {
    "": lambda term: term.text,
    "bare": bare,
    "word": lambda term: f'"{bare(term)}"',
    "noun": noun,
    "one": lambda term: _one(bare(term)),
    "name": lambda term: noun(term._replace(is_name=True)),
    "place": _place,
    "verb": _verb,
    "gerund": gerund,
    "act": _act,
    "thing": _thing,
    "goal": lambda term: f"to {_verb(term)}" if term.part == "v" else noun(term),
}
"""The forms that a slot of fluent.csv may ask for, as in {head:noun}."""
