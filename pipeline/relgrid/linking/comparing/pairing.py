"""Choose, for each value of a hypothesis, the premise's values that it speaks of."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from math import exp, isclose
from typing import NamedTuple

from relgrid.linking.comparing.bounds import Bound, read_bound
from relgrid.linking.comparing.values import COUNT, RANK, Comparison, Value, compare
from relgrid.text.ids import text_id

WINDOW = 15
"""The words on each side of a value, within its sentence, that say what it is a value of."""
FADE = 0.15
AFTER = 0.5
"""A word after a value says less of it: "born in 1950 and died in 2010"."""
SHARPNESS = 6.0
AGREEMENT = 0.35
"""What it adds to the evidence that one value is, or lies within, the other."""
WITH_EVIDENCE, WITHOUT_EVIDENCE, UNLIKE = 0.9, 0.65, 0.1
FAR_APART = 500
"""A film's minutes and the years that it took to make are durations of different things."""
_PEOPLE = text_id("people")


class Placed(NamedTuple):
    value: Value
    start: int
    end: int
    """Tokens."""
    noun: int | None
    """The lemma of what it counts."""
    around: dict[int, float]
    """The lemmas near it, each with a weight."""
    bound: Bound | None
    bound_start: int
    """The first token of "over 5 million"."""


@dataclass(frozen=True)
class Text:
    """Lists with an item for each token."""

    starts: list[int]
    ends: list[int]
    lemmas: list[int]
    is_content: list[bool]
    sentences: list[int]

    def place(self, text: str, values: list[Value]) -> list[Placed]:
        """Return the values among their words. A word of most rows, like a title, is ignored."""
        rows = Counter(lemma for lemma, _ in set(zip(self.lemmas, self.sentences, strict=True)))
        most = max(2, len(set(self.sentences)) / 2)
        placed = []
        for value in values:
            start, end = bisect_right(self.ends, value.start), bisect_left(self.starts, value.end)
            around: dict[int, float] = {}
            for token in range(max(0, start - WINDOW), min(len(self.lemmas), end + WINDOW)):
                lemma, distance = self.lemmas[token], max(start - token, token - end + 1)
                is_near = distance > 0 and self.sentences[token] == self.sentences[start]
                if is_near and self.is_content[token] and rows[lemma] <= most:
                    weight = 1 / (1 + FADE * (distance - 1)) / rows[lemma]
                    weight *= AFTER if token >= end else 1
                    around[lemma] = max(weight, around.get(lemma, 0))
            noun = self.lemmas[bisect_right(self.ends, value.noun)] if value.noun >= 0 else None
            bound = read_bound(text, value)
            bound_start = bisect_right(self.ends, (bound or value).start)
            placed.append(Placed(value, start, end, noun, around, bound, bound_start))
        return placed


class Compared(NamedTuple):
    p: Placed
    h: Placed
    comparison: Comparison
    score: float
    reason: str


Akin = dict[int, set[int]]
"""For a lemma of the hypothesis, those of the premise that the graph takes for much the same."""


def pair_values(premise: list[Placed], hypothesis: list[Placed], akin: Akin) -> Iterator[Compared]:
    """Yield every comparison that holds. Rival values share a score by their evidence."""
    for h in hypothesis:
        rivals = []
        for p in premise:
            comparison = compare(p.value, h.value)
            is_alike = comparison or p.value.dimension == h.value.dimension
            if is_alike and _count_the_same(p, h, akin):
                evidence = _evidence(p, h, akin)
                agrees = comparison and comparison[0] in ("Equals", "During")
                weight = exp(SHARPNESS * (evidence + (AGREEMENT if agrees else 0)))
                rivals.append((weight, evidence, p, comparison))
        rivals.sort(key=lambda rival: (-rival[0], not _share_unit(rival[2].value, h.value)))
        leaders: list[Placed] = []
        weights = []
        for weight, _, p, _ in rivals:
            is_new = not any(_restates(p, other) for other in leaders[:WINDOW])
            leaders += [p] if is_new else []
            weights.append(weight if is_new else 0)
        total = sum(weights)
        for weight, (_, evidence, p, comparison) in zip(weights, rivals, strict=True):
            if comparison:
                is_only = len(premise) == 1 and p.noun is None and h.noun is None
                trust, reason = _trust(p, h, evidence, is_only)
                if weight < total / 3 and trust > UNLIKE:
                    reason = "other values fit as well or better" if weight else "said twice"
                yield Compared(p, h, comparison, trust * weight / total, reason)


def _trust(p: Placed, h: Placed, evidence: float, is_only: bool) -> tuple[float, str]:
    if evidence:
        return WITH_EVIDENCE, "values among matching words"
    if h.value.dimension in (COUNT, RANK) and not is_only:
        return UNLIKE, "nothing says that they count the same"
    shorter, longer = sorted(value.readings[0][0] for value in (p.value, h.value))
    if h.value.dimension == "duration" and longer > FAR_APART * shorter:
        return UNLIKE, "nothing says that they time the same"
    return WITHOUT_EVIDENCE, "the likeliest value of its kind"


def _evidence(p: Placed, h: Placed, akin: Akin) -> float:
    total = 0.0
    for lemma, weight in h.around.items():
        related = max((p.around.get(other, 0) for other in akin.get(lemma, ())), default=0)
        total += weight * max(p.around.get(lemma, 0), related / 2)
    if h.noun is not None and p.noun is not None:
        total += 0.5
    return total


def _count_the_same(p: Placed, h: Placed, akin: Akin) -> bool:
    """Return False for "two dogs" and "three cats"."""
    if p.noun is None or h.noun is None:
        # Things are counted in whole numbers.
        other = p if p.noun is None else h
        return p.noun == h.noun or other.value.readings[0][0] % 1 == 0
    if _PEOPLE in (p.noun, h.noun) and p.value.counts_people and h.value.counts_people:
        return True
    return p.noun == h.noun or p.noun in akin.get(h.noun, ())


def _share_unit(first: Value, second: Value) -> bool:
    return first.text.split()[-1][0] == second.text.split()[-1][0]


def _restates(p: Placed, other: Placed) -> bool:
    """Return whether two values are one, as in "5 km (3.1 mi)"."""
    a, b = p.value, other.value
    is_beside = max(p.start - other.end, other.start - p.end) == 0
    is_converted = is_beside and not (_share_unit(a, b) or a.text[-1].isdigit())
    return a.readings == b.readings or (
        is_converted and isclose(a.readings[0][0], b.readings[0][0], rel_tol=0.05)
    )
