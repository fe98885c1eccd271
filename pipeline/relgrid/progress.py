"""Progress bars on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import DownloadColumn, Progress, TransferSpeedColumn

console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)


@contextmanager
def progress_bar(
    title: str, total: int | None, in_bytes: bool = False
) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes how much is done so far. Only a terminal shows the bar."""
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
