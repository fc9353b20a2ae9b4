"""The commands that work on a finished scan."""

import os
import sys
from collections import Counter
from datetime import date, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from driftscan.cli.common import (
    FINDINGS_REACHED,
    REPORTS,
    AllScans,
    BaselineFile,
    Quiet,
    Since,
    Stored,
    Until,
    as_exit_codes,
    console,
    emit,
    printing,
    say,
)
from driftscan.cli.times import last_day, moment
from driftscan.model.scan import INDEX, Format, Selection, UsageError
from driftscan.report.files import replace_file, writing
from driftscan.report.text import counted, one_line

_ID = "A trace's id, a finding's fingerprint or a cause, or the start of one."
_BY_SUFFIX = {".html": Format.HTML, ".md": Format.MARKDOWN, ".json": Format.JSON, ".sarif": Format.SARIF}

Reveal = Annotated[bool, typer.Option("--reveal", help="Show secrets and personal data.")]
Names = list[str] | None


class Table(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def show(
    name: Annotated[str, typer.Argument(metavar="ID", help=_ID)],
    out: Stored = REPORTS,
    full: Annotated[bool, typer.Option("--full", help="Print long texts whole.")] = False,
    reveal: Reveal = False,
) -> None:
    """Print a trace or a finding."""
    from driftscan import review
    from driftscan.report.show import print_incident, print_trace

    with as_exit_codes():
        (trace, fingerprint), scan = review.load_named(out, name, review.Showing(reveal=reveal))
        if fingerprint:
            print_incident(scan.incident_of(fingerprint), scan, console())
        else:
            print_trace(scan, review.events(out, trace, reveal), console(), full)


def report(
    name: Annotated[str | None, typer.Argument(metavar="[ID]", help=f"Write one file about this alone. {_ID}")] = None,
    out: Stored = REPORTS,
    to: Annotated[
        Path | None, typer.Option(metavar="PATH", help="By default --out for a folder, and standard output for a file.")
    ] = None,
    form: Annotated[Format | None, typer.Option("--format", help="By default what --to ends in, or html.")] = None,
    since: Since = None,
    until: Until = None,
    agent: Annotated[Names, typer.Option(metavar="NAME", help="Only this agent. May be repeated.")] = None,
    rule: Annotated[Names, typer.Option(metavar="ID", help="Only this rule. May be repeated.")] = None,
    trace: Annotated[Names, typer.Option(metavar="ID", help="Only this trace. May be repeated.")] = None,
    all_scans: AllScans = False,
    baseline: BaselineFile = None,
    share: Annotated[bool, typer.Option("--share", help="Use pseudonyms, and leave out local paths.")] = False,
    reveal: Reveal = False,
    quiet: Quiet = False,
) -> None:
    """Render a scan again from its store, or one incident as a single file."""
    from driftscan import review
    from driftscan.cli.progress import progress_bar
    from driftscan.report.formats import document

    form = form or _BY_SUFFIX.get(to.suffix.lower() if to else "", Format.HTML)
    with as_exit_codes():
        showing = review.Showing(baseline, reveal, share)
        if reveal:
            os.umask(0o077)
        if name:
            (_, fingerprint), scan = review.load_named(out, name, showing)
            _deliver(document(scan, form, fingerprint), to, quiet)
            return
        agents, rules, traces = (tuple(each or ()) for each in (agent, rule, trace))
        chosen = Selection(since=since, until=until, agents=agents, rules=rules, traces=traces, all_scans=all_scans)
        if form is not Format.HTML:
            _deliver(document(review.load(out, chosen, showing), form), to, quiet)
            return
        if to and to.suffix.lower() == ".html":
            raise UsageError("a single page is about one incident. Give its ID, or name a folder with --to.")
        if (share or reveal or agents or rules or traces) and (to or out).resolve() == out.resolve():
            raise UsageError("name a folder for this copy with --to, away from the store and its report")
        scan = review.load(out, chosen, showing)
        with progress_bar(quiet) as progress:
            review.render(scan, to or out, progress)
    if not quiet:
        say(f"{counted(len(scan.traces), 'trace')}, {counted(len(scan.findings), 'finding')}: {(to or out) / INDEX}")


def query(
    sql: Annotated[str, typer.Argument(metavar="SQL", help="One query of the views in docs/store.md.")],
    values: Annotated[Names, typer.Argument(metavar="[VALUE]...", help="A value for each ? in the query.")] = None,
    out: Stored = REPORTS,
    form: Annotated[Table, typer.Option("--format", help="How to print the rows.")] = Table.TABLE,
    reveal: Reveal = False,
) -> None:
    """Ask the store a question in SQL. It can change nothing."""
    from driftscan import review
    from driftscan.report import tables

    with as_exit_codes(), review.query(out, sql, values or [], reveal) as (names, rows), printing():
        if form is Table.TABLE:
            tables.print_table(names, rows, console())
        else:
            (tables.write_csv if form is Table.CSV else tables.write_json)(names, rows, sys.stdout)


def verify(
    name: Annotated[str | None, typer.Argument(metavar="[ID]", help=f"Only this one's trace. {_ID}")] = None,
    out: Stored = REPORTS,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="List only what is altered or missing.")] = False,
) -> None:
    """Compare the logs with what was scanned. Exit with 1 if one is altered or missing."""
    from driftscan import review

    with as_exit_codes(), printing():
        sources = review.verify(out, name)
        spoiled = [each for each in sources if each["state"] in ("altered", "missing")]
        for each in spoiled if quiet else sources:
            cited = f"  (evidence for {counted(each['findings'], 'finding')})" if each["findings"] else ""
            print(f"{each['state']:<12} {one_line(each['file'], 4096)}{cited}")
    if not quiet:
        tally = Counter(each["state"] for each in sources).most_common()
        say(", ".join([counted(len(sources), "file"), *(f"{count:,} {state}" for state, count in tally)]))
    raise typer.Exit(FINDINGS_REACHED if spoiled else 0)


def baseline(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="The baseline to write or add to.")] = Path(
        "driftscan-baseline.jsonl"
    ),
    out: Stored = REPORTS,
    accept: Annotated[
        Names, typer.Option(metavar="ID", help="A fingerprint or a cause. Without one, every finding of the last scan.")
    ] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why. --accept needs one.")] = None,
    expires: Annotated[
        date | None, typer.Option(metavar="DAY", parser=last_day, help="The last day, or a length such as 30d.")
    ] = None,
    quiet: Quiet = False,
) -> None:
    """Accept findings, so that `analyze --baseline` fails on new ones only."""
    from driftscan import review

    with as_exit_codes():
        accepted = review.accept(out, file, accept or [], reason, expires)
    if not quiet:
        say(f"Accepted {counted(accepted, 'finding')} in {file}.")


def prune(
    before: Annotated[datetime, typer.Option(metavar="TIME", parser=moment, help="A date, UTC time or age.")],
    out: Stored = REPORTS,
    quiet: Quiet = False,
) -> None:
    """Remove older traces from the store and its report. The logs stay as they are."""
    from driftscan import review
    from driftscan.cli.progress import progress_bar

    with as_exit_codes(), progress_bar(quiet) as progress:
        removed = review.prune(out, before, progress)
    if not quiet:
        say(f"Removed {counted(removed, 'trace')} from before {before} UTC.")


def _deliver(content: bytes, to: Path | None, quiet: bool) -> None:
    if to is None:
        emit(content)
        return
    with writing(to):
        replace_file(to, content)
    if not quiet:
        say(f"Wrote {to}.")
