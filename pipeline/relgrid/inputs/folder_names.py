"""What the name of a file or folder says: its split, or its language."""

import re
from pathlib import Path

from relgrid.inputs.formats.records import name_parts
from relgrid.text.languages import known_language

_SPLIT = re.compile(
    r"(?<![^\W_])(train|dev|test|validation|valid|val)"
    r"((?:[-_. ](?:matched|mismatched|hard|alpha_?\d+|r\d))*)(?![^\W_])"
)
_LONG_NAMES = {"training": "train", "testing": "test", "development": "dev"}
_NO_LANGUAGES = {"bak", "div", "ori", "run"}


def file_split(path: Path) -> str | None:
    """Return the split in a file's name: `multinli_1.0_dev_matched.txt` -> `dev_matched`."""
    found = _SPLIT.findall(name_parts(path)[0].lower())
    return re.sub(r"[-. ]", "_", "".join(found[-1])) if found else None


def folder_split(folder: Path) -> str | None:
    """Return the split that is a folder's whole name, as in `train/` and `split=dev/`."""
    name = folder.absolute().name.lower().removeprefix("split=")
    name = _LONG_NAMES.get(name, name)
    return re.sub(r"[-. ]", "_", name) if _SPLIT.fullmatch(name) or name == "eval" else None


def folder_language(folder: Path) -> str | None:
    """Return the language of a folder that is named by a code, as EI-InfoTabS's are.

    Nearly any three letters are the code of some small language: dev, raw, new, all.
    """
    if not re.fullmatch(r"[a-z]{2,3}", folder.name) or folder.name in _NO_LANGUAGES:
        return None
    code = known_language(folder.name)
    return code if code and (len(code) == 2 or code == "fil") else None


def path_language(file: Path) -> str | None:
    """Return the language that a data file's folder names, above any folder of its split."""
    folder = file.absolute().parent
    return folder_language(folder.parent if folder_split(folder) else folder)
