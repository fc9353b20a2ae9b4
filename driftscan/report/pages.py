"""Writes the HTML report: an overview, and a page for each trace with a finding."""

import re
from collections import defaultdict
from pathlib import Path

from driftscan.model.digest import digest
from driftscan.model.scan import INDEX, PAGES, UsageError
from driftscan.report.causes import causes_of, open_first
from driftscan.report.files import replace_file
from driftscan.report.incident import trace_html
from driftscan.report.overview import overview_html
from driftscan.store.queries import Row
from driftscan.store.scan import Scan

_PAGE_NAME = re.compile(r"[0-9a-f]{20}\.html")


def write_html(scan: Scan, out: Path) -> None:
    by_trace: dict[str, list[list[Row]]] = defaultdict(list)
    for incident in scan.incidents:
        by_trace[incident[0]["trace"]].append(open_first(incident))
    pages = {trace: f"{digest(trace)}.html" for trace in by_trace}  # an id comes from the log, so it names no file
    causes = causes_of(scan)
    (out / PAGES).mkdir(exist_ok=True)
    folder = (out / PAGES).resolve()
    for trace in scan.traces:
        if incidents := by_trace.get(trace["id"]):
            replace_file(folder / pages[trace["id"]], trace_html(scan, trace, incidents, causes, folder).encode())
    links = {trace: f"{PAGES}/{page}" for trace, page in pages.items()}
    replace_file(out / INDEX, overview_html(scan, list(causes.values()), links).encode())
    current = set(pages.values())
    for page in folder.iterdir():
        if _PAGE_NAME.fullmatch(page.name) and page.name not in current:
            page.unlink()


def incident_html(scan: Scan, fingerprint: str) -> str:
    """Return the incident that a finding belongs to as one file, which links to nothing outside itself."""
    for incident in scan.incidents:
        if any(finding["fingerprint"] == fingerprint for finding in incident):
            trace = next(trace for trace in scan.traces if trace["id"] == incident[0]["trace"])
            return trace_html(scan, trace, [open_first(incident)], causes_of(scan), None)
    raise UsageError(f"no finding has the fingerprint {fingerprint}")
