"""Flat-array building blocks: ragged ranges, joins and groups."""

import inspect
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Columns(dict[str, Array]):
    """Equally long arrays by name: a table whose operations cost microseconds.

    A subclass declares its columns as annotations, and each becomes an attribute.
    """

    def __init_subclass__(cls) -> None:
        for name in inspect.get_annotations(cls):
            setattr(cls, name, property(itemgetter(name), _setter(name)))

    @property
    def size(self) -> int:
        return len(next(iter(self.values())))

    def take(self, rows: Array | slice) -> Self:
        return type(self)({name: column[rows] for name, column in self.items()})

    def where(self, mask: Array) -> Self:
        return self.take(mask.nonzero()[0])

    def plus(self, **columns: Any) -> Self:
        """Return a copy with columns added or replaced. A scalar is repeated for every row."""
        result = type(self)(self)
        for name, value in columns.items():
            result[name] = value if isinstance(value, np.ndarray) else np.full(self.size, value)
        return result


def _setter(name: str) -> Callable[[Columns, Array], None]:
    return lambda table, column: table.__setitem__(name, column)


def stack[C: Columns](tables: Sequence[C]) -> C:
    """Return the rows of all tables, with the columns of the first."""
    first = tables[0]
    if len(tables) == 1:
        return first
    return type(first)({name: np.concatenate([t[name] for t in tables]) for name in first})


def chunks_of(rows: Array, size: int) -> list[Array]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def offsets_of(counts: Array) -> Array:
    """Return where each run begins and the last ends: [2, 0, 3] -> [0, 2, 2, 5]."""
    offsets = np.zeros(len(counts) + 1, np.int64)
    counts.cumsum(out=offsets[1:])
    return offsets


def expand_ranges(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Return every member of the half-open ranges, as (number of its range, member)."""
    counts = stops - starts
    owner = np.arange(len(counts)).repeat(counts)
    members = (stops - counts.cumsum()).repeat(counts)
    members += np.arange(len(members))
    return owner, members


def rows_of(offsets: Array, keys: Array) -> tuple[Array, Array]:
    """Return the rows that `offsets` assigns to each key, as (position in `keys`, row)."""
    return expand_ranges(offsets[keys], offsets[keys + 1])


def find_all(ordered: Array, keys: Array) -> tuple[Array, Array]:
    """Return every match of the keys in a sorted array, as (position in `keys`, position there)."""
    starts = ordered.searchsorted(keys)
    found = is_in_sorted(ordered, keys, starts).nonzero()[0]
    owner, places = expand_ranges(starts[found], ordered.searchsorted(keys[found], "right"))
    return found[owner], places


def is_in_sorted(ordered: Array, keys: Array, places: Array | None = None) -> Array:
    """Return whether each key is in a sorted array; `places` is its `searchsorted`, if at hand."""
    if not len(ordered):
        return np.zeros(len(keys), bool)
    return (
        ordered.take(ordered.searchsorted(keys) if places is None else places, mode="clip") == keys
    )


def low_bit_filter(among: Array) -> Callable[[Array], Array]:
    """Return a test that most keys not among these fail: far quicker than a search."""
    low_bits = min(8 << len(among).bit_length(), 1 << 22) - 1
    possible = np.zeros(low_bits + 1, bool)
    possible[among & low_bits] = True
    return lambda keys: possible.take(keys & low_bits)


def join(left: Array, right: Array) -> tuple[Array, Array]:
    """Return all (i, j) with left[i] == right[j].

    It sorts `right`, so pass the shorter array there.
    """
    likely = low_bit_filter(right)(left).nonzero()[0]
    order = right.argsort()
    i, j = find_all(right[order], left[likely])
    return likely[i], order[j]


def run_starts(ordered: Array) -> Array:
    """Return where each run of equal values begins."""
    first = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=first[1:])
    return first.nonzero()[0]


def distinct(keys: Array) -> tuple[Array, Array]:
    """Return (a position of each distinct key, in key order; each key's rank among them)."""
    order = keys.argsort()
    starts = run_starts(keys[order])
    steps = np.zeros(len(keys), np.int64)
    steps[starts[1:]] = 1
    numbers = np.empty_like(steps)
    numbers[order] = steps.cumsum()
    return order[starts], numbers


def best_per_group(groups: Array, scores: Array, count: int) -> Array:
    """Return the positions of each group's `count` best scores, ascending; earlier wins ties."""
    order = np.lexsort((-scores, groups))
    ordered = groups[order]
    rank = np.arange(len(order)) - ordered.searchsorted(ordered)
    return np.sort(order[rank < count])


def best_of_each(keys: Array, scores: Array) -> Array:
    """Return the position of each distinct key's best score, by key; the earlier wins ties."""
    order = keys.argsort(kind="stable")
    starts = run_starts(keys[order])
    if len(starts) == len(keys):
        return order
    ordered = scores[order]
    highest = np.maximum.reduceat(ordered, starts).repeat(np.diff(starts, append=len(keys)))
    best = order[ordered == highest]
    return best[run_starts(keys[best])]


def number_items[T](items: Sequence[T]) -> tuple[list[T], Array]:
    """Return (the distinct items in order of appearance, each item's place among them)."""
    places = {item: place for place, item in enumerate(dict.fromkeys(items))}
    return list(places), np.fromiter(map(places.__getitem__, items), np.int64, len(items))
