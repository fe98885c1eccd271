"""A prompt has [X] for the head and [Y] for the tail. A template has {head} and {tail}."""

import re
from collections.abc import Iterator
from pathlib import Path

from relgrid.errors import RelgridError, row_error
from relgrid.inputs.formats.layout import Layout, cell_text
from relgrid.inputs.formats.records import data_files, name_parts, read_records, readable
from relgrid.inputs.formats.text import read_lines
from relgrid.runtime.files import require_file
from relgrid.text.templates import wording
from relgrid.verbalize.relations import relation_key

MASK = "[MASK]"
OWN_SENTENCE = "each fact's own sentence"
_SLOT = re.compile(r"(?P<head>\[X\]|{head})|\[Y\]|{tail}|\[MASK\]", re.IGNORECASE)
_LAYOUT = Layout(
    {"template": ("template", "prompt", "forward"), "relation": ("relation", "name")},
    required=("template",),
    remedy="Name the prompts' column template, or save them one a line in a .txt file.",
)


def as_prompt(text: str) -> str:
    """Return the text as a prompt that ends in a mark.

    It ends in a mark: else a model fills a last blank with a full stop.
    """
    prompt = _SLOT.sub(lambda slot: "[X]" if slot["head"] else "[Y]", " ".join(text.split()))
    if prompt.count("[X]") != 1 or prompt.count("[Y]") != 1:
        raise RelgridError(
            f"the prompt {text!r} needs [X] for the subject and [Y] for the object, once each."
        )
    return prompt if re.search(r"[.!?][\"')”]*$", prompt) else f"{prompt} ."


def as_template(prompt: str) -> str:
    return prompt.replace("[X]", "{head}").replace("[Y]", "{tail}")


def fill(prompt: str, head: str, tail: str) -> str:
    return wording(as_template(prompt))(head, tail)


def starts_with_head(prompt: str) -> bool:
    return prompt.index("[X]") < prompt.index("[Y]")


def read_prompts(location: str, relation: str) -> list[str]:
    """Return the relation's prompts from a file or a folder.

    A file holds any relation's prompts, unless a column or a name such as P19 says whose.
    """
    place, key = Path(location).expanduser(), relation_key(relation)
    if place.is_dir():
        paths = [p for p in data_files(place.rglob("*")) if relation_key(name_parts(p)[0]) == key]
    else:
        stem = name_parts(require_file(place))[0]
        is_anothers = stem != relation and all(re.fullmatch(r"P\d+", n) for n in (stem, relation))
        paths = [] if is_anothers else [place]
    prompts = []
    for path in paths:
        for row, text, whose in _rows(path):
            try:
                prompts += [as_prompt(text)] if relation_key(whose or relation) == key else []
            except RelgridError as error:
                raise row_error(path, row, error) from None
    return prompts


def _rows(path: Path) -> Iterator[tuple[int, str, str | None]]:
    if name_parts(path)[1] == ".txt":
        with readable(path):
            yield from (
                (row, line.strip(), None)
                for row, line in enumerate(read_lines(path), 1)
                if line.strip()
            )
    else:
        for row, cells, *_ in read_records(path, _LAYOUT):
            yield row, cell_text(cells["template"]) or "", cell_text(cells.get("relation"))
