"""A trace's page: each incident as a story with its evidence, then the tree, the timeline and the transcript."""

import os
import re
from collections import defaultdict
from datetime import datetime
from functools import cache, lru_cache
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import quote

from driftscan.policy.catalog import Rule, shipped
from driftscan.report import story, timeline, transcript, tree, words
from driftscan.report.causes import Cause, key_of, rank, title
from driftscan.report.markup import render
from driftscan.report.text import file_name
from driftscan.report.transcript import Cited
from driftscan.store.queries import Row
from driftscan.store.scan import Scan

Causes = dict[tuple[str, bool], Cause]

_SENTENCES = re.compile(r"(?<=\.) (?=[A-Z])")
_LABELS = {"handoff": "lost", "constraint": "stated", "write": "stored", "recall": "recalled"}


class Comparison(NamedTuple):
    """One constraint, against its restatement at each handoff on the way to a finding."""

    finding: Row
    source: Row
    hops: list[tuple[Row, words.Stretches, words.Stretches, Row | None]]  # with the handoff's place, if it is known
    left_out: int


class Incident(NamedTuple):
    findings: list[Row]
    title: str
    cause: Cause
    steps: list[story.Step]
    remedies: list[str]
    comparisons: list[Comparison]
    flow: list[Row]  # the evidence, if it shows content going from a source to a sink
    paths: list[tuple[Row, list[Row]]]  # each finding with the evidence that no earlier one showed
    repeats: list[tuple[list[Row], list[Row]]]  # later incidents of its cause, likewise


class Page:
    """What differs between a page of the report, which lies in `folder`, and one that stands alone."""

    def __init__(self, scan: Scan, trace: Row, folder: Path | None) -> None:
        self.is_alone, self.is_shared = folder is None, bool(scan.about.get("shared"))
        self._folder = None if self.is_shared else folder
        self._spans_days = bool(trace["started"]) and trace["started"].date() != trace["ended"].date()
        self.events = {event["seq"]: event for event in scan.events.get(trace["id"], ())}

    def link(self, file: str) -> str:
        return _file_link(file, self._folder) if self._folder else ""

    def path(self, file: str) -> str:
        return file_name(file) if self.is_shared else file

    def clock(self, time: datetime | None) -> str:
        return time.isoformat(" ")[5 if self._spans_days else 11 : 19] if time else ""


def trace_html(scan: Scan, trace: Row, incidents: list[list[Row]], causes: Causes, folder: Path | None) -> str:
    page, name = Page(scan, trace, folder), trace["id"]
    by_cause = defaultdict(list)
    for incident in sorted(incidents, key=lambda incident: rank(incident[0])):
        by_cause[key_of(incident[0])].append(incident)
    told = [_incident(scan, trace, its, causes[key], page) for key, its in by_cause.items()]
    findings = [finding for its in by_cause.values() for incident in its for finding in incident]
    handoffs, constraints, states = (rows.get(name, []) for rows in (scan.handoffs, scan.constraints, scan.states))
    events, by_seq = list(page.events.values()), {handoff["seq"]: handoff for handoff in handoffs}
    cited = _cited(scan, findings) if events else {}
    hashes = {each["file"]: each["sha256"] for finding in findings for each in scan.evidence[finding["fingerprint"]]}
    return render(
        "trace.html",
        f"{told[0].title} · driftscan",
        about=scan.about,
        page=page,
        trace=trace,
        incidents=told,
        rules=_rules(),
        tree=tree.lay_out(scan.agents[name], handoffs, constraints, states, findings) if handoffs else None,
        timeline=timeline.lay_out(events, by_seq, cited) if events else None,
        stretches=transcript.lay_out(events, by_seq, cited) if events else [],
        tools=scan.tools.get(name, []),
        models=list(dict.fromkeys(event["model"] for event in events if event["model"])),
        gaps=scan.gaps.get(name, []),
        problems=scan.problems_in(trace),
        hashes=hashes,
        other_files=[file for file in trace["files"] if file not in hashes],
    )


def _incident(scan: Scan, trace: Row, incidents: list[list[Row]], cause: Cause, page: Page) -> Incident:
    findings, lead = incidents[0], incidents[0][0]
    shown: set[tuple[str, int, str]] = set()

    def unseen(finding: Row) -> list[Row]:
        evidence = {(e["found_in"], e["seq"], e["excerpt"]): e for e in scan.evidence[finding["fingerprint"]]}
        fresh = [each for key, each in evidence.items() if key not in shown]
        shown.update(evidence)
        return fresh

    comparisons = [_comparison(scan, finding, page) for finding in findings if finding["constraint_text"]]
    for comparison in comparisons:
        compared = [comparison.source, *(place for *_, place in comparison.hops if place and "excerpt" in place)]
        shown.update((each["found_in"], each["seq"], each["excerpt"]) for each in compared)
    evidence = scan.evidence[lead["fingerprint"]]
    is_flow = len(evidence) > 1 and evidence[0]["part"] == "source" and lead["link"] != "order only"
    return Incident(
        findings,
        title(lead),
        cause,
        story.tell(lead, trace, evidence, scan.route(lead), page.events),
        _remedies(findings),
        comparisons,
        flow=evidence if is_flow else [],
        paths=[(finding, fresh) for finding in findings if (fresh := unseen(finding))],
        repeats=[(repeat, [each for finding in repeat for each in unseen(finding)]) for repeat in incidents[1:]],
    )


def _remedies(findings: list[Row]) -> list[str]:
    """Return those of the findings, with no sentence twice."""
    lead, remedies = findings[0], [finding["remedy"] for finding in findings]
    if lead["lost_state"] and lead["outcome"] and lead["rule"] in _rules():
        remedies.insert(1, _rules()[lead["rule"]].remedy)  # its own mends the handoff, and says nothing of the call
    said, fresh = set[str](), []
    for sentences in map(_SENTENCES.split, remedies):
        fresh.append(" ".join(sentence for sentence in sentences if sentence not in said))
        said.update(sentences)
    return [remedy for remedy in fresh if remedy]


def _comparison(scan: Scan, finding: Row, page: Page) -> Comparison:
    evidence, route = scan.evidence[finding["fingerprint"]], scan.route(finding)
    handoffs = {each["seq"]: each for each in evidence if each["part"] == "handoff"}
    hops = [
        (
            hop,
            *words.compare(finding["constraint_text"], "" if hop["state"] == "absent" else hop["closest"]),
            handoffs.get(hop["seq"]) or page.events.get(hop["seq"]),
        )
        for hop in story.turning_points(route)
    ]
    source = next((each for each in evidence if each["part"] == "constraint"), evidence[0])
    return Comparison(finding, source, hops, len(route) - len(hops))


def _cited(scan: Scan, findings: list[Row]) -> dict[int, Cited]:
    cited: dict[int, Cited] = {}
    faults = {each[name] for each in findings if each["kind"] != "notice" for name in ("seq", "lost_handoff")}
    for finding in findings:
        for each in scan.evidence[finding["fingerprint"]]:
            if each["found_in"] == finding["trace"] and each["part"] != "agent":
                label = _LABELS.get(each["part"]) or each["part"]
                why = cited.setdefault(each["seq"], Cited(label, each["seq"] in faults, []))
                # No words stand for a constraint that is absent.
                focus = "" if each["part"] == "handoff" and finding["lost_state"] == "absent" else each["focus"]
                if (passage := (each["excerpt"], focus)) not in why.passages:
                    why.passages.append(passage)
    return cited


@cache
def _rules() -> dict[str, Rule]:
    return {rule.id: rule for rule in (*shipped().rules, *shipped().chains)}


@lru_cache(maxsize=256)
def _file_link(file: str, folder: Path) -> str:
    """Link to a log from a trace's page. A relative link survives a move of both, and names no home folder."""
    if not Path(file).is_absolute():  # a URL, or standard input
        return ""
    try:
        return quote(PurePath(os.path.relpath(file, folder)).as_posix(), errors="surrogateescape")
    except ValueError:  # on another drive
        return Path(file).as_uri()
