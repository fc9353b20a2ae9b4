"""What can be done with a finished scan. None of it needs the logs but `verify`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any

from driftscan.ingest.integrity import Recorded, states
from driftscan.model.scan import STORE, Selection, UsageError
from driftscan.policy.baseline import Baseline, load_baseline
from driftscan.report import acceptance
from driftscan.report.disclosure import revealed, shareable
from driftscan.report.files import replace_file, writing
from driftscan.store import asking, queries
from driftscan.store.database import Database, compact, open_store, read_store, require_store
from driftscan.store.prune import prune as remove_traces
from driftscan.store.queries import Row
from driftscan.store.scan import Scan, about, read_scan, with_transcripts
from driftscan.store.selection import Named, cover, named, require_known
from driftscan.work.output import drafting, write_report
from driftscan.work.runner import Progress
from driftscan.work.survey import survey


@dataclass(frozen=True)
class Showing:
    """How a scan is shown."""

    baseline: Path | None = None  # by default the scan's own
    reveal: bool = False
    share: bool = False

    def __post_init__(self) -> None:
        if self.reveal and self.share:
            raise UsageError("--share hides what --reveal shows. Choose one.")


def load(out: Path, selection: Selection, showing: Showing) -> Scan:
    with read_store(out / STORE) as database:
        require_known(database, selection)
        traces = tuple(named(database, start).trace for start in selection.traces)
        return _shown(database, queries.in_scan_period(database, replace(selection, traces=traces)), showing)


def load_named(out: Path, start: str, showing: Showing) -> tuple[Named, Scan]:
    """Return the one trace that an id names, or that holds the finding which it names."""
    with read_store(out / STORE) as database:
        found = named(database, start)
        return found, _shown(database, Selection(traces=(found.trace,), all_scans=True), showing)


def events(out: Path, trace: str, reveal: bool) -> list[Row]:
    with read_store(out / STORE) as database:
        return queries.whole_trace(database, trace, reveal)


def render(scan: Scan, to: Path, progress: Progress) -> None:
    with writing(to), drafting(to, progress, with_store=False) as drafts:
        write_report(scan, drafts, to)


@contextmanager
def query(
    out: Path, sql: str, values: list[str], reveal: bool
) -> Iterator[tuple[list[str], Iterator[tuple[Any, ...]]]]:
    with read_store(out / STORE) as database:
        yield asking.ask(database, sql, values, reveal)


def verify(out: Path, start: str | None) -> list[Row]:
    """Return each source of the last scan, or of one trace, with its `state`."""
    with read_store(out / STORE) as database:
        cover(database, Selection(traces=(named(database, start).trace,), all_scans=True) if start else Selection())
        sources = queries.sources_behind(database)
    found = states([Recorded(each["file"], each["size"], each["sha256"]) for each in sources])
    return [each | {"state": found[each["file"]]} for each in sources]


def accept(out: Path, file: Path, ids: list[str], reason: str | None, expires: date | None) -> int:
    """Add some findings or causes to a baseline, or else all of the last scan. Return how many findings that is."""
    if ids and not reason:
        raise UsageError("say why with --reason")
    baseline = load_baseline(file) if file.exists() else Baseline()
    with read_store(out / STORE) as database:
        selection = Selection(all_scans=True) if ids else queries.in_scan_period(database, Selection())
        findings = read_scan(database, selection).findings
    if ids and reason:
        accepted = sum(acceptance.accept(each, findings, baseline, reason, expires) for each in ids)
    else:
        accepted = acceptance.accept_all(findings, baseline, reason, expires)
    with writing(file):
        replace_file(file, baseline.as_text())
    return accepted


def prune(out: Path, before: datetime, progress: Progress) -> int:
    """Remove traces from the store, and so from the report beside it. Return how many."""
    require_store(out / STORE)
    with writing(out), drafting(out, progress) as drafts:
        with open_store(drafts / STORE) as database:
            removed = remove_traces(database, before)
            write_report(_shown(database, queries.in_scan_period(database, Selection()), Showing()), drafts, out)
        compact(drafts / STORE)
    return removed


def _shown(database: Database, selection: Selection, showing: Showing) -> Scan:
    scan = read_scan(database, selection)
    recorded = about(database)["baseline"]
    baseline = showing.baseline or (Path(recorded) if recorded and Path(recorded).is_file() else None)
    if baseline:
        acceptance.mark_accepted(scan.findings, load_baseline(baseline))
    scan = replace(with_transcripts(scan, database), fleet=survey(database))
    if showing.share:
        return shareable(scan, queries.hidden(database), queries.pseudonym_key(database))
    return revealed(scan, queries.hidden(database)) if showing.reveal else scan
