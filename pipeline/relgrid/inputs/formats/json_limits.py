"""JSON within limits on nesting and size, which are checked before any parser meets the text."""

import json
import re
from typing import IO, Any

import numpy as np

from relgrid.inputs.formats.text import MAX_LINE

MAX_DEPTH = 100
MAX_VALUE = 1 << 26
"""Characters in one record of a .json file, or in a document that is not an array of them."""
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"|("(?s:.*))', re.S)
"""A whole string or, as group 1, one that the text breaks off in."""
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1


class PastLimit(ValueError):
    """The text may be valid JSON, but is too deep or too long to read."""


def parse_json(text: str) -> Any:
    """Return `json.loads(text)`, unless the text is nested past the limit."""
    if text.count("[") + text.count("{") > MAX_DEPTH:
        _scan(text, 0)
    return json.loads(text)


class LimitedStream:
    """A text file as the bytes that ijson reads. Call `start_value` after each record."""

    def __init__(self, file: IO[str]) -> None:
        self.file, self.depth, self.open_string, self.value_size = file, 0, "", 0

    def start_value(self) -> None:
        self.value_size = 0

    def read(self, size: int) -> bytes:
        chunk = self.file.read(size)
        self.depth, self.open_string = _scan(self.open_string + chunk, self.depth)
        self.value_size += len(chunk)
        if len(self.open_string) > MAX_LINE or self.value_size > MAX_VALUE:
            raise PastLimit(
                f"it is past the limit of {MAX_LINE:,} characters for a text, or {MAX_VALUE:,} "
                "for an object. Write one short JSON object on each line."
            )
        return chunk.encode()


def _scan(text: str, depth: int) -> tuple[int, str]:
    """Return the depth at the text's end, and the string that is still open there."""
    pieces = _STRING.split(text)
    outside = np.frombuffer("".join(pieces[::2]).encode(errors="replace"), np.uint8)
    steps = _STEPS[outside]
    if depth + steps[steps != 0].cumsum(dtype=np.int32).max(initial=0) > MAX_DEPTH:
        raise PastLimit(f"the JSON is nested past the limit of {MAX_DEPTH} levels. Flatten it.")
    return depth + int(steps.sum(dtype=np.int64)), (pieces[-2] or "") if len(pieces) > 1 else ""
