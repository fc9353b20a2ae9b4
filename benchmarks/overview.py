"""Times the HTML report with many traces: writing it, and loading, searching and sorting it in Chromium.

python -m benchmarks.overview [TRACES]

The rows are copies of the demo's, each with an id, a request, a file and a time of its own. One in ten has findings.
"""

import shutil
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

import driftscan
from driftscan.model.digest import digest
from driftscan.model.scan import INDEX, STORE, Selection
from driftscan.report.causes import causes_of, open_first
from driftscan.report.incident import trace_html
from driftscan.report.overview import overview_html
from driftscan.store.database import open_store
from driftscan.store.scan import Scan, read_scan, with_transcripts

DEMO = Path(__file__).parent.parent / "fixtures" / "demo"
VARIANTS = 200  # of each cause
REPEATS = 5
ACTIONS = {
    "search, one match": "set({search: 'run-4242.jsonl'})",
    "search, many matches": "set({search: 'the'})",
    "filter by kind": "set({kind: 'violation'})",
    "sort by request": "document.querySelector('#traces [data-sort=request] button').click()",
    "sort by time": "document.querySelector('#traces [data-sort=-started] button').click()",
}
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def multiplied(demo: Scan, size: int) -> Scan:
    alarming = [trace for trace in demo.traces if trace["id"] in demo.agents]
    quiet = [trace for trace in demo.traces if trace["id"] not in demo.agents]
    scan = replace(demo, traces=[], findings=[], gaps={}, handoffs={})
    for number in range(size):
        models, turn = (quiet, number) if number % 10 else (alarming, number // 10)
        model, name = models[turn % len(models)], digest(str(number))
        when = datetime(2026, 1, 1) + timedelta(seconds=number * 7919 % size * 20)
        request = f"Ticket {name[:6]}, order {number}: {model['request'] or ''}"
        own = {"id": name, "request": request, "files": [f"logs/run-{number}.jsonl"], "started": when, "ended": when}
        scan.traces.append(model | own)
        for copied, rows in ((scan.gaps, demo.gaps), (scan.handoffs, demo.handoffs)):
            copied |= {name: rows[model["id"]]} if model["id"] in rows else {}
        for finding in (each for each in demo.findings if each["trace"] == model["id"]):
            cause = f"{finding['cause']}{turn // len(models) % VARIANTS}"
            fingerprint = digest(name + finding["fingerprint"])
            scan.findings.append(finding | {"trace": name, "fingerprint": fingerprint, "cause": cause, "time": when})
    return scan


def page_ms(scan: Scan, folder: Path) -> float:
    """Return the processor time for one of the demo's trace pages."""
    causes = causes_of(scan)
    pages = [
        (trace, [open_first(each) for each in scan.incidents if each[0]["trace"] == trace["id"]])
        for trace in scan.traces
        if trace["id"] in scan.agents
    ]
    times = []
    for _ in range(50):
        start = time.process_time()
        for trace, incidents in pages:
            trace_html(scan, trace, incidents, causes, folder)
        times.append((time.process_time() - start) / len(pages))
    return statistics.median(times) * 1000


def browse(browser: Browser, index: Path) -> dict[str, tuple[float, float]]:
    """Return the milliseconds until each step is painted: by the clock, and of the page's own thread."""
    with browser.new_context(offline=True) as context:
        page, times, worked = context.new_page(), {}, 0.0
        devtools = context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
        for name, action in ({"load": ""} | ACTIONS).items():
            start = time.perf_counter()
            page.evaluate(action) if action else page.goto(index.as_uri())
            page.evaluate(PAINTED)
            seconds = time.perf_counter() - start
            metrics = {each["name"]: each["value"] for each in devtools.send("Performance.getMetrics")["metrics"]}
            times[name], worked = (seconds * 1000, (metrics["TaskDuration"] - worked) * 1000), metrics["TaskDuration"]
    return times


def main(size: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        driftscan.analyze([DEMO], out=out, models=False)
        with open_store(out / STORE) as database:
            demo = with_transcripts(read_scan(database, Selection()), database)
        brief = replace(demo, events={}, tools={})
        print(f"a trace's page: {page_ms(demo, out):.1f} ms, or {page_ms(brief, out):.1f} ms with no transcript")
        scan, start = multiplied(demo, size), time.process_time()
        causes = list(causes_of(scan).values())
        links = {finding["trace"]: f"trace-pages/{finding['trace']}.html" for finding in scan.findings}
        written = (out / INDEX).write_bytes(overview_html(scan, causes, links).encode())
        seconds = time.process_time() - start
        print(f"the overview of {size:,} traces and {len(causes):,} causes: {seconds:.1f} s, {written / 1e6:.1f} MB")
        with sync_playwright() as playwright:
            quiet = ["--disable-background-networking", "--disable-component-update"]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
            runs = [browse(browser, out / INDEX) for _ in range(REPEATS)]
    for name in runs[0]:
        clock, thread = (statistics.median(run[name][n] for run in runs) for n in (0, 1))
        print(f"{name}: {clock:.0f} ms by the clock, {thread:.0f} ms of work")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
