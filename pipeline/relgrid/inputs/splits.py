"""Which files make up which split."""

import logging
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from relgrid.errors import RelgridError
from relgrid.inputs.folder_names import file_split, folder_language, folder_split
from relgrid.inputs.formats.layout import Layout, MissingColumn
from relgrid.inputs.formats.records import READERS, data_files, name_parts, read_records
from relgrid.runtime.files import require_file
from relgrid.settings.paths import split_input

SplitFile = tuple[str | None, Path]
"""A file, with its split if a name says so."""
log = logging.getLogger("relgrid")


def find_splits(
    inputs: Sequence[str], layout: Layout, languages: Sequence[str] = ()
) -> dict[str, list[Path]]:
    if not inputs:
        raise RelgridError("There is no input. Name a data file, a folder or a .toml file.")
    files: list[SplitFile] = []
    for name, path in map(split_input, inputs):
        if path.is_dir():
            files += [(name or split, file) for split, file in _files_in(path, layout, languages)]
        else:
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
    for place in sorted(filter(_has_splits, places)):
        log.warning("Passing over the files in %s: %s.", place, reason)


def _has_splits(place: Path) -> bool:
    return any(map(file_split, data_files(place.glob("*")))) or bool(_split_folders(place))


def _split_folders(place: Path) -> list[Path]:
    return [
        sub for sub in sorted(place.glob("*")) if folder_split(sub) and data_files(sub.glob("*"))
    ]


def _places(folder: Path) -> list[Path]:
    return [folder / "maindata", folder / "data" / "maindata", folder, folder / "data"]


def _files_of_pairs(folder: Path, layout: Layout) -> list[SplitFile]:
    for place in _places(folder):
        own = folder_split(place)
        files = [(file_split(path) or own, path) for path in _data_in(place, layout)]
        beside = {split for split, _ in files}
        read = [sub for sub in _split_folders(place) if folder_split(sub) not in beside]
        files += [(_split_under(sub, path), path) for sub in read for path in _data_in(sub, layout)]
        if files:
            unread = {*_places(folder), *place.glob("[!.]*")} - {place, *read}
            _mention(unread, f"only {place} is read")
            return files
    raise RelgridError(
        f"{folder} has no data file with a premise and a hypothesis column. "
        "Name the files themselves to see what they lack."
    )


def _split_under(folder: Path, file: Path) -> str | None:
    """Return the folder's split, or the file's where that is a part of it, as test_hard is."""
    outer, inner = folder_split(folder), file_split(file)
    return inner if inner and inner.startswith(f"{outer}_") else outer


def _data_in(place: Path, layout: Layout) -> list[Path]:
    by_stem: dict[str, list[Path]] = {}
    for path in data_files(place.glob("*")):
        if file_split(path) or _has_pairs(path, layout):
            by_stem.setdefault(name_parts(path)[0], []).append(path)
    return list(map(_one_format, by_stem.values()))


def _has_pairs(path: Path, layout: Layout) -> bool:
    try:
        next(read_records(path, layout), None)
    except MissingColumn:
        log.warning("Passing over %s: it has no premise and hypothesis columns.", path)
        return False
    return True


def _one_format(copies: list[Path]) -> Path:
    """Return the copy in the preferred format.

    SNLI and others ship each split twice, as .jsonl and as .txt.
    """
    best, *others = sorted(copies, key=lambda path: list(READERS).index(name_parts(path)[1]))
    for other in others:
        log.warning("Passing over %s: taking it for a copy of %s.", other, best.name)
    return best
