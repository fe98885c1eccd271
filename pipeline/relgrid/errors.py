"""The one error that relgrid raises for something its user can put right."""

from pathlib import Path


class RelgridError(Exception):
    """The message names the cause and the remedy; the command line prints nothing else."""


class Unreachable(RelgridError):
    """A network failure that may pass, so the step is worth another try."""


def row_error(path: Path | str, row: int, problem: object) -> RelgridError:
    return RelgridError(f"{path}, row {row}: {problem}")


def system_error(error: OSError) -> RelgridError:
    place = f"{error.filename}: " if error.filename else ""
    return RelgridError(
        f"{place}{error.strerror or error}. Check the path, permissions and free space."
    )
