"""The pairs of clauses that a marker joins, in a stream of sentences."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from relgrid.inputs.formats.prose import Sentence
from relgrid.research.markers.clauses import Words

MARKERS = ("but", "because", "if", "when", "so", "although", "before", "still")
SUBORDINATING = ("because", "if", "when", "although", "before")
MAX_WORDS = 80

_ANY = re.compile(rf"\b(?:{'|'.join(MARKERS)})\b", re.IGNORECASE)
# A stop lets a marker join what is on its two sides. The edge of a quotation or aside does not.
_BREAK = re.compile(
    r"(?P<stop>[;—]|:(?!\d)|--+| [-–] "
    r"|(?<=[^\W_] )(?=(?:Because|Although|But|If|When|We|She|They) ))"
    r"|(?<=[,.!?;:—-])[\"'”’]+(?!\w)|(?:^|(?<=[,.!?;:] )|(?<=--))[\"'“‘`]+|[()\[\]]"
)
_FILLERS = {"and", "or", "even", "only", "just", "especially", "simply", "partly", "long", "yet"}
_FILLERS |= {"shortly", "merely", "particularly", "mainly", "oh", "now", "then", "for", ","}
_OPENERS = ("that", "and", "but", "which", "who")
_ASKING = (
    "ask asks asked asking wonder wonders wondered wondering know knows knew see tell tells told "
    "doubt doubted check checked sure remember remembered decide"
)
_NOT_AFTER = {
    "but": "nobody nothing none all anything everything everyone everybody anyone anybody one any "
    "cannot not help nowhere",
    "if": f"as what clear unclear {_ASKING}",
    "when": f"as than of since until till time times day days moment year years "
    f"week hour period age {_ASKING}",
    "because": "is was be",
    "before": "than as",
}
"""With one of these words directly before it, a marker joins no clauses."""
_GUARDS = {marker: set(words.split()) for marker, words in _NOT_AFTER.items()}
_REPORTING = {"say", "says", "said", "think", "thinks", "thought", "hope", "hoped", "believe"}
_REPORTING |= {"believed", "suppose", "found", "felt", "saw", "heard", *_ASKING.split()}
_TAKE_SO = _REPORTING | {"do", "does", "did", "done", "doing", "if", "even", "or", "is", "was"}


class Pair(NamedTuple):
    first: str
    marker: str
    second: str


def find_pairs(sentences: Iterable[Sentence]) -> Iterator[Pair]:
    earlier = ""
    for sentence in sentences:
        if sentence.opens_paragraph:
            earlier = ""
        pieces = _BREAK.split(sentence.text)
        for text, stop in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
            if _ANY.search(text):
                yield from filter(_keeps_quotes_whole, _Stretch(text, earlier).pairs())
            if any(map(str.isalnum, text)):
                earlier = text
            if stop is None:
                earlier = ""


def _keeps_quotes_whole(pair: Pair) -> bool:
    return not any(sum(map(text.count, '"“”')) % 2 for text in (pair.first, pair.second))


class _Stretch(Words):
    """Text between two stops, and the text that came before it."""

    def __init__(self, text: str, earlier: str) -> None:
        super().__init__(text)
        self.earlier = earlier

    def pairs(self) -> Iterator[Pair]:
        start = 0  # Of the clause that the next marker would follow.
        for place, marker in enumerate(self.lower):
            if self._is_joint(place):
                start = place + 2
            if marker not in MARKERS or place < start:
                continue
            second, leads = self._second(place), _FILLERS.issuperset(self.lower[start:place])
            if marker in SUBORDINATING and (leads or self._is_embedded(start, place)):
                if middle := self._fronted(second):
                    start = middle + (self.at(middle) == ",")
                    start += self.at(start) in ("then", "yet", "still")
                    if first := _clause(self, start, self._end(start)):
                        yield Pair(first, marker, self.spelled(second, middle))
                    continue
                if not self._continues(place):
                    continue
            end = self._end(second)
            if end - second <= MAX_WORDS and self._joins(place, second, end, leads):
                words = Words(self.earlier) if leads and not start else self
                if first := _clause(words, start, place if words is self else len(words)):
                    yield Pair(first, marker, self.spelled(second, end))
                start = second

    def _second(self, place: int) -> int:
        marker, following = self.lower[place], self.at(place + 1)
        is_so_that = (marker, following) == ("so", "that") and self.opens_bare(place + 2, len(self))
        is_pause = following == "," and marker not in SUBORDINATING
        return place + 1 + (is_so_that or is_pause or (marker, following) == ("but", "still"))

    def _joins(self, place: int, second: int, end: int, leads: bool) -> bool:
        marker, before = self.lower[place], self.at(place - 1)
        if before in _GUARDS.get(marker, ()):
            return marker == "but" and self.tags[second : second + 1] in ("P", "C")
        if marker in ("if", "when") and self._is_question(place):
            return False
        if marker == "before" and self.tags[second : second + 1] not in ("P", "C"):
            # "He stood before the judge and the jury watched."
            end = second + len(self.tags[second:end].partition("&")[0])
        if marker in SUBORDINATING:
            return self.opens_bare(second, end)
        if marker == "but":
            is_fronted = self.at(second) in SUBORDINATING and self._fronted(second + 1)
            return bool(is_fronted) or (self.opens_main if leads else self.opens_statement)(
                second, end
            )
        last = self.at(second - 1)
        if leads:
            is_sure = last in (",", "that") or self.has_sure_subject(second)
            return is_sure and self.opens_statement(second, end)
        is_set_off = before in (",", "and") or (marker == "so" and before not in _TAKE_SO)
        is_sure = last == "that" or (last != "," and self.has_sure_subject(second))
        return is_set_off and is_sure and self.opens_bare(second, end)

    def _is_question(self, place: int) -> bool:
        """Return whether the marker opens an indirect question, as in "ask when it is"."""
        earlier = self.lower[max(0, place - 3) : place]
        asks = any(word.startswith(("ask", "inquir", "enquir")) for word in earlier)
        return (asks and "," not in earlier) or earlier[-2:] in (["find", "out"], ["found", "out"])

    def _is_embedded(self, start: int, place: int) -> bool:
        """Return whether the marker's clause is embedded, as in "he knew that if it rained"."""
        before = place - 1 - (self.at(place - 1) in _FILLERS - {"and", "or", ","})
        if self.at(before) == ",":
            return not self.holds_clause(start, place) or self.at(before - 1) in _OPENERS
        return self.at(before) in _OPENERS

    def _continues(self, place: int) -> bool:
        """Return whether the sentence is only a reason or a concession for the one before."""
        has_main = not {"P", "C"}.isdisjoint(self.tags[place + 2 :])
        return place <= 1 and self.lower[place] in ("because", "although") and not has_main

    def _fronted(self, second: int) -> int | None:
        """Return where B ends in "Because B, A". Without a comma, A's subject must be a pronoun."""
        places = range(second + 2, min(len(self), second + MAX_WORDS))
        ends = [place for place in places if self.tags[place] == ","] or [
            place
            for place in places
            if self.tags[place] in "PC"
            and self.tags[place - 1] not in "MW&TXI"
            and self.at(place - 1) not in _REPORTING
        ]
        for end in ends:
            main = end + (self.tags[end] == ",")
            main += self.at(main) in ("yet", "still")
            if self.opens_bare(second, end) and self.opens_main(main, len(self)):
                return end
        return None

    def _is_joint(self, place: int) -> bool:
        """Return whether a comma, "and" and a clause of its own stand here."""
        return (
            self.at(place) == ","
            and self.at(place + 1) in ("and", "or", "for", "yet")
            and self.opens_bare(place + 2, len(self))
        )

    def _end(self, start: int) -> int:
        for place in range(start + 2, min(len(self), start + MAX_WORDS + 1)):
            turns = self.at(place + 1) in ("but", "so") and self.opens_bare(place + 2, len(self))
            if self.tags[place] == "," and (turns or self._is_joint(place)):
                return place
        return len(self)


def _clause(words: Words, start: int, end: int) -> str | None:
    """Return the clause there, without the conjunctions at its ends."""
    while start < end and words.at(start) in ("and", "but", "or", ","):
        start += 1
    while start < end and words.at(end - 1) in _FILLERS - {"long", "now", "then", "for", "yet"}:
        end -= 1
    is_clause = 2 <= end - start <= MAX_WORDS and words.holds_clause(start, end)
    return words.spelled(start, end) if is_clause else None
