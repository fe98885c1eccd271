"""A bundle's data set card, which also tells Hugging Face's `datasets` its splits."""

import hashlib
import json
import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from relgrid.bundle.manifest_types import Manifest
from relgrid.bundle.schema import TABLES
from relgrid.bundle.writer import SPLIT_LIST, hub_config, hub_split_names
from relgrid.errors import RelgridError
from relgrid.runtime.files import atomic_write
from relgrid.runtime.remote import Absent, Place

CARD = "README.md"
_SEAL = "relgrid rewrites this file at each build, unless it was edited: "
_SEALS = {CARD: f"\n<!-- {_SEAL}{{}} -->\n", SPLIT_LIST: f"# {_SEAL}{{}}\n"}
_MEANINGS = {
    "examples": "One row for each pair. A link joins a range of the premise's tokens to a range of "
    "the hypothesis's, and names its triple and its sentence by id.",
    "triples": "Each statement of the graph that a link uses, once.",
    "vectors": "Each sentence that a link or a fact uses, once, with its embedding.",
    "facts": "The lines of free text that were retrieved for the pairs.",
}
log = logging.getLogger("relgrid")


def write_card(place: Place, manifest: Manifest) -> None:
    """Write README.md, unless it is the user's. The splits then go to a file of their own."""
    front_matter = "".join(f"{key}: {_yaml(value)}\n" for key, value in _metadata(manifest).items())
    try:
        readme = _put(place, CARD, f"---\n{front_matter}---\n\n{_body(manifest)}")
        # This file overrides a card's front matter, so it must not hide splits that a user lists.
        if readme is not None and not re.search(rb"(?m)^configs:(?! \[\{)", readme):
            _put(place, SPLIT_LIST, f"configs: {_yaml(_configs(manifest))}\n")
        elif _is_sealed(SPLIT_LIST, _content(place / SPLIT_LIST) or b""):
            (place / SPLIT_LIST).unlink()
    except RelgridError as error:
        log.warning("The bundle is whole, but its card was not written. %s", error)


def _put(place: Place, name: str, text: str) -> bytes | None:
    """Write a file with a seal. If the one that is there has no right seal, return it instead."""
    path, content = place / name, _sealed(name, text.encode(errors="backslashreplace"))
    if (there := _content(path)) is not None and not _is_sealed(name, there):
        return there
    if there == content:
        return None
    if isinstance(path, Path):
        with atomic_write(path) as draft:
            draft.write_bytes(content)
    else:
        path.replace_with(content)
    return None


def _content(path: Place) -> bytes | None:
    if isinstance(path, Path) and (path.is_symlink() or path.is_dir()):
        return b""
    try:
        return path.read_bytes()
    except Absent, FileNotFoundError:
        return None


def _sealed(name: str, content: bytes) -> bytes:
    return content + _SEALS[name].format(hashlib.sha256(content).hexdigest()[:16]).encode()


def _is_sealed(name: str, content: bytes) -> bool:
    return content == _sealed(name, content[: -len(_sealed(name, b""))])


def _yaml(value: Any) -> str:
    """Return JSON, which is valid YAML."""
    return json.dumps(value, ensure_ascii=False)


def _metadata(manifest: Manifest) -> dict[str, Any]:
    linker = manifest["linker"]
    languages = {linker.get("premise_language", "en"), *(manifest.get("languages") or ["en"])}
    return {
        "language": sorted(languages),
        "tags": ["relgrid", "knowledge-graph"],
        "configs": _configs(manifest),
    }


def _configs(manifest: Manifest) -> list[dict[str, Any]]:
    """Return the files by name, since an upload leaves an earlier version's other files there."""

    def config(name: str, folders: Mapping[str, str]) -> dict[str, Any]:
        paths = {
            split: [file for file in manifest["files"] if file.startswith(f"{folder}/part-")]
            for split, folder in folders.items()
        }
        digests = (manifest["files"][file]["sha256"] for files in paths.values() for file in files)
        return hub_config(name, paths, digests)

    names = hub_split_names(manifest["splits"])
    examples = {names[split]: f"examples/split={split}" for split in manifest["splits"]}
    others = [table for table in TABLES[1:] if table in manifest["columns"]]
    return [config("default", examples), *(config(table, {"train": table}) for table in others)]


def _body(manifest: Manifest) -> str:
    counts, names = manifest["counts"], hub_split_names(manifest["splits"])
    splits = [
        [
            _code(names[name]),
            *(f"{of[count]:,}" for count in ("pairs", "linked_pairs", "links")),
            _codes(file["name"] for file in manifest["inputs"].get(name, [])),
        ]
        for name, of in manifest["splits"].items()
    ]
    sources = [
        [_code(source[key] or "not stated") for key in ("name", "version", "licence", "credit")]
        for source in manifest["sources"]
    ]
    is_real = manifest.get("label_type") == "real"
    settings = {**manifest["settings"], **manifest["linker"]}
    settings["linker_version"] = settings.pop("version")
    settings |= {"encoder": manifest["encoder"], "facts": manifest.get("facts")}
    blocks = [
        "# Text pairs with links to a knowledge graph",
        f"{counts['pairs']:,} pairs, with {counts['links']:,} links between their words, from "
        f"{counts['triples']:,} triples. Built by relgrid {manifest['relgrid']}.",
        "```python\nimport datasets, relgrid\n\n"
        'pairs = datasets.load_dataset(PLACE)  # this folder, or "USER/NAME" on the Hub\n'
        'triples = datasets.load_dataset(PLACE, "triples", split="train")\n'
        'bundle = relgrid.open(PLACE)  # this folder, or "hf://datasets/USER/NAME"\n```',
        "## Splits",
        _table(["Split", "Pairs", "With a link", "Links", "Read from"], splits),
        f"Labels: {'real numbers' if is_real else _codes(manifest['labels']) or 'none'}.",
        "## Columns",
        *(
            block
            for table in TABLES
            if (columns := manifest["columns"].get(table))
            for block in (f"### {table}", _MEANINGS[table], _pairs(["Column", "Type"], columns))
        ),
        "## Sources and licences",
        _table(["Source", "Version", "Licence", "Credit"], sources),
        "The triples and their sentences come from these sources, and their terms apply. The texts "
        "and labels keep the licence of the data set that they were read from.",
        "## Settings",
        _pairs(["Setting", "Value"], {name: _yaml(value) for name, value in settings.items()}),
    ]
    return "\n\n".join(blocks) + "\n"


def _pairs(head: Sequence[str], values: Mapping[str, str]) -> str:
    return _table(head, [[_code(name), _code(value)] for name, value in values.items()])


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (" | ".join(cell.replace("|", r"\|") for cell in row) for row in rows)
    return "\n".join(
        f"| {line} |" for line in (" | ".join(head), " | ".join("-" * len(head)), *lines)
    )


def _codes(texts: Iterable[str]) -> str:
    return ", ".join(map(_code, texts))


def _code(text: str) -> str:
    """Return a user's text as a code span, in which no Markdown or HTML counts."""
    text = " ".join(text.split())
    if "`" not in text:
        return f"`{text or ' '}`"
    fence = "`" * (max(map(len, re.findall("`+", text))) + 1)
    return f"{fence} {text} {fence}"
