"""People's alignments of chunks (SemEval-2016 interpretable STS), and how links agree with them."""

import re
from typing import NamedTuple

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from tests.helpers.places import DATA


class Aligned(NamedTuple):
    premise: str
    hypothesis: str
    chunks: list[tuple[set[int], set[int]]]
    """The places of the words, between spaces, of each two aligned chunks."""

    def joined_by(self, premise: tuple[int, int], hypothesis: tuple[int, int]) -> set[int]:
        """Return the chunks that two character ranges join, each by a word that the other lacks."""
        p, h = _places(self.premise, *premise), _places(self.hypothesis, *hypothesis)
        return {
            number
            for number, (a, b) in enumerate(self.chunks)
            if _words(self.premise, p & a) - _words(self.hypothesis, b)
            and _words(self.hypothesis, h & b) - _words(self.premise, a)
        }

    def needed(self) -> set[int]:
        """Return the chunks whose two sides have content words, and none in common."""
        sides = [(_content(self.premise, a), _content(self.hypothesis, b)) for a, b in self.chunks]
        return {number for number, (a, b) in enumerate(sides) if a and b and not a & b}


def read_alignments(held_out: bool) -> list[Aligned]:
    """Return every third pair of each file, which no fit has seen, or else the other two thirds."""
    pairs = []
    for path in sorted((DATA / "ists").glob("*.wa")):
        blocks = path.read_text(errors="replace").split("<sentence ")[1:]
        pairs += [_parse(block) for n, block in enumerate(blocks) if (n % 3 == 2) == held_out]
    return pairs


def chunks_joined(pairs, linked) -> list[set[int]]:
    """Return, for each link, the aligned chunks that it joins. A link that joins any is right."""
    links, tokens = linked.links, linked.grounding.tokens
    spans = []
    for side, texts in (("p", linked.premise), ("h", linked.hypothesis)):
        first = tokens.offsets[texts[links.pair]]
        starts, ends = first + links[f"{side}_start"], first + links[f"{side}_end"] - 1
        spans.append(zip(tokens.starts[starts], tokens.ends[ends], strict=True))
    return [pairs[n].joined_by(p, h) for n, p, h in zip(links.pair, *spans, strict=True)]


def precision_and_recall(pairs, link_pairs, joined) -> tuple[float, float]:
    needed = {(n, chunk) for n, pair in enumerate(pairs) for chunk in pair.needed()}
    found = {(n, chunk) for n, chunks in zip(link_pairs, joined, strict=True) for chunk in chunks}
    return sum(map(bool, joined)) / len(joined), len(found & needed) / len(needed)


def _parse(block: str) -> Aligned:
    def lines(tag):
        return block.split(f"<{tag}>")[1].split(f"</{tag}>")[0].strip().splitlines()

    chunks = []
    for line in lines("alignment"):
        places, kind = line.split(" // ")[:2]
        a, b = ({int(place) - 1 for place in side.split()} for side in places.split("<==>"))
        if kind not in ("NOALI", "ALIC") and -1 not in a | b:
            chunks.append((a, b))
    texts = (" ".join(line.split()[1] for line in lines(tag)) for tag in ("source", "translation"))
    return Aligned(*texts, chunks)


def _places(text: str, start: int, end: int) -> set[int]:
    return set(range(text[:start].count(" "), text[:end].count(" ") + 1))


def _words(text: str, places: set[int]) -> set[str]:
    return {word for place, word in enumerate(text.lower().split(" ")) if place in places}


def _content(text: str, places: set[int]) -> set[str]:
    return {word for word in _words(text, places) - ENGLISH_STOP_WORDS if re.search("[a-z]", word)}
