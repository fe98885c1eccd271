"""WordNet as tables: those that ship with the package, or those of the user's copy."""

import json
from pathlib import Path

from relgrid.runtime.cache import Cache, read_notes
from relgrid.runtime.digests import digest, file_digest, folder_digest
from relgrid.runtime.download import local_copy
from relgrid.sources.source import Source
lazy from relgrid.sources.wordnet_export import export

VERSION = 2
BUILT_IN = Path(__file__).with_name("wordnet-3.0")
OFFICIAL = (
    "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/wordnet.zip"
    "#sha256=cbda5ea6eef7f36a97a43d4a75f85e07fccbb4f23657d27b4ccbc93e2646ab59"
)
LICENCE = "WordNet licence (https://wordnet.princeton.edu/license-and-commercial-use)"
CREDIT = "WordNet, copyright Princeton University"
REMEDY = "leave out --wordnet to use the built-in WordNet 3.0"


def pull_wordnet(
    location: str, cache: Cache, refresh: bool = False, remedy: str = REMEDY
) -> Source:
    def tables_of(path: Path, sha256: str) -> Path:
        def convert(folder: Path) -> dict[str, str]:
            return export(path, folder) | {"digest": sha256}

        return cache.entry("wordnet", digest(VERSION, sha256), convert)

    folder = Path(location).expanduser()
    if location.lower() == "builtin":
        tables = BUILT_IN
    elif folder.is_dir():
        tables = tables_of(folder, folder_digest(folder))
    else:
        location = OFFICIAL if location.lower() == "official" else location
        with local_copy(location, cache, refresh, remedy) as (path, sha256):
            tables = tables_of(path, sha256)
    notes = read_notes(tables)
    return Source("wordnet", notes["version"], notes["digest"], LICENCE, CREDIT, tables)


if __name__ == "__main__":
    import sys

    from relgrid.sources.wordnet_export import export

    archive = Path(sys.argv[1])
    about = export(archive, BUILT_IN) | {"digest": file_digest(archive)}
    (BUILT_IN / "glosses.parquet").unlink()
    (BUILT_IN / "notes.json").write_text(json.dumps(about) + "\n")
