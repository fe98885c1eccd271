"""Writing files whole, and removing only those that relgrid wrote."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from relgrid.errors import RelgridError


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.relgrid-draft")


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield where to write a file or folder, which then appears at `path` whole.

    A folder that is there already gains the new files one by one, and keeps its others.
    """
    draft = draft_of(path)
    _remove(draft)
    draft.touch()
    usual_mode = draft.stat().st_mode  # As the umask has it. safetensors writes private files.
    draft.unlink()
    try:
        yield draft
        for file in [draft] if draft.is_file() else files_under(draft):
            file.chmod(usual_mode)
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        if draft.is_dir() and path.is_dir():
            for file in files_under(draft):
                (target := path / file.relative_to(draft)).parent.mkdir(parents=True, exist_ok=True)
                file.replace(target)
        else:
            draft.replace(path)
    finally:
        _remove(draft)


def files_under(folder: Path) -> list[Path]:
    """Return the files and symbolic links below a folder. No link within it is followed."""
    return sorted(path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())


def copy_files(source: Path, target: Path) -> None:
    """Copy a folder's files without their permissions, which may be those of a shared cache."""
    for file in files_under(source):
        (copy := target / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def remove_matching(folder: Path, pattern: re.Pattern[str]) -> None:
    """Remove the files whose path below `folder` matches, and the folders that this empties."""
    for file in files_under(folder):
        if pattern.fullmatch((name := file.relative_to(folder)).as_posix()):
            file.unlink()
            with suppress(OSError):
                for parent in name.parents:
                    (folder / parent).rmdir()


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def require_file(path: Path) -> Path:
    if not path.is_file():
        raise RelgridError(f"There is no file {path}. Check the path.")
    return path
