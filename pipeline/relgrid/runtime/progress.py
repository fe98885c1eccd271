"""Progress bars and notices on standard error."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console

console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(record.getMessage(), emoji=False)


def show_log() -> None:
    """Print relgrid's notices above any bar."""
    log = logging.getLogger("relgrid")
    log.addHandler(_Notices())
    log.setLevel(logging.INFO)
    log.propagate = False


@contextmanager
def progress_bar(
    title: str, total: int | None, in_bytes: bool = False
) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes how much is done so far. Only a terminal shows the bar."""
    from rich.progress import DownloadColumn, Progress, TransferSpeedColumn

    extra = (DownloadColumn(), TransferSpeedColumn()) if in_bytes else ()
    with Progress(
        *Progress.get_default_columns(),
        *extra,
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task(title, total=total)
        yield lambda done: bar.update(task, completed=done)
