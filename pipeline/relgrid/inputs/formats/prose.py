"""Running text as a stream of sentences, however its lines are wrapped."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from relgrid.errors import RelgridError
from relgrid.inputs.formats.records import name_parts, readable
from relgrid.inputs.formats.text import open_text
from relgrid.runtime.files import require_file

BLOCK = 1 << 20
MAX_CHARACTERS = 5_000
"""What runs on for longer is no sentence, and is passed over."""

_ABBREVIATIONS = "Mr Mrs Ms Dr St Prof Gen Col Capt Rev Lt Sgt Mt Jr Sr Inc Ltd Co vs cf mr mrs dr"
_NOT_SHORT = "".join(rf"(?<!\b{word}\.)" for word in _ABBREVIATIONS.split())
_END = re.compile(
    r"\n[^\S\n]*+\n\s*+"
    rf"|(?:[!?…]|\.{_NOT_SHORT}(?<!\b[A-HJ-Z]\.)(?<!\.\w\.))[\"'”’)\]_]*+\s++"
)
log = logging.getLogger("relgrid")


class Sentence(NamedTuple):
    text: str
    """With single spaces."""
    opens_paragraph: bool


def read_sentences(path: Path) -> Iterator[Sentence]:
    rest, opens, overlong, passed_over = "", True, False, 0
    with readable(path), open_text(path, newline=None) as file:
        while True:
            block = file.read(BLOCK)
            if "\0" in block:
                raise RelgridError(f"{path} is not UTF-8 text. Save it as plain UTF-8 text.")
            text, start = rest + (block or "\n\n"), 0
            for end in _END.finditer(text):
                if block and end.end() == len(text):
                    break  # The next block may go on with this gap.
                sentence = " ".join(text[start : end.end()].split())
                if is_kept := 0 < len(sentence) <= MAX_CHARACTERS and not overlong:
                    yield Sentence(sentence, opens)
                passed_over += bool(sentence) and not is_kept
                opens = end[0].count("\n") > 1 or not is_kept
                start, overlong = end.end(), False
            if not block:
                break
            rest = text[start:]
            if len(rest) > 4 * MAX_CHARACTERS:
                rest, overlong = rest[-MAX_CHARACTERS:], overlong or not rest.isspace()
    if passed_over:
        log.warning(
            "%s: passed over %d stretch(es) of more than %d characters without a full stop. End "
            "each sentence with one, or with an empty line.",
            path, passed_over, MAX_CHARACTERS,
        )  # fmt: skip


def text_files(locations: Iterable[str]) -> list[Path]:
    """Return the named files. A folder stands for the .txt and .txt.gz files in it."""
    files = []
    for path in (Path(location).expanduser() for location in locations):
        inside = sorted(file for file in path.rglob("[!.]*") if name_parts(file)[1] == ".txt")
        if path.is_dir() and not inside:
            raise RelgridError(f"{path} has no .txt or .txt.gz file. Name the files themselves.")
        files += inside or [require_file(path)]
    return files
