"""Open Multilingual Wordnet's .tab files: other languages' words for WordNet 3.0's synsets."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.bundle.manifest import require_unchanged
from relgrid.cache import Cache, digest, read_notes
from relgrid.errors import RelgridError
from relgrid.languages import language_code, prefix
from relgrid.records import readable
from relgrid.records.layout import open_text, row_error
from relgrid.sources.download import file_name, obtain
from relgrid.sources.source import Source
from relgrid.words import fold

VERSION = 1
WORDS_FILE = "words.parquet"
WORDS = pa.schema({"term": pa.string(), "pos": pa.string(), "offset": pa.int32()})
_SYNSET = re.compile(r"(\d{1,8})-([nvars])", re.I)
_SHAPE = "A row is a synset, a kind and a word, between tabs: 02084071-n, deu:lemma, Hund."


def pull_omw(
    location: str, languages: Collection[str], cache: Cache, refresh: bool
) -> list[Source]:
    """One source for each file that has one of the languages. A folder stands for its files."""
    folder = Path(location).expanduser()
    if not folder.is_dir():
        return _pull(location, languages, cache, refresh, required=True)
    files = map(str, sorted(folder.rglob("*.tab")))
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
    with obtain(location, cache, refresh, "pass a copy with --omw FILE") as (path, sha256):

        def convert(folder: Path) -> dict[str, Any]:
            header: list[str] = []
            rows = [row for language, *row in _rows(path, header) if language in languages]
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


def _rows(path: Path, header: list[str]) -> Iterator[tuple[str, str, str, int]]:
    """(language, term, pos, offset). `header` gets the makers, language, address and licence."""
    with readable(path), open_text(path) as file:
        for row, line in enumerate(file, 1):
            fields = [field.strip() for field in line.split("\t")]
            if fields[0].startswith("#") and len(fields) > 1 and not header:
                header += [fields[0].lstrip("# "), *fields[1:]]
            if fields[0].startswith("#") or not any(fields):
                continue
            if len(fields) < 3 or not (synset := _SYNSET.fullmatch(fields[0])):
                raise row_error(path, row, f"it is not a row of a wordnet's .tab file. {_SHAPE}")
            named, _, kind = fields[1].lower().rpartition(":")
            if kind == "lemma" and (word := fold(fields[2])):
                try:
                    language = language_code(named or "".join(header[1:2]))
                except RelgridError:
                    raise row_error(path, row, f"it names no known language. {_SHAPE}") from None
                pos = synset[2].lower().replace("s", "a")
                yield language, prefix(language) + word, pos, int(synset[1])
