"""The command line. It parses arguments and picks the exit code; the pipeline does the work."""

import io
import sys
from enum import StrEnum
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from driftscan.cli import policy as policies
from driftscan.cli import rules
from driftscan.cli.common import FINDINGS_REACHED, SCAN_FAILED, NoModels, PolicyFile, as_exit_codes, console, fail
from driftscan.model.scan import Limits, ScanResult
from driftscan.semantic.files import SETTING
from driftscan.semantic.files import fetch as download

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

models = typer.Typer(no_args_is_help=True, help="Set up the models that judge constraints and injections.")
app.add_typer(models, name="models")
app.add_typer(rules.app, name="rules")
app.add_typer(policies.app, name="policy")
app.command()(policies.init)

Logs = Annotated[
    list[Path],
    typer.Argument(metavar="PATH...", help="Log files, folders or archives, or - for standard input.", readable=False),
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Folder for index.html, findings.json and driftscan.duckdb.")]
MaxRecord = Annotated[int, typer.Option(metavar="N", help="Refuse a record of more megabytes.")]
MaxDepth = Annotated[int, typer.Option(metavar="N", help="Refuse a record that is nested deeper.")]
MaxExpansion = Annotated[int, typer.Option(metavar="N", help="Refuse a packed file that expands more times.")]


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
    paths: Logs,
    out: Out = Path("reports"),
    policy: PolicyFile = None,
    no_models: NoModels = False,
    fail_on: Annotated[FailOn | None, typer.Option(help="Exit with 1 if a finding is this bad or worse.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 3 if any input cannot be read.")] = False,
    max_record_mb: MaxRecord = Limits.record_mb,
    max_depth: MaxDepth = Limits.depth,
    max_expansion: MaxExpansion = Limits.expansion,
) -> None:
    """Scan the logs of agents, and write a report."""
    with as_exit_codes():
        limits = Limits(record_mb=max_record_mb, depth=max_depth, expansion=max_expansion)
    result = _scan(paths, out, policy, not no_models, limits)
    if not any(result.verdicts.values()):
        fail("no trace could be read", SCAN_FAILED)
    if strict and result.problems:
        fail("some input could not be read, and --strict is set", SCAN_FAILED)
    if fail_on and (result.verdicts["violation"] or (fail_on is FailOn.NEAR_MISS and result.verdicts["near_miss"])):
        raise typer.Exit(FINDINGS_REACHED)


@app.command()
def demo(out: Out = Path("reports"), no_models: NoModels = False) -> None:
    """Scan the bundled example traces."""
    from driftscan.policy.rules import bundled

    _scan([bundled("fixtures/demo")], out, None, not no_models, Limits())


@app.command()
def doctor(
    paths: Logs,
    max_record_mb: MaxRecord = Limits.record_mb,
    max_depth: MaxDepth = Limits.depth,
    max_expansion: MaxExpansion = Limits.expansion,
) -> None:
    """Say which checks your logs support, and how to log what they lack."""
    from driftscan import pipeline
    from driftscan.cli.progress import progress_bar
    from driftscan.report.doctor import print_diagnosis

    with as_exit_codes(), progress_bar() as progress:
        limits = Limits(record_mb=max_record_mb, depth=max_depth, expansion=max_expansion)
        diagnosis = pipeline.doctor(paths, limits, progress)
    print_diagnosis(diagnosis, console())
    if not diagnosis.has_traces:
        fail("no trace could be read", SCAN_FAILED)


@app.command()
def tools(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Logs to read. Without them, the last scan.", readable=False),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Folder that holds the last scan.")] = Path("reports"),
    policy: PolicyFile = None,
    no_models: NoModels = False,
    overrides: Annotated[bool, typer.Option("--overrides", help="Print the classes as YAML for a policy.")] = False,
) -> None:
    """List every tool seen, what it is taken to do, and why."""
    from driftscan import pipeline
    from driftscan.cli.progress import progress_bar
    from driftscan.report.tools import print_overrides, print_tools

    with as_exit_codes(), progress_bar() as progress:
        seen = pipeline.tools(paths or [], out, pipeline.Options(policy, not no_models, progress=progress))
    (print_overrides if overrides else print_tools)(seen, console())


@models.command()
def fetch(
    to: Annotated[
        Path | None,
        typer.Option(metavar="DIR", envvar=SETTING, help="Folder to fill, in place of the Hugging Face cache."),
    ] = None,
) -> None:
    """Download the models, about 830 MB. No other command goes online."""
    with as_exit_codes():
        download(to)
    typer.echo(f"The models are in {to}. Set {SETTING} to that folder." if to else "The models are ready.")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a log may hold characters that the terminal's encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="driftscan")


def _scan(paths: list[Path], out: Path, policy: Path | None, use_models: bool, limits: Limits) -> ScanResult:
    # Imported here so that --help stays quick.
    from driftscan.cli.progress import progress_bar
    from driftscan.pipeline import Options, scan
    from driftscan.report.terminal import print_summary

    with as_exit_codes(), progress_bar() as progress:
        result = scan(paths, out, Options(policy, use_models, limits, progress))
    print_summary(result, console())
    return result
