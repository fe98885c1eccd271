"""What a build says about how it read the data, so that a wrong guess shows at once."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from relgrid.inputs.files import PairFile
from relgrid.inputs.formats.layout import Record

MAX_LISTED = 12
_WAYS = {"from-0": "counted from 0", "from-1": "counted from 1", "text": "read as texts"}
_ORDER = (
    "text",
    "context",
    "premise",
    "blank",
    "question",
    "hypothesis",
    "choice",
    "right",
    "label",
)


def column_lines(splits: Mapping[str, Sequence[PairFile]]) -> Iterator[str]:
    """Yield a line for each way in which columns took roles, with the splits if they differ."""
    users: dict[str, dict[str, None]] = {}
    for split, files in splits.items():
        for first in filter(None, (file.first for file in files)):
            users.setdefault(_roles(first), {})[split] = None
    for roles, names in list(users.items())[:MAX_LISTED]:
        yield f"Columns of {', '.join(names)}: {roles}" if len(users) > 1 else f"Columns: {roles}"


def class_line(split: str, counts: Counter[str], order: Sequence[str], unlabelled: int) -> str:
    shown = [label for label in order if counts[label]]
    if len(shown) > MAX_LISTED:
        shown.sort(key=counts.__getitem__, reverse=True)
    listed = _some([f"{_printable(label)} ({counts[label]:,})" for label in shown])
    return f"Labels of {split}: {_with_unlabelled(listed, unlabelled)}"


def score_line(split: str, counts: Counter[str], unlabelled: int) -> str:
    if not (total := counts.total()):
        return class_line(split, counts, (), unlabelled)
    mean = sum(float(label) * count for label, count in counts.items()) / total
    low, high = min(counts, key=float), max(counts, key=float)
    about = f"{total:,} real numbers from {low} to {high}, mean {mean:.3g}, for regression"
    return f"Labels of {split}: {_with_unlabelled(about, unlabelled)}"


def answer_line(split: str, counts: Counter[str], way: str) -> str:
    listed = _some([f"{_printable(key)} ({counts[key]:,})" for key in sorted(counts)])
    return f"Right choices of {split}: {listed}" + (f"; {_WAYS[way]}" if way in _WAYS else "")


def _roles(record: Record) -> str:
    def rank(role: str) -> int:
        return next((n for n, start in enumerate(_ORDER) if role.startswith(start)), len(_ORDER))

    roles = [
        f"{role} = {_printable(record.columns[role])}" for role in sorted(record.columns, key=rank)
    ]
    carried = _some(list(map(_printable, record.others)))
    return ", ".join(roles) + (f"; in extra: {carried}" if carried else "")


def _with_unlabelled(listed: str, unlabelled: int) -> str:
    return ", ".join(filter(None, [listed, f"no label ({unlabelled:,})" if unlabelled else ""]))


def _some(items: Sequence[str]) -> str:
    more = [f"{len(items) - MAX_LISTED:,} more"] if len(items) > MAX_LISTED else []
    return ", ".join([*items[:MAX_LISTED], *more])


def _printable(text: str) -> str:
    return text[:60] if text.isprintable() else repr(text[:60])
