"""Known facts from files: LAMA's, a table of triples, or word pairs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from relgrid.errors import RelgridError, row_error
from relgrid.inputs.formats.layout import Layout, MissingColumn, Record, cell_text
from relgrid.inputs.formats.records import data_files, name_parts, read_records
from relgrid.research.probing.knowledge import Pair, RelationProbes, probes_of
from relgrid.research.probing.prompts import MASK, OWN_SENTENCE
from relgrid.research.probing.word_pairs import read_word_pairs
from relgrid.sources.table_edges import LAYOUT, read_name, triple_records
from relgrid.text.languages import split_term
from relgrid.verbalize.relations import relation_key

_PROBE_LAYOUT = replace(LAYOUT, required=("head", "tail"))
_PREFIX = re.compile(r"^/r/|^/people/\w+/")
_CATALOGUE = "relations.jsonl"
_OF_CATALOGUE = Layout(
    {name: (name,) for name in ("relation", "template", "label")},
    required=("relation",),
    remedy="Take the file from LAMA's release.",
)
_GOOGLE_RE = {
    "place_of_birth": "[X] was born in [Y] .",
    "place_of_death": "[X] died in [Y] .",
    "date_of_birth": "[X] (born [Y]).",
}


@dataclass
class _Found:
    name: str
    path: Path
    pairs: list[Pair] = field(default_factory=list)
    also_true: list[Pair] = field(default_factory=list)
    evidence: dict[Pair, list[str]] = field(default_factory=lambda: defaultdict(list))
    sentences: list[Pair] = field(default_factory=list)
    """LAMA's ConceptNet and SQuAD parts have a masked sentence for each fact, and no template."""


def read_files(source: Path) -> list[RelationProbes]:
    found: dict[str, _Found] = {}

    def of(name: str, path: Path) -> _Found:
        key = relation_key(name)
        return found.get(key) or found.setdefault(key, _Found(name, path))

    paths = data_files(source.rglob("*")) if source.is_dir() else [source]
    for path in (path for path in paths if path.name not in (_CATALOGUE, "metadata.json")):
        try:
            for name, pair, record in _probes(path):
                _add(of(name, path), pair, record.others)
        except MissingColumn:
            is_text = name_parts(path)[1] in (".txt", ".csv", ".tsv")
            if not (is_text and (word_pairs := read_word_pairs(path))):
                raise
            for name, head, tails in word_pairs:
                pairs = [(readable_term(head), readable_term(tail)) for tail in tails]
                of(name, path).pairs.append(pairs[0])
                of(name, path).also_true.extend(pairs)
    if not found:
        raise RelgridError(f"{source} has no facts. Pass a file of triples, or a folder of them.")
    return list(map(_known, found.values()))


def readable_term(term: str) -> str:
    """Return a term's words with their capitals, which a cased model needs."""
    words = split_term(term)[1]
    return " ".join((term if words is term else words.partition("/")[0]).replace("_", " ").split())


def _probes(path: Path) -> Iterator[tuple[str, Pair, Record]]:
    for record in triple_records(path, _PROBE_LAYOUT):
        try:
            head, tail = (readable_term(read_name(record.roles, role)) for role in ("head", "tail"))
            name = read_name(record.roles, "relation") if "relation" in record.roles else None
        except ValueError as error:
            raise row_error(path, record.row, error) from None
        name = _PREFIX.sub("", name or name_parts(path)[0].removesuffix("_test"))
        yield name, (head, tail), record


def _add(found: _Found, pair: Pair, others: dict[str, Any]) -> None:
    found.pairs.append(pair)
    own, evidences = (
        value if isinstance(value := others.get(name), list) else []
        for name in ("masked_sentences", "evidences")
    )
    found.sentences += [(str(text), pair[1]) for text in own[:1] if str(text).count(MASK) == 1]
    stated = [(pair[0], text) for text in own] + [
        (evidence.get("sub_surface") or pair[0], evidence.get("masked_sentence"))
        for evidence in evidences
        if isinstance(evidence, dict)
    ]
    found.evidence[pair] += [
        text.replace(MASK, "[Y]").replace(head, "[X]", 1)
        for head, text in stated
        if isinstance(text, str) and head in text
    ]


def _known(found: _Found) -> RelationProbes:
    listed = _catalogue(found.path).get(found.name, {})
    prompt = cell_text(listed.get("template")) or _GOOGLE_RE.get(found.name)
    if not prompt and len(found.sentences) == len(found.pairs):
        return replace(probes_of(found.name, found.sentences), prompt=OWN_SENTENCE)
    known = probes_of(found.name, found.pairs, found.also_true)
    is_code = re.fullmatch(r"P\d+", found.name)
    label = cell_text(listed.get("label")) if is_code else None
    return replace(known, prompt=prompt, label=label, evidence=dict(found.evidence))


def _catalogue(path: Path) -> dict[str, dict[str, Any]]:
    """Return LAMA's templates by relation. It keeps them one folder above the probes."""
    places = (folder / _CATALOGUE for folder in path.absolute().parents[:2])
    if name_parts(path)[1] != ".jsonl" or not (place := next(filter(Path.is_file, places), None)):
        return {}
    return {str(row.roles["relation"]): row.roles for row in read_records(place, _OF_CATALOGUE)}
