"""Whether a run of words is a clause, judged by their tags."""

import re

from relgrid.research.markers.tags import UNCHANGING, tag

_WORD = re.compile(r"[^\W_]+(?:(?:[-'’]|(?<=\d)[.,](?=\d))[^\W_]+|[\u0300-\u036f]+[^\W_]*)*|,")
_NOUNS = r"(?:(?:[DT]{1,2}[JGVRNLBSbs]{0,3}|[JGNb]{0,3})[NLSbs]|[DT][JGNb]{0,2}[BGVJ]|G|B(?=[XVS]))"
_SUBJECT = rf"(?:{_NOUNS}|[TY])(?:[I&](?:{_NOUNS}|[OYTP])){{0,3}}"
_CLAUSE = (
    r"(?:C|PR{0,2}(?:TR?)?[XVSBbs]|(?:Y|DT|TP)R{0,2}[XVSBs]|TR?B"
    rf"|{_SUBJECT}(?:R{{0,2}}[XVS]|(?<=[LSs])R?[Bb]|(?<=[Nb])s(?=[DR]|$)))"
)
_REQUEST = r"R{0,2}(?:B(?![XVS])|b[DOY]|b[NLBb]$|X[RPYB]|G[JR]$|W[JNLb]{0,2}X[PYDT])"
_OPENING = r"(?:R{1,2},?|I[^,MWXPC]{1,7}?,?)"
_BARE = re.compile(rf"(?:R(?=[PYC]))?{_CLAUSE}")
_MAIN = re.compile(rf"{_OPENING}{{0,2}}{_CLAUSE}")
_SURE = re.compile(r"[PYCD]|T[XVS]|[NLbs][XV]")
_ASKS = re.compile(_REQUEST)
_SOMEWHERE = re.compile(_CLAUSE)


class Words:
    """A stretch of text. Each method takes a half-open range of its words and commas."""

    def __init__(self, text: str) -> None:
        self.text, self.found = text, list(_WORD.finditer(text))
        self.lower = [word[0].lower() for word in self.found]
        self.tags = "".join([tag(word[0], bool(n)) for n, word in enumerate(self.found)])

    def __len__(self) -> int:
        return len(self.tags)

    def at(self, place: int) -> str:
        return self.lower[place] if 0 <= place < len(self) else ""

    def opens_bare(self, start: int, end: int) -> bool:
        """Return whether a clause opens here with its subject and a finite verb."""
        return bool(_BARE.match(self.tags, start, end))

    def opens_statement(self, start: int, end: int) -> bool:
        """Return whether a statement opens here, perhaps after an adverb or "in the morning"."""
        return bool(_MAIN.match(self.tags, start, end))

    def opens_main(self, start: int, end: int) -> bool:
        """Return whether a statement, a question or a command opens here."""
        return self.opens_statement(start, end) or self._asks(start, end)

    def has_sure_subject(self, start: int) -> bool:
        """Return whether a subject surely follows, unlike in "so many people came"."""
        is_name = start < len(self) and self.found[start][0].istitle()
        return is_name or self.at(start) == "this" or bool(_SURE.match(self.tags, start))

    def holds_clause(self, start: int, end: int) -> bool:
        return bool(_SOMEWHERE.search(self.tags, start, end)) or self._asks(start, end)

    def _asks(self, start: int, end: int) -> bool:
        is_command = start + 1 < end and self.at(start) in UNCHANGING.split()
        return is_command or bool(_ASKS.match(self.tags, start, end))

    def spelled(self, start: int, end: int) -> str:
        """Return the words as typed, without the commas around them."""
        places = [place for place in range(start, end) if self.tags[place] != ","]
        first, last = self.found[places[0]].start(), self.found[places[-1]].end()
        first -= self.text[first - 1 : first] in ("$", "£", "€")
        last += self.text[last : last + 1] == "%"
        return self.text[first:last]
