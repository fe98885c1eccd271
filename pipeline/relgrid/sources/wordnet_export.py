"""Read WordNet's database files once, through nltk, into five Parquet tables.

synsets     pos, offset, satellite        a synset's number is its row
senses      lemma, synset, rank, count    rank among the lemma's senses; SemCor count
pointers    kind, source, target          synset numbers; sense numbers for LEXICAL kinds
exceptions  pos, form, lemma              irregular inflections
glosses     definition                    one for each synset; not among the built-in tables
"""

import shutil
import tempfile
import warnings
import zipfile
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from relgrid.errors import RelgridError
from relgrid.inputs.formats.archives import require_small

SEMANTIC = (
    "hypernyms", "instance_hypernyms", "part_holonyms", "member_holonyms", "substance_holonyms",
    "similar_tos", "also_sees", "verb_groups", "attributes", "entailments", "causes",
    "topic_domains",
)  # fmt: skip
LEXICAL = ("antonyms", "derivationally_related_forms", "pertainyms")

_PARTS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_REQUIRED = {
    name for part in _PARTS.values() for name in (f"data.{part}", f"index.{part}", f"{part}.exc")
}
_FILES = _REQUIRED | {"lexnames", "cntlist.rev", "index.sense", "LICENSE"}


def export(source: Path, out: Path) -> dict[str, str]:
    """Write the tables of a WordNet zip or folder, and return its version."""
    import nltk
    from nltk.corpus.reader.wordnet import WordNetCorpusReader, WordNetError

    class Reader(WordNetCorpusReader):
        def map_wn(self, version: str = "wordnet") -> None:
            """Do nothing: nltk's own is for other languages, and seeks a second WordNet."""

    # nltk reads only private, unlinked files on its data path.
    with tempfile.TemporaryDirectory(dir=out) as private:
        root = Path(private).resolve()
        _unpack(source, root)
        nltk.data.path.append(str(root))
        try:
            with warnings.catch_warnings(action="ignore"):
                reader = Reader(str(root), None)
                tables = _read(reader, root)
                version = reader.get_version()
        except (
            WordNetError,
            ValueError,
            LookupError,
            AssertionError,
            StopIteration,
            AttributeError,
        ) as error:
            raise RelgridError(
                f"{source} is a damaged WordNet ({error!r}). Fetch it again."
            ) from None
        finally:
            nltk.data.path.remove(str(root))
        if (root / "LICENSE").exists():
            shutil.copyfile(root / "LICENSE", out / "LICENSE")
    for name, table in tables.items():
        numbers = [field.name for field in table.schema if pa.types.is_integer(field.type)]
        pq.write_table(
            table,
            out / f"{name}.parquet",
            compression="zstd",
            compression_level=15,
            use_dictionary=False,
            column_encoding=dict.fromkeys(numbers, "DELTA_BINARY_PACKED"),
        )
    return {"version": version}


def _unpack(source: Path, root: Path) -> None:
    if source.is_dir():
        for path in sorted(source.rglob("*"), reverse=True):
            if path.name in _FILES:
                shutil.copyfile(path, root / path.name)
    else:
        try:
            require_small(source, "Pass a zip of WordNet alone.")
            with zipfile.ZipFile(source) as archive:
                for member in archive.namelist():
                    if (name := PurePosixPath(member).name) in _FILES:
                        (root / name).write_bytes(archive.read(member))
        except zipfile.BadZipFile as error:
            raise RelgridError(f"{source} is not a whole zip ({error}). Fetch it again.") from None
    if missing := sorted(_REQUIRED - {path.name for path in root.iterdir()}):
        raise RelgridError(
            f"{source} is not a WordNet database: it lacks {missing[0]}. "
            "Pass the zip or folder that holds data.noun and its companions."
        )
    # Some copies, such as Debian's, lack these. The tables need no lexicographer file names.
    if not (root / "lexnames").exists():
        (root / "lexnames").write_text("".join(f"{n:02}\tfile{n}\t0\n" for n in range(100)))
    (root / "cntlist.rev").touch()
    for path in root.iterdir():
        path.chmod(0o600)


def _read(reader: Any, root: Path) -> dict[str, pa.Table]:
    synsets = list(reader.all_synsets())
    synset_number = {synset: number for number, synset in enumerate(synsets)}
    lemmas = [lemma for synset in synsets for lemma in synset.lemmas()]
    sense_number = {(lemma.synset(), lemma.name()): n for n, lemma in enumerate(lemmas)}
    counts = {
        fields[0]: int(fields[2])
        for fields in map(str.split, (root / "cntlist.rev").read_text("utf-8").splitlines())
    }

    def rank(lemma: Any) -> int:
        synset = lemma.synset()
        offsets = reader._lemma_pos_offset_map[lemma.name().lower()][_pos(synset)]
        return offsets.index(synset.offset()) + 1

    pointers = [
        (kind, number, target)
        for kind in SEMANTIC
        for number, synset in enumerate(synsets)
        for target in sorted(synset_number[other] for other in getattr(synset, kind)())
    ] + [
        (kind, number, sense_number[other.synset(), other.name()])
        for kind in LEXICAL
        for number, lemma in enumerate(lemmas)
        for other in getattr(lemma, kind)()
    ]
    senses = [
        (lemma.name(), synset_number[lemma.synset()], rank(lemma), counts.get(lemma.key(), 0))
        for lemma in lemmas
    ]
    exceptions = [
        (pos, form, lemma)
        for pos, part in _PARTS.items()
        for form, *bases in map(str.split, (root / f"{part}.exc").read_text("utf-8").splitlines())
        for lemma in bases
    ]
    text, number = pa.string(), pa.int32()
    return {
        "synsets": _table(
            [(_pos(s), s.offset(), s.pos() == "s") for s in synsets],
            pos=text,
            offset=number,
            satellite=pa.bool_(),
        ),
        "senses": _table(senses, lemma=text, synset=number, rank=number, count=number),
        "pointers": _table(pointers, kind=text, source=number, target=number),
        "exceptions": _table(exceptions, pos=text, form=text, lemma=text),
        "glosses": _table([(synset.definition(),) for synset in synsets], definition=text),
    }


def _pos(synset: Any) -> str:
    return "a" if synset.pos() == "s" else synset.pos()


def _table(rows: list[Any], **types: pa.DataType) -> pa.Table:
    return pa.table([[row[n] for row in rows] for n in range(len(types))], schema=pa.schema(types))
