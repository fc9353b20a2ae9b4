"""A progress bar on standard error, for scans long enough to need one."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars

from driftscan.cli.common import console
from driftscan.work.output import WAITING
from driftscan.work.runner import Progress

_LONG_SCAN_SECONDS = 2
_LONG_STAGE = 2_000_000  # bytes


@contextmanager
def progress_bar(quiet: bool = False) -> Iterator[Progress]:
    errors, started = console(stderr=True), time.monotonic()
    with bars.Progress(console=errors, transient=True, disable=quiet or not errors.is_terminal) as bar:
        task = bar.add_task("", visible=False)

        def show(stage: str, done: int, total: int) -> None:
            if stage == WAITING and not quiet:
                errors.print(stage)
            is_long = total > _LONG_STAGE or time.monotonic() - started > _LONG_SCAN_SECONDS
            bar.update(task, description=stage, completed=done, total=total, visible=is_long, refresh=True)

        yield show
