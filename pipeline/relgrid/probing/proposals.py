"""The new pairs that induction decides on: the user's, or the language model's own guesses."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from relgrid.linking.stopwords import FUNCTION_WORDS
from relgrid.probing.cloze import Cloze
from relgrid.probing.files import spoken
from relgrid.probing.knowledge import Known, Pair
from relgrid.probing.ranking import ROWS_AT_ONCE
from relgrid.records import read_records
from relgrid.records.layout import cell_text, row_error
from relgrid.relations import relation_key
from relgrid.sources.triples import LAYOUT, read_name
from relgrid.words import fold

GUESSES = 3
MANY_TAILS = 1.2
"""Where heads have more tails than this on average, a head that has one may lack another."""
_LAYOUT = replace(LAYOUT, required=("head",), remedy="Give the file a header with head and tail.")


class Wish(NamedTuple):
    head: str
    tail: str
    """Empty, for the model to guess."""
    relation: str
    """Empty, for each."""


def read_wishes(location: str) -> list[Wish]:
    path, wishes = Path(location).expanduser(), []
    for row, cells, *_ in read_records(path, _LAYOUT):
        try:
            head = spoken(read_name(cells, "head"))
        except ValueError as error:
            raise row_error(path, row, error) from None
        tail, relation = ((cell_text(cells.get(role)) or "").strip() for role in Wish._fields[1:])
        wishes.append(Wish(head, spoken(tail), relation and relation_key(relation)))
    return wishes


def gaps(known: Known, strangers: Sequence[Pair], size: int, seed: int) -> list[Wish]:
    heads = {head for head, _ in strangers} - known.truths.keys()
    if sum(map(len, known.truths.values())) > MANY_TAILS * len(known.truths):
        heads.update(head for head, _ in known.pairs)
    picked = random.Random(seed).sample(sorted(heads), min(size, len(heads)))
    return [Wish(head, "", "") for head in picked]


def new_pairs(
    cloze: Cloze, prompts: Sequence[str], known: Known, wishes: Sequence[Wish]
) -> list[Pair]:
    wishes = [wish for wish in wishes if wish.relation in ("", relation_key(known.name))]
    pairs = [(wish.head, wish.tail) for wish in wishes if wish.tail]
    heads = [wish.head for wish in wishes if not wish.tail]
    for start in range(0, len(heads), ROWS_AT_ONCE):
        some = heads[start : start + ROWS_AT_ONCE]
        states = (cloze.states([cloze.question(p, head) for head in some]) for p in prompts)
        first, *rest = map(cloze.logits, states)
        for head, ids in zip(
            some, sum(rest, first).topk(8 * GUESSES).indices.tolist(), strict=True
        ):
            words = (cloze.tokenizer.decode(id).strip() for id in ids)
            tails = [
                w for w in words if w.isalpha() and fold(w) not in FUNCTION_WORDS | {fold(head)}
            ]
            pairs += [(head, tail) for tail in tails[:GUESSES]]
    stated = {(fold(head), fold(tail)) for head, tails in known.truths.items() for tail in tails}
    distinct = {(fold(head), fold(tail)): (head, tail) for head, tail in pairs}
    return [pair for key, pair in distinct.items() if key not in stated]
