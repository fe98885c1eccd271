"""Which files make up which split."""

import logging
import re
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

from relgrid.errors import RelgridError
from relgrid.inputs.folder_names import file_split, folder_language, folder_split
from relgrid.inputs.formats.layout import Layout, MissingColumn, Record
from relgrid.inputs.formats.records import READERS, data_files, name_parts, read_records
from relgrid.inputs.label_files import without_label_files
from relgrid.runtime.files import require_file
from relgrid.settings.paths import split_input

SplitFile = tuple[str | None, Path]
"""A file, with its split if a name says so."""
_EDITIONS = ("", "xl", "l", "m", "s", "xs", "debiased", "full")
"""Endings of the names of files that repeat one another's rows, as WinoGrande's and SWAG's do."""
_EDITION = re.compile(rf"(.*?)(?:[-_]({'|'.join(_EDITIONS[1:])}))?")
log = logging.getLogger("relgrid")


def find_splits(
    inputs: Sequence[str], layout: Layout, languages: Sequence[str] = ()
) -> dict[str, list[Path]]:
    if not inputs:
        raise RelgridError("There is no input. Name a data file, a folder or a .toml file.")
    files: list[SplitFile] = []
    named = list(map(split_input, inputs))
    data = set(without_label_files(path for _, path in named if path.is_file()))
    for name, path in named:
        if path.is_dir():
            files += [(name or split, file) for split, file in _files_in(path, layout, languages)]
        elif path in data or not path.is_file():
            files.append((name or file_split(path), require_file(path)))
    # train/data.csv and test/data.csv are two splits, and not one named "data".
    are_apart = len({folder_split(file.parent) for split, file in files if not split}) > 1
    splits: dict[str, list[Path]] = {}
    for split, file in files:
        name = split or (are_apart and folder_split(file.parent)) or name_parts(file)[0]
        # These would change the meaning of the folder name `split=NAME`.
        splits.setdefault(re.sub(r'[\x00-\x1f/\\=%*?:"<>|\[\]]', "_", name), []).append(file)
    return splits


def language_folders(folder: Path) -> dict[str, Path]:
    """Return the subfolders by language, if the folder has its splits in them and nowhere else."""
    if not folder.is_dir() or any(map(_has_splits, _places(folder))):
        return {}
    inside = (place for place in sorted(folder.iterdir()) if _has_splits(place))
    return {code: place for place in inside if (code := folder_language(place))}


def _files_in(folder: Path, layout: Layout, languages: Sequence[str]) -> list[SplitFile]:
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
    """Warn of each folder whose files would have been a split's."""
    for place in sorted(places):
        has_own = any(map(file_split, data_files(place.glob("*"))))
        for folder in [place] if has_own else _split_folders(place):
            log.warning("Passing over the files in %s: %s.", folder, reason)


def _has_splits(place: Path) -> bool:
    return any(map(file_split, data_files(place.glob("*")))) or bool(_split_folders(place))


def _split_folders(place: Path) -> list[Path]:
    return [
        sub for sub in sorted(place.glob("*")) if folder_split(sub) and data_files(sub.glob("*"))
    ]


def _places(folder: Path) -> list[Path]:
    return [folder / "maindata", folder / "data" / "maindata", folder, folder / "data"]


def _files_of_pairs(folder: Path, layout: Layout) -> list[SplitFile]:
    """Return the data files. Any notes might pass for single texts, so those come last."""
    for is_strict, place in product((True, False), _places(folder)):
        own, passed = folder_split(place), list[str]()
        files = [
            (file_split(path) or own, path)
            for path in _data_in(place, layout, is_strict and not own, passed)
        ]
        beside = {split for split, _ in files}
        read = [sub for sub in _split_folders(place) if folder_split(sub) not in beside]
        for sub in read:
            files += [(_split_under(sub, f), f) for f in _data_in(sub, layout, False, passed)]
        if files:
            for reason in passed:
                log.warning("Passing over %s.", reason)
            unread = {*_places(folder), *place.glob("[!.]*")} - {place, *read}
            _mention(unread, f"only {place} is read")
            return files
    raise RelgridError(
        f"{folder} has no data file with a premise and a hypothesis column, choices or a text. "
        "Name the files themselves to see what they lack."
    )


def _split_under(folder: Path, file: Path) -> str | None:
    """Return the folder's split, or the file's where that is a part of it, as test_hard is."""
    outer, inner = folder_split(folder), file_split(file)
    return inner if inner and inner.startswith(f"{outer}_") else outer


def _data_in(place: Path, layout: Layout, is_strict: bool, passed: list[str]) -> list[Path]:
    """Return the folder's own data files, and note in `passed` why any other is not read."""
    paths = without_label_files(data_files(place.glob("*")))
    firsts = {path: _first_record(path, layout) for path in paths if not file_split(path)}
    kept = [path for path in paths if path not in firsts or _is_plain(firsts[path], layout)]
    if not (kept or is_strict):
        kept = [path for path, first in firsts.items() if first]
    passed += [f"{p}: it has no premise and hypothesis columns" for p in paths if p not in kept]
    copies: dict[str, list[Path]] = {}
    for path in kept:
        copies.setdefault(_edition(path)[0], []).append(path)
    for best, *others in (sorted(found, key=_preference) for found in copies.values()):
        passed += [f"{other}: taking it for a copy of {best.name}" for other in others]
    return [min(found, key=_preference) for found in copies.values()]


def _first_record(path: Path, layout: Layout) -> Record | None:
    """Return the first record, which is blank for an empty file and None for other data."""
    try:
        return next(read_records(path, layout), Record(0, {}, {}))
    except MissingColumn:
        return None


def _is_plain(first: Record | None, layout: Layout) -> bool:
    """Return whether the file is data for sure: it has named columns for more than one text."""
    if not first or ("text" in first.roles and "text" not in layout.required):
        return False
    return not first.is_guessed


def _edition(path: Path) -> tuple[str, str]:
    """Return the stem and the edition of a split's file: train_xl.jsonl -> ("train", "xl")."""
    stem = name_parts(path)[0]
    found = _EDITION.fullmatch(stem) if file_split(path) else None
    return (found[1], found[2] or "") if found else (stem, "")


def _preference(path: Path) -> tuple[int, int]:
    """Return a copy's rank. SNLI and others ship each split twice, as .jsonl and as .txt."""
    return _EDITIONS.index(_edition(path)[1]), list(READERS).index(name_parts(path)[1])
