"""Which files make up which split."""

import logging
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from relgrid.config import split_input
from relgrid.datasets.languages import folder_language
from relgrid.errors import RelgridError
from relgrid.records import READERS, data_files, name_parts, read_records, require_file
from relgrid.records.layout import Layout, MissingColumn

_SPLIT = re.compile(
    r"(?<![^\W_])(train|dev|test|validation|valid|val)"
    r"((?:[-_. ](?:matched|mismatched|hard|alpha_?\d+|r\d))*)(?![^\W_])"
)

log = logging.getLogger("relgrid")


def split_name(path: Path) -> str:
    """`multinli_1.0_dev_matched.txt` -> `dev_matched`. A name with no split in it is the split."""
    stem = name_parts(path)[0]
    found = _SPLIT.findall(stem.lower())
    return re.sub(r"[-. ]", "_", "".join(found[-1])) if found else stem


def find_splits(
    inputs: Sequence[str], layout: Layout, languages: Sequence[str] = ()
) -> dict[str, list[Path]]:
    if not inputs:
        raise RelgridError("There is no input. Name a data file, a folder or a .toml file.")
    splits: dict[str, list[Path]] = {}
    for item in inputs:
        name, path = split_input(item)
        for file in _files_in(path, layout, languages) if path.is_dir() else [require_file(path)]:
            # These would change the meaning of the folder name `split=NAME`.
            safe = re.sub(r'[\x00-\x1f/\\=%*?:"<>|\[\]]', "_", name or split_name(file))
            splits.setdefault(safe, []).append(file)
    return splits


def language_folders(folder: Path) -> dict[str, Path]:
    """By language, if the folder has its splits in such subfolders and nowhere else."""
    if not folder.is_dir() or any(map(_has_splits, _places(folder))):
        return {}
    inside = (place for place in sorted(folder.iterdir()) if _has_splits(place))
    return {code: place for place in inside if (code := folder_language(place))}


def _files_in(folder: Path, layout: Layout, languages: Sequence[str]) -> list[Path]:
    if not (by_language := language_folders(folder)):
        return _files_of_pairs(folder, layout)
    if not (places := [by_language[code] for code in languages if code in by_language]):
        raise RelgridError(
            f"{folder} has the languages {','.join(by_language)}. Name one or more of them with "
            "--hypothesis-language."
        )
    _mention(set(folder.iterdir()) - set(by_language.values()), "its name is no language's code")
    return [file for place in places for file in _files_of_pairs(place, layout)]


def _mention(places: Iterable[Path], reason: str) -> None:
    for place in sorted(filter(_has_splits, places)):
        log.warning("Passing over the files in %s: %s.", place, reason)


def _has_splits(place: Path) -> bool:
    return any(_SPLIT.search(path.name.lower()) for path in data_files(place.glob("*")))


def _places(folder: Path) -> list[Path]:
    return [folder / "maindata", folder / "data" / "maindata", folder, folder / "data"]


def _files_of_pairs(folder: Path, layout: Layout) -> list[Path]:
    for place in _places(folder):
        files = data_files(place.glob("*"))
        by_stem: dict[str, list[Path]] = {}
        for path in files:
            if _SPLIT.search(path.name.lower()) or _has_pairs(path, layout):
                by_stem.setdefault(name_parts(path)[0], []).append(path)
        if by_stem:
            _mention(set(_places(folder)) - {place}, f"only {place} is read")
            return [_one_format(copies) for copies in by_stem.values()]
    raise RelgridError(
        f"{folder} has no data file with a premise and a hypothesis column. "
        "Name the files themselves to see what they lack."
    )


def _has_pairs(path: Path, layout: Layout) -> bool:
    try:
        next(read_records(path, layout), None)
    except MissingColumn:
        log.warning("Passing over %s: it has no premise and hypothesis columns.", path)
        return False
    return True


def _one_format(copies: list[Path]) -> Path:
    """SNLI and others ship each split twice, as .jsonl and as .txt."""
    best, *others = sorted(copies, key=lambda path: list(READERS).index(name_parts(path)[1]))
    for other in others:
        log.warning("Passing over %s: taking it for a copy of %s.", other, best.name)
    return best
