"""The sentence of a triple, read from either end."""

from collections.abc import Callable, Sequence

from relgrid.text.templates import wording
from relgrid.verbalize.relations import Relation


def sentence(
    relation: Relation, head: str, tail: str, forward: bool, phrase_only: bool = False
) -> str:
    return wording(relation.forward if forward else relation.backward, phrase_only)(head, tail)


def bridge_sentence(
    relations: Sequence[Relation],
    say: Callable[[Relation, str, str, bool], str],
    start: str,
    start_step: int,
    middle: str,
    end_step: int,
    end: str,
) -> str:
    """Return a bridge's two clauses as one sentence.

    A step is twice a relation's number, plus one where the middle term is its head.
    """

    def clause(first: str, step: int, second: str) -> str:
        relation = relations[step // 2]
        return (
            say(relation, second, first, False) if step % 2 else say(relation, first, second, True)
        )

    return f"{clause(start, start_step, middle)}, and {clause(middle, end_step ^ 1, end)}"
