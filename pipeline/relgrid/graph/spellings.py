"""The index from the hash of a word or phrase to the terms that it spells."""

from collections.abc import Sequence

import numpy as np

from relgrid.arrays import Array, is_in_sorted, offsets_of, stack
from relgrid.graph.tables import (
    ByKey,
    Spellings,
)
from relgrid.text.ids import combine_ids, text_ids
from relgrid.text.languages import ENGLISH, prefix, split_term
from relgrid.text.terms import ARTICLES, without_accents
from relgrid.text.tokens import tokenize

MAX_PHRASE_WORDS = 8


class _OpenPhrases(Spellings):
    """Phrases whose `key` has the words up to `at`, with `left` words to go from there."""

    at: Array
    left: Array


def index_spellings(terms: Sequence[str], ids: Array) -> tuple[Spellings, ByKey]:
    """Return the tables `spellings` and `prefixes`.

    "cafe" spells café unless it is a term itself.
    """
    accented = [
        number for number, term in enumerate(terms) if not term.isascii() and term[0] != "/"
    ]
    plain = [without_accents(terms[number]) for number in accented]
    texts = [*terms, *plain]
    whole = Spellings(
        key=np.concatenate([ids, text_ids(plain)]),
        term=np.r_[: len(terms), accented].astype(np.int32),
    )
    wanted = np.concatenate(
        [np.ones(len(terms), bool), ~is_in_sorted(np.sort(ids), whole.key[len(terms) :])]
    )
    is_word = np.fromiter(map(str.isalnum, texts), bool, len(texts))
    spellings, prefixes = [whole.where(wanted)], [ids[:0]]
    compound = (wanted & ~is_word).nonzero()[0]
    for batch in np.array_split(compound, len(compound) // 100_000 + 1):
        phrases, beginnings = _phrases([texts[n] for n in batch.tolist()], whole.term[batch])
        spellings += phrases
        prefixes += beginnings
    return stack(spellings), ByKey(key=np.unique(np.concatenate(prefixes)))


def _phrases(texts: list[str], terms: Array) -> tuple[list[Spellings], list[Array]]:
    """Return the hashes of phrases and of their beginnings, which leave out inner articles.

    A term has no article "a" after its first word, so one that stands there is a letter.
    """
    languages, bare = zip(*map(split_term, texts), strict=True) if texts else ((), ())
    tokens = tokenize(bare)
    if any(language != ENGLISH for language in languages):
        starts = np.repeat(list(map(prefix, languages)), np.diff(tokens.offsets)).tolist()
        tokens.words[:] = map(str.__add__, starts, tokens.words, strict=True)
    kept = ~np.fromiter(map(ARTICLES.__contains__, tokens.words), bool, len(tokens.words))
    is_letter = np.fromiter(map("a".__eq__, tokens.words), bool, len(tokens.words))
    is_letter[tokens.offsets[:-1][np.diff(tokens.offsets) > 0]] = False
    kept |= is_letter
    kept[tokens.offsets[1:][np.diff(tokens.offsets) > 0] - 1] = True
    words, offsets = text_ids(tokens.words)[kept], offsets_of(kept)[tokens.offsets]
    open_ = _OpenPhrases(term=terms, at=offsets[:-1], left=np.diff(offsets))
    open_ = open_.where((open_.left > 1) & (open_.left <= MAX_PHRASE_WORDS))
    open_.key = words[open_.at]
    phrases: list[Spellings] = []
    prefixes = []
    while open_.size:
        prefixes.append(open_.key)
        open_ = open_.plus(
            at=open_.at + 1, left=open_.left - 1, key=combine_ids(open_.key, words[open_.at + 1])
        )
        phrases.append(open_.where(open_.left == 1))
        open_ = open_.where(open_.left > 1)
    return phrases, prefixes
