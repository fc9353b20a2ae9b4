"""The commands that read logs. Each imports its machinery when it runs, so that --help stays quick."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from driftscan.cli.common import (
    FINDINGS_REACHED,
    REPORTS,
    SCAN_FAILED,
    BaselineFile,
    NoModels,
    PolicyFile,
    Quiet,
    Since,
    Stored,
    Until,
    as_exit_codes,
    console,
    emit,
    fail,
)
from driftscan.model.scan import Format, Limits, ScanResult, Selection

if TYPE_CHECKING:
    from driftscan.pipeline import Options

Logs = Annotated[
    list[str], typer.Argument(metavar="PATH...", help="Log files, folders, archives or URLs, or - for standard input.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Folder for index.html, findings.json and driftscan.duckdb.")]
MaxRecord = Annotated[int, typer.Option(metavar="N", help="Refuse a record of more megabytes.")]
MaxDepth = Annotated[int, typer.Option(metavar="N", help="Refuse a record that is nested deeper.")]
MaxExpansion = Annotated[int, typer.Option(metavar="N", help="Refuse a packed file that expands more times.")]


class FailOn(StrEnum):
    VIOLATION = "violation"
    NEAR_MISS = "near-miss"


class Printed(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"


def analyze(
    paths: Logs,
    out: Out = REPORTS,
    policy: PolicyFile = None,
    no_models: NoModels = False,
    since: Since = None,
    until: Until = None,
    baseline: BaselineFile = None,
    fail_on: Annotated[FailOn | None, typer.Option(help="Exit with 1 if a new finding is this bad or worse.")] = None,
    min_coverage: Annotated[
        float, typer.Option(metavar="PERCENT", min=0, max=100, help="Exit with 1 if less could be checked.")
    ] = 0,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 3 if any input cannot be read.")] = False,
    form: Annotated[Printed, typer.Option("--format", help="What goes to standard output.")] = Printed.TEXT,
    quiet: Quiet = False,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Worker processes. By default one for each core.")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    max_record_mb: MaxRecord = Limits.record_mb,
    max_depth: MaxDepth = Limits.depth,
    max_expansion: MaxExpansion = Limits.expansion,
) -> None:
    """Scan the logs of agents, and write a report."""
    from driftscan.pipeline import Options

    with as_exit_codes():
        limits = Limits(record_mb=max_record_mb, depth=max_depth, expansion=max_expansion)
        options = Options(policy, not no_models, limits, Selection(since=since, until=until), baseline, jobs, scheduler)
    result = _scan(paths, out, options, form, quiet)
    if not result.traces_read:
        fail("no trace could be read", SCAN_FAILED)
    if strict and result.problems:
        fail("some input could not be read, and --strict is set", SCAN_FAILED)
    if round(100 * result.coverage, 6) < min_coverage:
        fail(f"the logs allowed {result.coverage:.1%} of the checks, under --min-coverage", FINDINGS_REACHED)
    failing = {None: (), FailOn.VIOLATION: ("violation",), FailOn.NEAR_MISS: ("violation", "near_miss")}[fail_on]
    if any(finding.kind in failing and not finding.accepted for finding in result.findings):
        raise typer.Exit(FINDINGS_REACHED)


def demo(out: Out = REPORTS, no_models: NoModels = False) -> None:
    """Scan the bundled example traces."""
    from driftscan.pipeline import Options
    from driftscan.policy.rules import bundled

    _scan([str(bundled("fixtures/demo"))], out, Options(use_models=not no_models), Printed.TEXT, quiet=False)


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


def tools(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH]...", help="Logs to read. Without them, the last scan.")
    ] = None,
    out: Stored = REPORTS,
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


def _scan(paths: list[str], out: Path, options: "Options", form: Printed, quiet: bool) -> ScanResult:
    from dataclasses import replace

    from driftscan.cli.progress import progress_bar
    from driftscan.pipeline import scan
    from driftscan.report.formats import document
    from driftscan.report.terminal import print_summary

    with as_exit_codes():
        with progress_bar(quiet) as progress:
            result, stored = scan(paths, out, replace(options, progress=progress))
        if form is not Printed.TEXT and result.traces_read:  # a code host would take no results for all mended
            emit(document(stored, Format(form)))
    if not quiet:
        print_summary(result, console(stderr=form is not Printed.TEXT))
    return result
