"""The command line. It parses arguments and picks the exit code; the pipeline does the work."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from driftscan.model.scan import DriftscanError, ScanResult, UsageError
from driftscan.report.text import one_line
from driftscan.semantic.files import SETTING
from driftscan.semantic.files import fetch as download

FINDINGS_REACHED, BAD_USAGE, SCAN_FAILED = 1, 2, 3

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

models = typer.Typer(no_args_is_help=True, help="Set up the models that judge constraints.")
app.add_typer(models, name="models")

NoModels = Annotated[bool, typer.Option("--no-models", help="Judge by rules alone.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Folder for index.html, findings.json and driftscan.duckdb.")]


class FailOn(StrEnum):
    VIOLATION = "violation"
    NEAR_MISS = "near-miss"


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"driftscan {version('driftscan')}")
        raise typer.Exit


@app.callback()
def root(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Offline forensics for AI agent logs: where a constraint was lost, and where the data went."""


@app.command()
def analyze(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Log files, or folders of them.", readable=False)
    ],
    out: Out = Path("reports"),
    policy: Annotated[
        Path | None, typer.Option(metavar="FILE", help="YAML with tool classes and internal domains.")
    ] = None,
    no_models: NoModels = False,
    fail_on: Annotated[FailOn | None, typer.Option(help="Exit with 1 if a finding is this bad or worse.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 3 if any input cannot be read.")] = False,
) -> None:
    """Scan LangGraph, OpenAI and MCP logs, and write a report."""
    result = _scan(paths, out, policy, not no_models)
    if not any(result.verdicts.values()):
        _fail("no trace could be read", SCAN_FAILED)
    if strict and result.problems:
        _fail("some input could not be read, and --strict is set", SCAN_FAILED)
    if fail_on and (result.verdicts["violation"] or (fail_on is FailOn.NEAR_MISS and result.verdicts["near_miss"])):
        raise typer.Exit(FINDINGS_REACHED)


@app.command()
def demo(out: Out = Path("reports"), no_models: NoModels = False) -> None:
    """Scan the bundled example traces."""
    from driftscan.policy.rules import bundled

    _scan([bundled("fixtures/demo")], out, None, not no_models)


@models.command()
def fetch(
    to: Annotated[
        Path | None,
        typer.Option(metavar="DIR", envvar=SETTING, help="Folder to fill, in place of the Hugging Face cache."),
    ] = None,
) -> None:
    """Download the models, about 830 MB. No other command goes online."""
    with _as_exit_codes():
        download(to)
    typer.echo(f"The models are in {to}. Set {SETTING} to that folder." if to else "The models are ready.")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a log may hold characters that the terminal's encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="driftscan")


def _scan(paths: list[Path], out: Path, policy: Path | None, use_models: bool) -> ScanResult:
    # Imported here so that --help stays quick.
    from rich.console import Console

    from driftscan.cli.progress import progress_bar
    from driftscan.pipeline import scan
    from driftscan.report.terminal import print_summary

    with _as_exit_codes(), progress_bar() as progress:
        result = scan(paths, out, policy, use_models, progress)
    console = Console(highlight=False)
    # A reader such as `head` may leave early, which must not change the exit code.
    console.on_broken_pipe = lambda: os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # type: ignore[method-assign,assignment]
    print_summary(result, console)
    return result


@contextmanager
def _as_exit_codes() -> Iterator[None]:
    try:
        yield
    except DriftscanError as error:
        _fail(str(error), BAD_USAGE if isinstance(error, UsageError) else SCAN_FAILED)
    except Exception as error:  # noqa: BLE001 - Python's own exit code 1 would read as "findings"
        _fail(
            f"internal error ({type(error).__name__}). driftscan.analyze() in Python shows where it arose.", SCAN_FAILED
        )


def _fail(message: str, code: int) -> NoReturn:
    typer.echo(f"driftscan: {one_line(message, 4096)}", err=True)
    raise typer.Exit(code)
