"""The `relgrid` command: a user's mistake ends as one message."""

import io
import os
import sys

from relgrid.errors import RelgridError, system_error
from relgrid_flows.commands import app, building, looking, serving, training  # noqa: F401


def main() -> None:
    from relgrid.progress import show_log

    show_log()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except RelgridError as error:
        sys.exit(f"Error: {error}")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        sys.exit(f"Error: {system_error(error)}")
