"""A progress bar on standard error, for scans long enough to need one."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from driftscan.work.runner import Progress

_LONG_SCAN_BYTES = 2_000_000


@contextmanager
def progress_bar() -> Iterator[Progress]:
    console = Console(stderr=True)
    columns = (
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.DownloadColumn(),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", visible=False)

        def show(stage: str, done: int, total: int) -> None:
            bar.update(
                task, description=stage, completed=done, total=total, visible=total >= _LONG_SCAN_BYTES, refresh=True
            )

        yield show
