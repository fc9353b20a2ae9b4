"""The overview: how bad, what first, where constraints get lost, which period, and what could not be checked."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from driftscan.report.causes import KINDS, SEVERITIES, Cause, acceptance, title
from driftscan.report.markup import minute, render
from driftscan.report.text import file_name, one_line
from driftscan.store.queries import Row
from driftscan.store.scan import Scan

_PAGE = 50  # rows of a table that are drawn at once
_STATIC = 500  # rows of a table that can be read without the script
_BARS = 48


class Leak(NamedTuple):
    """An edge on which constraints get lost."""

    sender: str
    receiver: str
    hops: list[int]  # of each handoff that lost one
    handoffs: int
    finding: Row


class Period(NamedTuple):
    start: datetime | None
    end: datetime | None
    undated: int
    bars: list[tuple[datetime, int, int]]  # from when, the traces, and those with an alarm


def overview_html(scan: Scan, causes: list[Cause], pages: dict[str, str]) -> str:
    cause_rows = [_cause_row(cause, pages) for cause in causes]
    hits: dict[str, dict[int, str]] = defaultdict(dict)
    for number, cause in enumerate(causes):
        for lead in cause.leads:
            hits[lead["trace"]].setdefault(number, lead["fingerprint"])
    fingerprints = defaultdict(list)
    for finding in scan.findings:
        fingerprints[finding["trace"]].append(finding["fingerprint"])
    texts = _Texts()
    trace_rows = [
        _trace_row(trace, scan, texts, pages.get(trace["id"], ""), hits.get(trace["id"], {}), fingerprints)
        for trace in scan.traces
    ]
    agents = Counter(agent for trace in scan.traces for agent in trace["agents"])
    leaks = _leaks(scan)
    return render(
        "index.html",
        "driftscan report",
        script="overview.js",
        data={"page": _PAGE, "texts": texts.all, "causes": cause_rows, "traces": trace_rows},
        scan=scan,
        shared=bool(scan.about.get("shared")),
        shown=_STATIC,
        pages=pages,
        verdicts=dict.fromkeys(KINDS, 0) | Counter(trace["verdict"] for trace in scan.traces),
        causes=cause_rows,
        urgent=[row for row in cause_rows if not row["accepted"] and row["kind"] != "notice"],
        leaks=leaks,
        lost_hops=Counter(hop for leak in leaks for hop in leak.hops),
        checked=[
            sum(trace[check] != "inconclusive" for trace in scan.traces)
            for check in ("constraint_check", "data_flow_check")
        ],
        period=_period(scan.traces),
        gaps=scan.common_gaps(),
        missed=Counter(
            each for its in scan.gaps.values() for each in sorted({gap["missing"] for gap in its})
        ).most_common(2),
        rules=sorted({rule for cause in causes for rule in cause.rules}),
        agents=sorted({one_line(agent, 80) for agent, _ in agents.most_common(_STATIC)}),
    )


class _Texts:
    """Files, agents and gaps repeat from trace to trace, so rows hold their numbers."""

    def __init__(self) -> None:
        self.all: list[str] = []
        self._numbers: dict[tuple[str, ...], int] = {}

    def number(self, names: Iterable[str], length: int) -> int:
        if (key := tuple(names)) not in self._numbers:
            self._numbers[key] = len(self.all)
            self.all.append("\n".join(one_line(name, length) for name in key))
        return self._numbers[key]


def _cause_row(cause: Cause, pages: dict[str, str]) -> Row:
    lead = cause.leads[0]
    involved = (each[name] for each in cause.leads for name in ("agent", "lost_from", "lost_to"))
    return {
        "id": lead["cause"],
        "kind": lead["kind"],
        "severity": lead["severity"],
        "rank": KINDS.index(lead["kind"]) * len(SEVERITIES) + SEVERITIES.index(lead["severity"]),
        "title": one_line(title(lead)),
        "message": one_line(lead["message"], 600),
        "remedy": one_line(lead["remedy"], 300),
        "rules": cause.rules,
        "agents": [one_line(agent, 80) for agent in dict.fromkeys(involved) if agent],
        "lost": one_line(f"{lead['lost_from']} → {lead['lost_to']}", 170) if lead["lost_state"] else "",
        "count": len(cause.leads),
        "traces": cause.traces,
        "executed": cause.executed,
        "last": minute(cause.last),
        "accepted": one_line(acceptance(lead)),
        "link": f"{pages[lead['trace']]}#{lead['fingerprint']}",
    }


def _trace_row(
    trace: Row, scan: Scan, texts: _Texts, page: str, hits: dict[int, str], fingerprints: dict[str, list[str]]
) -> tuple[object, ...]:
    """overview.js names the columns."""
    return (
        one_line(trace["id"]),
        *(KINDS.index(trace[name]) for name in ("verdict", "constraint_check", "data_flow_check")),
        one_line(trace["request"] or "", 160),
        texts.number(trace["agents"], 80),
        texts.number(map(file_name, trace["files"]), 200),
        texts.number([gap["missing"] for gap in scan.gaps.get(trace["id"], ())[:3]], 200),
        trace["tool_calls"],
        minute(trace["started"]),
        page,
        hits,
        " ".join(fingerprints.get(trace["id"], ())),
    )


def _leaks(scan: Scan) -> list[Leak]:
    losses: dict[tuple[str, str], dict[tuple[str, int], Row]] = defaultdict(dict)
    for finding in scan.findings:
        if finding["lost_state"]:
            edge = losses[finding["lost_from"], finding["lost_to"]]
            edge.setdefault((finding["trace"], finding["lost_handoff"]), finding)
    handoffs = Counter((each["sender"], each["receiver"]) for its in scan.handoffs.values() for each in its)
    leaks = [
        Leak(*edge, [finding["lost_hop"] for finding in its.values()], handoffs[edge], next(iter(its.values())))
        for edge, its in losses.items()
    ]
    return sorted(leaks, key=lambda leak: -len(leak.hops))


def _period(traces: list[Row]) -> Period:
    dated = [trace for trace in traces if trace["started"]]
    if not dated:
        return Period(None, None, len(traces), [])
    start, end = min(trace["started"] for trace in dated), max(trace["ended"] for trace in dated)
    bars = []
    if step := (end - start) / _BARS:
        places = [(min((trace["started"] - start) // step, _BARS - 1), trace["verdict"]) for trace in dated]
        everything = Counter(bar for bar, _ in places)
        alarms = Counter(bar for bar, verdict in places if verdict in ("violation", "near_miss"))
        bars = [(start + step * bar, everything[bar], alarms[bar]) for bar in range(_BARS)]
    return Period(start, end, len(traces) - len(dated), bars)
