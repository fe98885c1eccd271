"""The new pairs that induction decides on: the user's, or the language model's own guesses."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import torch

from relgrid.errors import row_error
from relgrid.inputs.formats.layout import cell_text
from relgrid.inputs.formats.records import read_records
from relgrid.linking.stopwords import FUNCTION_WORDS
from relgrid.research.probing.cloze import Cloze
from relgrid.research.probing.files import readable_term
from relgrid.research.probing.knowledge import Pair, RelationProbes
from relgrid.research.probing.ranking import ROWS_AT_ONCE
from relgrid.sources.table_edges import LAYOUT, read_name
from relgrid.text.terms import fold
from relgrid.verbalize.relations import relation_key

GUESSES = 3
"""For each head, where a head can have many tails."""
_LAYOUT = replace(LAYOUT, required=("head",), remedy="Give the file a header with head and tail.")


class Candidate(NamedTuple):
    head: str
    tail: str
    """Empty, for the model to guess."""
    relation: str
    """Empty, for each."""


def read_candidates(location: str, relations: Sequence[str]) -> list[Candidate]:
    path, keys, candidates = Path(location).expanduser(), set(map(relation_key, relations)), []
    for row, cells, *_ in read_records(path, _LAYOUT):
        try:
            head = readable_term(read_name(cells, "head"))
        except ValueError as error:
            raise row_error(path, row, error) from None
        tail, relation = (
            (cell_text(cells.get(role)) or "").strip() for role in Candidate._fields[1:]
        )
        if relation and relation_key(relation) not in keys:
            there = ", ".join(relations[:20])
            problem = f"the source has no relation {relation!r}. Write one of {there}."
            raise row_error(path, row, problem)
        candidates.append(Candidate(head, readable_term(tail), relation and relation_key(relation)))
    return candidates


def heads_without_tails(
    known: RelationProbes, other_relation_pairs: Sequence[Pair], size: int, seed: int
) -> list[Candidate]:
    heads = {head for head, _ in other_relation_pairs} - known.truths.keys()
    if known.has_many_tails:
        heads.update(head for head, _ in known.pairs)
    picked = random.Random(seed).sample(sorted(heads), min(size, len(heads)))
    return [Candidate(head, "", "") for head in picked]


def new_pairs(
    cloze: Cloze, prompts: Sequence[str], known: RelationProbes, candidates: Sequence[Candidate]
) -> list[Pair]:
    candidates = [
        candidate
        for candidate in candidates
        if candidate.relation in ("", relation_key(known.name))
    ]
    pairs = [(candidate.head, candidate.tail) for candidate in candidates if candidate.tail]
    heads = [candidate.head for candidate in candidates if not candidate.tail]
    count = GUESSES if known.has_many_tails else 1
    for head, tails in _guesses(cloze, prompts, heads):
        pairs += [(head, tail) for tail in tails[:count]]
    stated = {(fold(head), fold(tail)) for head, tails in known.truths.items() for tail in tails}
    distinct = {(fold(head), fold(tail)): (head, tail) for head, tail in pairs}
    return [pair for key, pair in distinct.items() if key not in stated]


def wrong_guesses(cloze: Cloze, prompts: Sequence[str], known: RelationProbes) -> list[Pair]:
    """Return the model's best false tail for each head.

    Where a head has one tail, the model's best other guess is false, and hard to tell.
    """
    heads = [] if known.has_many_tails else sorted({head for head, _ in known.pairs})
    return [
        (head, tail)
        for head, tails in _guesses(cloze, prompts, heads)
        for tail in [t for t in tails if fold(t) not in map(fold, known.truths[head])][:1]
    ]


def _guesses(
    cloze: Cloze, prompts: Sequence[str], heads: Sequence[str]
) -> Iterator[tuple[str, list[str]]]:
    """Yield whole content words, the likeliest first."""
    for start in range(0, len(heads), ROWS_AT_ONCE):
        some = heads[start : start + ROWS_AT_ONCE]
        states = (cloze.states([cloze.question(p, head) for head in some]) for p in prompts)
        best = reduce(torch.add, map(cloze.logits, states)).topk(8 * GUESSES).indices.tolist()
        for head, ids in zip(some, best, strict=True):
            words = {cloze.tokenizer.decode(token).strip(): token for token in ids}
            whole = (w for w, token in words.items() if w.isalpha() and cloze.tokens(w) == [token])
            skipped = FUNCTION_WORDS | {fold(head)}
            yield head, [word for word in whole if fold(word) not in skipped]
