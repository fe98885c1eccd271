"""One letter for each English word's likely class, so that a regular expression can find a clause.

P he, we    Y it, you, nobody   T this, some      C I'm, it's     O him, them
D the, my   X is, can, didn't   V walked, took    G walking, taken
B walk      S walks             b, s the same forms of a word that is mostly a noun or adjective
N dog       L dogs              J big, John's     R soon          I in, of      & and, or
W who, why  M a marker or another conjunction     , a comma
"""

import re
from collections import Counter, defaultdict
from functools import cache, lru_cache

import pyarrow.parquet as pq

from relgrid.graph.store import NOUN, VERB
from relgrid.linking.lemmas import guess_lemmas
from relgrid.sources.wordnet import BUILT_IN

UNCHANGING = "put cut let set hit read shut hurt cost burst spread cast quit split"
"""Verbs whose past is their base form."""
_CLOSED = {
    "P": "i he she we they thou ye",
    "Y": "it you there here nobody somebody anybody everybody someone anyone everyone nothing "
    "something anything everything none mine yours hers ours theirs",
    "T": "this that these those all some any many much few both each either neither one most "
    "several such another",
    "O": "me him us them thee myself yourself himself herself itself ourselves themselves",
    "D": "the a an my your his her its our their thy no every",
    "X": "am is are was were has have had do does did can cannot could may might must shall should "
    "will would ought hath",
    "V": f"{UNCHANGING} ran won began spun shone",
    "G": "be been being having sung drunk begun swum rung sunk",
    "L": "people men women children police others",
    "R": "not never always often also just only even very too quite rather then now soon perhaps "
    "already ever once almost indeed thus however again please somehow still",
    "I": "of in on at to for from with without by into onto upon about above below under over "
    "between among through during against towards toward across behind beyond near within after "
    "like up down out off",
    "&": "and or nor",
    "W": "who whom whose which what where why how whatever whoever",
    "M": "but because if when so although before though while whilst unless until till since "
    "as than whether whenever yet",
    ",": ",",
}
_TAGS = {word: tag for tag, words in _CLOSED.items() for word in words.split()}
_CONTRACTED = re.compile(r"(\w+)'(?:s|m|re|ve|d|ll)")
_RARE = 5
"""A verb that is this many times rarer than the word's other uses is mostly not a verb."""


@lru_cache(maxsize=1 << 17)
def tag(word: str, may_be_name: bool) -> str:
    """Return a word's tags. With `may_be_name`, a capital letter does not just open a sentence."""
    folded = word.lower().replace("’", "'")
    if folded in _TAGS:
        return _TAGS[folded]
    if folded.endswith("n't"):
        return "X"
    if short := _CONTRACTED.fullmatch(folded):
        return "C" if _TAGS.get(short[1], "N") in "PYTW" else "J"
    if may_be_name and word.istitle():
        return "N"
    return _open_class(folded.rpartition("-")[2])


def _open_class(word: str) -> str:
    uses, irregular = _dictionary()
    own = uses.get(word, Counter())
    guesses = [*guess_lemmas(word), *irregular.get(word, ())]
    verb, noun = (
        max(
            (uses[lemma][pos] for lemma, bits in guesses if bits & bit and lemma in uses), default=0
        )
        for pos, bit in (("v", VERB), ("n", NOUN))
    )
    if verb and not word.endswith("s") and verb * _RARE > own.total():
        return "G" if word.endswith(("ing", "n", "ne")) else "V"
    if word.endswith("s") and max(verb, noun) > own.total():
        return "S" if verb * _RARE > noun else "s" if verb else "L"
    if own["v"]:
        return "B" if own["v"] * 2 > own.total() else "R" if own["r"] * 2 > own.total() else "b"
    likeliest = max(own, key=own.__getitem__, default="n")
    return {"a": "J", "r": "R"}.get(likeliest, "N")


@cache
def _dictionary() -> tuple[dict[str, Counter[str]], dict[str, list[tuple[str, int]]]]:
    """Return how often WordNet met each lemma as each part of speech, and the irregular forms."""
    senses, synsets, exceptions = (
        pq.ParquetFile(BUILT_IN / f"{name}.parquet").read()
        for name in ("senses", "synsets", "exceptions")
    )
    parts = synsets["pos"].take(senses["synset"]).to_pylist()
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for lemma, pos, count in zip(
        senses["lemma"].to_pylist(), parts, senses["count"].to_pylist(), strict=True
    ):
        if lemma.islower() and "_" not in lemma:
            uses[lemma][pos] += count + 1
    irregular = defaultdict(list)
    for row in exceptions.to_pylist():
        if row["pos"] in "nv":
            irregular[row["form"]].append((row["lemma"], VERB if row["pos"] == "v" else NOUN))
    return uses, irregular
