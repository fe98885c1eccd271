"""The one error that relgrid raises for something its user can put right."""


class RelgridError(Exception):
    """The message names the cause and the remedy; the command line prints nothing else."""
