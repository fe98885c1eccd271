"""The one error that relgrid raises for something its user can put right."""


class RelgridError(Exception):
    """The message names the cause and the remedy; the command line prints nothing else."""


class Unreachable(RelgridError):
    """A network failure that may pass, so the step is worth another try."""


def system_error(error: OSError) -> RelgridError:
    place = f"{error.filename}: " if error.filename else ""
    return RelgridError(
        f"{place}{error.strerror or error}. Check the path, permissions and free space."
    )
