"""Whether a data set's numbered answers count the choices from 0 or from 1, or are their texts."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from threading import Lock

from relgrid.errors import RelgridError
from relgrid.inputs.files import PairFile
from relgrid.inputs.formats.layout import Record
from relgrid.inputs.labels import read_label
from relgrid.inputs.questions import WAYS, choices_of, is_question
from relgrid.inputs.reading import Reading


class LookaheadError(RelgridError):
    """A fault in a later row or in another file, which the message names."""


class Numbering:
    """Looks ahead in a file, and then in the others, until only one way fits all the answers."""

    def __init__(self, files: Sequence[PairFile], reading: Reading) -> None:
        self.files, self.reading = files, reading
        self._own: dict[PairFile, frozenset[str]] = {}
        self._settled: dict[PairFile, frozenset[str]] = {}
        self._settling = Lock()

    def ways(self, file: PairFile) -> frozenset[str]:
        with self._settling:
            if file not in self._settled:
                self._settled[file] = self._settle(file)
        return self._settled[file]

    def known_ways(self, file: PairFile) -> frozenset[str] | None:
        """Return the file's ways, if they were asked for before."""
        return self._settled.get(file)

    def found(self) -> str:
        """Return the one way in which all numbered answers were read, or else "auto"."""
        ways = frozenset[str]().union(*self._settled.values())
        return min(ways) if len(ways) == 1 else "auto"

    def _settle(self, file: PairFile) -> frozenset[str]:
        if (asked := self.reading.settings.answers) != "auto":
            return frozenset([asked])
        ways = _narrowed(WAYS, map(self._ways_in, [file, *self.files]))
        hints = [{self.reading.trained.answers}] if self.reading.trained else []
        # Columns from ending0 on are counted from 0. Those from choice1 on are counted either way.
        if file.first and file.first.columns.get("choice A", "").endswith("0"):
            hints.append({"from-0", "text"})
        return _narrowed(ways, hints)

    def _ways_in(self, file: PairFile) -> frozenset[str]:
        if file not in self._own:
            try:
                self._own[file] = _narrowed(WAYS, map(_ways_of, file.records()))
            except RelgridError as error:
                raise LookaheadError(*error.args) from None
        return self._own[file]


def _ways_of(record: Record) -> Iterable[str]:
    """Return the ways in which the answer names a choice. Reading it later reports any fault."""
    with suppress(ValueError):
        answer = read_label(record.roles.get("label"), ())
        if answer and answer != "-1" and is_question(record):
            return choices_of(record).meanings(answer).keys()
    return ()


def _narrowed(ways: frozenset[str], evidence: Iterable[Iterable[str]]) -> frozenset[str]:
    """Return the ways that are left. Evidence against all of them is passed over."""
    for fitting in evidence if len(ways) > 1 else ():
        if len(ways := ways.intersection(fitting) or ways) == 1:
            break
    return ways
