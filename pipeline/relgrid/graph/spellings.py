"""The index from the hash of a word or phrase to the terms that it spells."""

from collections.abc import Sequence

import numpy as np

from relgrid.arrays import Array, Columns, offsets_of, present, stack
from relgrid.languages import ENGLISH, prefix, split_term
from relgrid.words import ARTICLES, combine_ids, text_ids, tokenize, without_accents

MAX_PHRASE_WORDS = 8


def index_spellings(terms: Sequence[str], ids: Array) -> tuple[Columns, Columns]:
    """The tables `spellings` and `prefixes`. "cafe" spells café unless it is a term itself."""
    accented = [
        number for number, term in enumerate(terms) if not term.isascii() and term[0] != "/"
    ]
    plain = [without_accents(terms[number]) for number in accented]
    texts = [*terms, *plain]
    whole = Columns(
        key=np.concatenate([ids, text_ids(plain)]),
        term=np.r_[: len(terms), accented].astype(np.int32),
    )
    wanted = np.concatenate(
        [np.ones(len(terms), bool), ~present(np.sort(ids), whole.key[len(terms) :])]
    )
    is_word = np.fromiter(map(str.isalnum, texts), bool, len(texts))
    spellings, prefixes = [whole.where(wanted)], [ids[:0]]
    compound = (wanted & ~is_word).nonzero()[0]
    for batch in np.array_split(compound, len(compound) // 100_000 + 1):
        phrases, beginnings = _phrases([texts[n] for n in batch.tolist()], whole.term[batch])
        spellings += phrases
        prefixes += beginnings
    return stack(spellings), Columns(key=np.unique(np.concatenate(prefixes)))


def _phrases(texts: list[str], terms: Array) -> tuple[list[Columns], list[Array]]:
    """A phrase's hash chains those of its words, leaving out articles before the last word.

    A term has no article "a" after its first word, so one that stands there is a letter.
    """
    languages, bare = zip(*map(split_term, texts), strict=True) if texts else ((), ())
    tokens = tokenize(bare)
    if any(language != ENGLISH for language in languages):
        starts = np.repeat(list(map(prefix, languages)), np.diff(tokens.offsets)).tolist()
        tokens.words[:] = map(str.__add__, starts, tokens.words)
    kept = ~np.fromiter(map(ARTICLES.__contains__, tokens.words), bool, len(tokens.words))
    is_letter = np.fromiter(map("a".__eq__, tokens.words), bool, len(tokens.words))
    is_letter[tokens.offsets[:-1][np.diff(tokens.offsets) > 0]] = False
    kept |= is_letter
    kept[tokens.offsets[1:][np.diff(tokens.offsets) > 0] - 1] = True
    words, offsets = text_ids(tokens.words)[kept], offsets_of(kept)[tokens.offsets]
    open_ = Columns(term=terms, at=offsets[:-1], left=np.diff(offsets))
    open_ = open_.where((open_.left > 1) & (open_.left <= MAX_PHRASE_WORDS))
    open_["key"] = words[open_.at]
    phrases, prefixes = [], []
    while open_.size:
        prefixes.append(open_.key)
        open_ = open_.plus(
            at=open_.at + 1, left=open_.left - 1, key=combine_ids(open_.key, words[open_.at + 1])
        )
        phrases.append(open_.where(open_.left == 1))
        open_ = open_.where(open_.left > 1)
    return phrases, prefixes
