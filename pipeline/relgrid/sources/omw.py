"""Open Multilingual Wordnet's .tab files: other languages' words for WordNet 3.0's synsets."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.errors import RelgridError, row_error
from relgrid.inputs.formats.records import readable
from relgrid.inputs.formats.text import read_lines
from relgrid.runtime.cache import Cache, read_notes
from relgrid.runtime.digests import digest, require_unchanged
from relgrid.runtime.download import file_name, local_copy
from relgrid.sources.source import Source
from relgrid.text.folding import fold_in
from relgrid.text.languages import known_language, prefix
from relgrid.text.profiles import profile

VERSION = 2
WORDS_FILE = "words.parquet"
WORDS = pa.schema({"term": pa.string(), "pos": pa.string(), "offset": pa.int32()})
_SYNSET = re.compile(r"(\d{1,8})-([nvars])", re.I)
_FILE_LANGUAGE = re.compile(r"wn-[a-z]+-([a-z]{3})\.tab")
_GAPS = ("GAP!", "PSEUDOGAP!")
"""MultiWordNet's marks for a meaning that the language has no word for."""
_SHAPE = "A row is a synset, a kind and a word, between tabs: 02084071-n, deu:lemma, Hund."


def pull_omw(
    location: str, languages: Collection[str], cache: Cache, refresh: bool
) -> list[Source]:
    """Return one source for each file that has one of the languages.

    A folder stands for its files.
    """
    folder = Path(location).expanduser()
    if not folder.is_dir():
        return _pull(location, languages, cache, refresh, required=True)
    files = (str(file) for file in sorted(folder.rglob("*.tab")) if _may_hold(file, languages))
    found = [source for file in files for source in _pull(file, languages, cache, refresh, False)]
    if not found:
        raise _lacks(location, languages)
    return found


def _lacks(location: str, languages: Collection[str]) -> RelgridError:
    return RelgridError(
        f"{file_name(location)} has no word of the languages to link, which are "
        f"{', '.join(['en', *languages])}. Name yours with --hypothesis-language, or pass another "
        "--omw."
    )


def _pull(
    location: str, languages: Collection[str], cache: Cache, refresh: bool, required: bool
) -> list[Source]:
    with local_copy(location, cache, refresh, "pass a copy with --omw FILE") as (path, sha256):

        def convert(folder: Path) -> dict[str, Any]:
            header: list[str] = []
            rows = list(_rows(path, tuple(languages), header))
            columns = [[row[n] for row in rows] for n in range(3)]
            pq.write_table(pa.table(columns, schema=WORDS), folder / WORDS_FILE)
            require_unchanged(path, sha256)
            return {"words": len(rows), "header": header}

        tables = cache.entry("omw", digest(VERSION, sha256, sorted(languages)), convert)
        notes = read_notes(tables)
        if required and not notes["words"]:
            raise _lacks(location, languages)
    makers, _, address, licence = [*notes["header"], "", "", "", ""][:4]
    credit = ", ".join(filter(None, [makers, address, "in the Open Multilingual Wordnet's format"]))
    source = Source(file_name(location), None, sha256, licence or None, credit, tables)
    return [source] if notes["words"] else []


def _may_hold(file: Path, languages: Collection[str]) -> bool:
    """Return whether a folder's file is a wordnet that may have one of the languages.

    omw-data also has lists of changes, indexes, and over a thousand other languages.
    """
    named = _FILE_LANGUAGE.fullmatch(file.name)
    if file.name.endswith("-changes.tab") or (named and not _asked(named[1], tuple(languages))):
        return False
    with readable(file):
        rows = (line.split("\t") for line in read_lines(file) if line.strip() and line[0] != "#")
        first = next(rows, [""])
    return bool(named or (len(first) > 2 and _SYNSET.fullmatch(first[0].strip())))


@lru_cache
def _asked(named: str, languages: tuple[str, ...]) -> list[str]:
    """Return those of the languages that a wordnet's code stands for."""
    code = known_language(named)
    return [language for language in languages if code in profile(language).codes]


def _rows(
    path: Path, languages: tuple[str, ...], header: list[str]
) -> Iterator[tuple[str, str, int]]:
    """Yield (term, pos, offset). `header` gets the makers, language, address and licence."""
    with readable(path):
        for row, line in enumerate(read_lines(path), 1):
            fields = [field.strip() for field in line.split("\t")]
            if fields[0].startswith("#") and len(fields) > 1 and not header:
                header += [fields[0].lstrip("# "), *fields[1:]]
            if fields[0].startswith("#") or not any(fields):
                continue
            if len(fields) < 3 or not (synset := _SYNSET.fullmatch(fields[0])):
                raise row_error(path, row, f"it is not a row of a wordnet's .tab file. {_SHAPE}")
            named, _, kind = fields[1].lower().rpartition(":")
            if kind != "lemma" or fields[2] in _GAPS:
                continue
            if not (named := named or "".join(header[1:2])):
                raise row_error(path, row, f"it names no language. {_SHAPE}")
            pos = synset[2].lower().replace("s", "a")
            for language in _asked(named, languages):
                if word := fold_in(language, fields[2]):
                    yield prefix(language) + word, pos, int(synset[1])
