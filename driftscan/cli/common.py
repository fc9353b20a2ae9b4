"""The options, exit codes and console that the commands share."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from driftscan.cli.times import moment
from driftscan.model.scan import DriftscanError, OutputError, UsageError
from driftscan.report.text import one_line

if TYPE_CHECKING:
    from rich.console import Console

FINDINGS_REACHED, BAD_USAGE, SCAN_FAILED = 1, 2, 3
REPORTS = Path("reports")

Stored = Annotated[Path, typer.Option(metavar="DIR", help="Folder that holds the scan.")]
NoModels = Annotated[bool, typer.Option("--no-models", help="Judge by rules alone.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print no progress and no summary.")]
AllScans = Annotated[bool, typer.Option("--all-scans", help="Cover all that the store holds, not just the last scan.")]
PolicyFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The policy. By default driftscan.yaml, if it is here.")
]
BaselineFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Findings that are accepted.")]
Since = Annotated[
    datetime | None,
    typer.Option(metavar="TIME", parser=moment, help="Cover traces from this date, UTC time or age, such as 24h."),
]
Until = Annotated[datetime | None, typer.Option(metavar="TIME", parser=moment, help="Cover traces before this.")]


def console(stderr: bool = False) -> "Console":
    from rich.console import Console  # imported here so that --help stays quick

    # With NO_COLOR, rich would still print bold and dim.
    output = Console(highlight=False, stderr=stderr, color_system=None if os.environ.get("NO_COLOR") else "auto")
    output.on_broken_pipe = _discard_output  # type: ignore[method-assign]
    return output


def emit(data: bytes) -> None:
    with printing():
        sys.stdout.buffer.write(data)


@contextmanager
def printing() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        _discard_output()
        if not isinstance(error, BrokenPipeError):
            raise OutputError(f"cannot write to standard output: {error.strerror}") from error


def _discard_output() -> None:
    """A reader such as `head` may leave early, which must not change the exit code."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def as_exit_codes() -> Iterator[None]:
    try:
        yield
    except DriftscanError as error:
        fail(str(error), BAD_USAGE if isinstance(error, UsageError) else SCAN_FAILED)
    except Exception as error:
        if os.environ.get("DRIFTSCAN_DEBUG"):
            raise
        fail(f"internal error ({type(error).__name__}). Set DRIFTSCAN_DEBUG=1 to see where it arose.", SCAN_FAILED)


def say(message: str) -> None:
    typer.echo(one_line(message, 4096), err=True)


def fail(message: str, code: int) -> NoReturn:
    say(f"driftscan: {message}")
    raise typer.Exit(code)
