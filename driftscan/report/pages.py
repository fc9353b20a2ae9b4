"""Writes the HTML report: an overview, the fleet page, and a page for each trace with a finding."""

from collections import defaultdict
from pathlib import Path

from driftscan.model.digest import digest
from driftscan.model.scan import FLEET, INDEX, PAGES
from driftscan.report.causes import causes_of, open_first
from driftscan.report.fleet import fleet_html
from driftscan.report.incident import trace_html
from driftscan.report.overview import overview_html
from driftscan.store.queries import Row
from driftscan.store.scan import Scan


def write_html(scan: Scan, drafts: Path, out: Path) -> None:
    """Write into `drafts` the pages that will lie in `out`."""
    by_trace: dict[str, list[list[Row]]] = defaultdict(list)
    for incident in scan.incidents:
        by_trace[incident[0]["trace"]].append(open_first(incident))
    pages = {trace: f"{PAGES}/{digest(trace)}.html" for trace in by_trace}  # an id is log text, so it names no file
    causes, folder = causes_of(scan), out.resolve() / PAGES
    (drafts / PAGES).mkdir()
    for trace in scan.traces:
        if incidents := by_trace.get(trace["id"]):
            (drafts / pages[trace["id"]]).write_bytes(trace_html(scan, trace, incidents, causes, folder).encode())
    (drafts / FLEET).write_bytes(fleet_html(scan, pages).encode())
    (drafts / INDEX).write_bytes(overview_html(scan, list(causes.values()), pages).encode())


def incident_html(scan: Scan) -> str:
    """Return a scan of one trace as one file, which links to nothing outside itself."""
    return trace_html(scan, scan.traces[0], list(map(open_first, scan.incidents)), causes_of(scan), None)
