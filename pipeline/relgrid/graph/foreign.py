"""Terms of other languages, and the English terms whose relations they inherit."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relgrid.arrays import Array, best_of_each, distinct, join, stack
from relgrid.errors import RelgridError
from relgrid.graph.tables import (
    Aliases,
    ByTerm,
    Reach,
    Senses,
    Spellings,
)
from relgrid.text.folding import fold_term
from relgrid.text.ids import text_ids
from relgrid.text.languages import ENGLISH, prefix, split_term
from relgrid.text.profiles import profile
lazy from relgrid.text.morphology import STEM, loosely, morphology

MIN_COMMONNESS = 0.5
"""A synset lends the edges of those of its English words that often mean it."""


def under_asked_codes(edges: pa.Table, asked: Sequence[str]) -> pa.Table:
    """Return the edges, and a copy under `nb` of those that the source has under `no`."""
    tables = [edges]
    for code in asked:
        if others := profile(code).codes[1:]:
            pattern = f"^/c/({'|'.join(others)})/"
            sides = (pc.match_substring_regex(edges[side], pattern) for side in ("head", "tail"))
            copy = edges.filter(pc.or_(*sides))
            for side in ("head", "tail"):
                renamed = pc.replace_substring_regex(copy[side], pattern, prefix(code))
                copy = copy.set_column(copy.schema.get_field_index(side), side, renamed)
            tables.append(copy)
    return pa.concat_tables(tables)


def number_languages(terms: Sequence[str], wanted: Sequence[str]) -> Array:
    """Return each term's language as a number, with 0 for English."""
    numbers = {ENGLISH: 0}
    found = (numbers.setdefault(split_term(term)[0], len(numbers)) for term in terms)
    language = np.fromiter(found, np.int16, len(terms))
    if missing := [code for code in wanted if code not in numbers]:
        raise RelgridError(
            f"No source has a word of the language {', '.join(missing)}. Pass a wordnet of it with "
            "--omw FILE, or a ConceptNet dump that has it."
        )
    return language


def edge_aliases(edges: Reach, language: Array, synonym: int, form_of: int) -> Aliases:
    """Return each foreign word's English synonyms, and a form's lemma, as aliases."""
    same = edges.where(edges.relation == synonym)
    both = ByTerm(term=np.r_[same.term, same.node], node=np.r_[same.node, same.term])
    english = both.where((language[both.term] > 0) & (language[both.node] == 0))
    within = (language[edges.term] > 0) & (language[edges.term] == language[edges.node])
    forms = edges.where(within & (edges.relation == form_of))
    i, j = join(forms.node, english.term)
    found = stack([english, forms, ByTerm(term=forms.term[i], node=english.node[j])])
    return _once(found).plus(senses=True)


def sense_aliases(senses: Senses, language: Array) -> Aliases:
    """Return the English words of each foreign word's synsets as its aliases.

    A wordnet's word has its synsets already, so it inherits only edges between terms.
    """
    foreign, english = (senses.where((language[senses.term] > 0) == side) for side in (True, False))
    lends = english.score >= MIN_COMMONNESS
    lends[best_of_each(english.node, english.score)] = True
    english = english.where(lends)
    i, j = join(foreign.node, english.node)
    return _once(ByTerm(term=foreign.term[i], node=english.term[j])).plus(senses=False)


def loose_spellings(terms: Sequence[str]) -> Spellings:
    """Return further spellings of each foreign term: its plainest, and its stem."""
    spellings, numbers = [], []
    for number, (code, words) in enumerate(map(split_term, terms)):
        if code == ENGLISH:
            continue
        stem = morphology(code).stem(words)
        for spelling in {loosely(words), STEM + stem if stem else words} - {words}:
            spellings.append(prefix(code) + spelling)
            numbers.append(number)
    return Spellings(key=text_ids(spellings), term=np.array(numbers, np.int32))


def label_spellings(labels: Sequence[str], first_term: int) -> Spellings:
    """Return the spellings of those names of entities that are one foreign word."""
    terms = [
        number
        for number, label in enumerate(labels)
        if label.startswith("/c/")
        and (word := split_term(label)[1]).isalpha()
        and not word.isupper()
    ]
    folded = [fold_term(labels[number]) for number in terms]
    found = stack(
        [Spellings(key=text_ids(folded), term=np.arange(len(terms))), loose_spellings(folded)]
    )
    return found.plus(term=np.array(terms, np.int64)[found.term] + first_term)


def _once(aliases: ByTerm) -> Aliases:
    return Aliases(aliases).take(distinct(aliases.term.astype(np.int64) << 32 | aliases.node)[0])
