"""An example's links and facts as text for a language model."""

from collections.abc import Callable, Iterator, Sequence

from relgrid.bundle.link import Fact, Link


def prompt_of(
    links: Sequence[Link], facts: Sequence[Fact], budget: int, length: Callable[[str], int]
) -> str:
    """Return one sentence a line, best first, whose `length` is at most `budget`."""
    text, seen = "", set()
    for sentence in _best_first(links, facts):
        line = " ".join(sentence.split())
        line += "" if line.endswith((".", "!", "?")) else "."
        longer = f"{text}\n{line}" if text else line
        if line.casefold() not in seen and length(longer) <= budget:
            text = longer
        seen.add(line.casefold())
    return text


def _best_first(links: Sequence[Link], facts: Sequence[Fact]) -> Iterator[str]:
    """Yield the best link between each two terms, then the retrieved facts."""
    told = set()
    for link in sorted(links, key=lambda link: -link.score):
        terms = frozenset((link.head.casefold(), link.tail.casefold()))
        if len(terms) == 2 and terms not in told:
            told.add(terms)
            yield link.sentence
    yield from (fact.text for fact in facts)
