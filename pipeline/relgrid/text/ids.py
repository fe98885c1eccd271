"""The 63-bit ids that come from text."""

from collections.abc import Iterable

import numpy as np
from xxhash import xxh3_64_intdigest

from relgrid.arrays import Array


def text_id(text: str) -> int:
    """Return a non-negative int64 that depends on the text alone."""
    return xxh3_64_intdigest(text.encode()) >> 1


def text_ids(texts: Iterable[str]) -> Array:
    hashes = np.fromiter(map(xxh3_64_intdigest, map(str.encode, texts)), np.uint64)
    return (hashes >> np.uint64(1)).view(np.int64)


def combine_ids(first: Array, second: Array) -> Array:
    """Return the id of an ordered pair of int64 ids."""
    mixed = first.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + second.view(np.uint64)
    mixed ^= mixed >> np.uint64(32)
    mixed *= np.uint64(0xD6E8FEB86659FD93)
    return (mixed >> np.uint64(1)).view(np.int64)
