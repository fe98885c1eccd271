"""The three sets of word pairs that have no header: Google's analogies, BATS and DiffVec."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from relgrid.errors import row_error
from relgrid.inputs.formats.records import name_parts, readable
from relgrid.inputs.formats.text import read_lines
from relgrid.verbalize.relations import relation_key, relation_table

TITLE_LINES = 5
_TWO_WORDS = re.compile(r"[^\s,;|]+\s+\S+|[^\t]+\t[^\t]+")


class WordPair(NamedTuple):
    relation: str
    head: str
    tails: list[str]
    """The first is the one to ask for."""


def read_word_pairs(path: Path) -> list[WordPair] | None:
    """Return the file's word pairs, or None if it has none of these layouts."""
    with readable(path):
        lines = [
            (row, line.strip())
            for row, line in enumerate(read_lines(path), 1)
            if line.strip(" \t\r\n,;")
        ]
    if headings := [at for at, (_, line) in enumerate(lines[:TITLE_LINES]) if line[0] == ":"]:
        return list(_google(path, lines[headings[0] :]))
    tabbed = [at for at, (_, line) in enumerate(lines[:TITLE_LINES]) if "\t" in line]
    lines = lines[tabbed[0] :] if len(tabbed) > 1 else lines
    if name_parts(path)[1] != ".csv" and lines and _TWO_WORDS.fullmatch(lines[0][1]):
        return list(_bats(path, lines))
    return _diffvec(path, lines)


def _cells(line: str, separator: str) -> list[str]:
    return [
        cell.strip() for cell in next(csv.reader([line.rstrip(separator)], delimiter=separator))
    ]


def _google(path: Path, lines: list[tuple[int, str]]) -> Iterator[WordPair]:
    relation = ""
    for row, line in lines:
        if line.startswith(":"):
            relation = line[1:].strip()
        elif len(words := line.split()) == 4:
            yield from (WordPair(relation, words[at], [words[at + 1]]) for at in (0, 2))
        else:
            raise row_error(path, row, "an analogy has four words. Mend or delete the line.")


def _bats(path: Path, lines: list[tuple[int, str]]) -> Iterator[WordPair]:
    for row, line in lines:
        head, *rest = _cells(line, "\t") if "\t" in line else line.split(None, 1)
        if not (tails := [tail.strip() for tail in "/".join(rest).split("/") if tail.strip()]):
            raise row_error(path, row, "it has one word. Add the word that answers it.")
        yield WordPair(name_parts(path)[0], head, tails)


def _diffvec(path: Path, lines: list[tuple[int, str]]) -> list[WordPair] | None:
    """Return DiffVec's pairs, or None for another layout.

    Its relation comes first, which shows in how often that column repeats.
    """
    separator = max("\t,;|", key=lambda mark: sum(mark in line for _, line in lines))
    rows = [_cells(line, separator) for _, line in lines]
    variety = [len(set(column)) for column in zip(*rows, strict=False)]
    if len(rows) < 2 or len(rows[0]) != 3 or rows[0][0].casefold() != rows[1][0].casefold():
        return None
    for (row, _), cells in zip(lines, rows, strict=True):
        if len(cells) != 3 or not all(cells):
            raise row_error(path, row, "it is not a relation and two words. Mend or delete it.")
    built_in = {relation_key(relation.name) for relation in relation_table()}
    has_relation_second = 2 * sum(relation_key(cells[1]) in built_in for cells in rows) > len(rows)
    if has_relation_second or 2 * variety[0] > min(variety[1:]):
        return None
    return [WordPair(relation, head, [tail]) for relation, head, tail in rows]
