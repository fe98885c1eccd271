"""A text file of facts, one a line."""

import re
from collections.abc import Iterator
from pathlib import Path

from relgrid.errors import RelgridError, row_error
from relgrid.inputs.formats.records import readable
from relgrid.inputs.formats.text import read_lines

MAX_LENGTH = 10_000
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


def read_facts(path: Path) -> Iterator[str]:
    """Yield a file's facts.

    Quotes around a whole line, as in OpenBookQA's book or a saved sheet, are not its text.
    """
    found = False
    with readable(path):
        for row, line in enumerate(read_lines(path), 1):
            text = line.strip()
            if quoted := _QUOTED.fullmatch(text):
                text = quoted[1].replace('""', '"').strip()
            if "\0" in text:
                raise row_error(path, row, "it is not UTF-8 text. Save it with that encoding.")
            if len(text) > MAX_LENGTH:
                problem = f"it has over {MAX_LENGTH:,} characters. Write one fact on each line."
                raise row_error(path, row, problem)
            if text:
                found = True
                yield text
    if not found:
        raise RelgridError(f"{path} has no facts. Write one on each line, or leave out --facts.")
