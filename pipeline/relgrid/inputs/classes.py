"""Which of a data set's labels are classes, and which mean "no label" or are slips."""

from collections import Counter
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from pathlib import Path

from relgrid.bundle.labels import NLI, NUMBER, label_key
from relgrid.errors import RelgridError, row_error
from relgrid.inputs.labels import spell_labels
from relgrid.inputs.scores import as_number, doubtful_scores

MAX_CHECKED = 200
"""With more labels than this, a rare one is nothing strange."""
RARE, COMMON = 0.02, 0.1
"""Shares of the labelled pairs."""
MAX_GRADES = 20
"""Whole numbers in a column of scores are classes, unless there are more than this."""
_MISSING = {"na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "hidden"}


class LabelCensus:
    """Counts labels as typed, and remembers where each stood first."""

    def __init__(self) -> None:
        self.by_file: dict[Path, Counter[str]] = {}
        self.first_rows: dict[str, tuple[Path, int]] = {}
        self.votes: set[str] = set()
        self.remarks: list[str] = []

    def add(self, label: str, path: Path, row: int) -> None:
        if (counts := self.by_file.get(path)) is None:
            counts = self.by_file[path] = Counter()
        counts[label] += 1
        self.first_rows.setdefault(label, (path, row))

    def update(self, later: LabelCensus) -> None:
        for path, counts in later.by_file.items():
            self.by_file.setdefault(path, Counter()).update(counts)
        for label, place in later.first_rows.items():
            self.first_rows.setdefault(label, place)
        self.votes |= later.votes

    def are_real(self, are_scores: bool) -> bool:
        """Return whether the labels are measured. `are_scores` is what their column's name says."""
        numbers = {label: as_number(label) for label in self.first_rows}
        found = {number for number in numbers.values() if number is not None} - {-1}
        words = [w for w, n in numbers.items() if n is None and label_key(w) not in _MISSING]
        if len(words) >= len(found):
            return False
        if all(number.is_integer() for number in found):
            has_points = any("." in label for label in numbers) and not found <= {0, 1}
            return are_scores and (has_points or len(found) > MAX_GRADES)
        rows = sum(counts.total() for counts in self.by_file.values())
        return are_scores or len(found) > 2 or rows < 2 * len(found)

    def missing_scores(self) -> list[str]:
        """Return the typed labels that mean "no score", once all others are seen to be numbers."""
        missing = [label for label in self.first_rows if label_key(label) in _MISSING]
        for label in doubtful_scores(self.first_rows):
            if label not in missing:
                raise self._error(
                    label, f"the label {label[:80]!r} is not plainly a number. Write it as 4.75, "
                    "or pass --label-type class."
                )  # fmt: skip
        # Hugging Face gives every pair of an unlabelled split -1.
        scored = (c for c in self.by_file.values() if any(as_number(n) != -1 for n in c))
        if not any(as_number(label) == -1 for counts in scored for label in counts):
            missing += [label for label in self.first_rows if as_number(label) == -1]
        return missing

    def classes(self, known: Collection[str]) -> dict[str, str]:
        """Return the class of each typed label that has one. `known` labels are never doubted."""
        typed = sum(self.by_file.values(), Counter[str]())
        trusted = set(map(label_key, known))
        keys = set(map(label_key, typed)) | trusted
        missing = keys & _MISSING - trusted
        rest = spell_labels(keys - missing - {"-1"}).values()
        if not all(key in NLI or NUMBER.fullmatch(key) for key in rest):
            missing = set()
        if "-1" in keys - trusted and (known or self._minus_one_is_missing(keys - missing)):
            missing.add("-1")
        if dropped := [label for label in typed if label_key(label) in missing]:
            count = sum(map(typed.pop, dropped))
            self.remarks.append(f"{count:,} pair(s) with {', '.join(dropped)} have no label")
        names = spell_labels(typed, known)
        self._refuse_slips(typed, names, trusted)
        votes = {vote for vote in self.votes - typed.keys() if label_key(vote) not in missing}
        return spell_labels(sorted(votes), names.values()) | names

    def _minus_one_is_missing(self, keys: set[str]) -> bool:
        """Return whether -1 means that a pair has no label.

        Hugging Face marks an unlabelled pair with -1. On a scale around 0 it is a class.
        """
        minus_ones = labelled = 0
        for counts in self.by_file.values():
            count = sum(n for label, n in counts.items() if label_key(label) == "-1")
            if count < counts.total():
                minus_ones, labelled = minus_ones + count, labelled + counts.total()
        others = keys - {"-1"}
        if others == {"1"} or any(NUMBER.fullmatch(key) and not key.isdigit() for key in others):
            return False
        if not (minus_ones and others <= {"0", "1"}):
            return True
        listed = ",".join(sorted(others))
        if minus_ones < COMMON * labelled:
            label = next(label for label in self.first_rows if label_key(label) == "-1")
            raise self._error(
                label, f"-1 may be a class, or mean no label. Pass --labels=-1,{listed} if it is a "
                f"class, and else --labels {listed}."
            )  # fmt: skip
        self.remarks.append(f"-1 is taken for a class. If it is none, pass --labels {listed}.")
        return False

    def _refuse_slips(self, typed: Counter[str], names: dict[str, str], trusted: set[str]) -> None:
        counts: Counter[str] = Counter()
        for label, count in typed.items():
            counts[names[label]] += count
        for label in typed if len(counts) <= MAX_CHECKED else ():
            if label_key(label) not in trusted and (
                doubt := next(_doubts(names[label], counts), 0)
            ):
                raise self._error(
                    label, f"the label {label[:80]!r} {doubt}. Mend it or, if it is a class of its "
                    "own, name the classes with --labels."
                )  # fmt: skip

    def _error(self, label: str, problem: str) -> RelgridError:
        return row_error(*self.first_rows[label], problem)


def _doubts(label: str, counts: Counter[str]) -> Iterator[str]:
    """Yield the reasons to take a label for a slip."""
    if label in NLI:
        return
    others, count = counts.keys() - {label}, counts[label]
    is_rare = count == 1 or count <= RARE * counts.total()
    rivals = {other for other in others if is_rare and counts[other] >= 2 * count}
    for other in sorted(rivals.union(NLI) if others & set(NLI) else rivals):
        if _looks_like(label_key(label), label_key(other)):
            yield f"looks like a misspelt {other!r}"
    among_numbers = len(others) > 1 and all(map(NUMBER.fullmatch, others))
    among_nli = {other.lower() for other in others} in (set(NLI), set("enc"))
    if is_rare and (among_nli or (among_numbers and not NUMBER.fullmatch(label))):
        yield f"stands out from the others, which are {', '.join(sorted(others)[:8])}"


def _looks_like(first: str, second: str) -> bool:
    """Return whether a typing slip could part them. "level 1" and "irrelevant" are no slips."""
    if first.rstrip(".") == second.rstrip("."):
        return True
    differing = set(first.split()) ^ set(second.split())
    if any(len(word) < 4 or not word.isalpha() for word in differing):
        return False
    longer_by = abs(len(first) - len(second))
    has_prefix = longer_by > 1 and (first.endswith(second) or second.endswith(first))
    a, b = (" ".join(w for w in label.split() if w in differing) for label in (first, second))
    return longer_by < 3 and not has_prefix and SequenceMatcher(a=a, b=b).ratio() >= 0.75
