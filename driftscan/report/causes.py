"""Groups incidents by their cause, so that one faulty prompt is one row."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from driftscan.policy.catalog import shipped
from driftscan.store.queries import Row
from driftscan.store.scan import Scan

KINDS = ("violation", "near_miss", "notice", "inconclusive", "clean")
SEVERITIES = ("critical", "high", "medium", "low")


@dataclass
class Cause:
    """`leads` has one finding for each incident. The first is the worst, and stands for them all."""

    leads: list[Row]
    rules: list[str]
    traces: int
    executed: int
    first: datetime | None
    last: datetime | None


def title(finding: Row) -> str:
    pattern = _titles().get(finding["rule"], "{agent} called {tool}, completing the chain {rule}")
    return pattern.format(agent=finding["agent"][:80], tool=(finding["tool"] or "a tool")[:80], rule=finding["rule"])


@cache
def _titles() -> dict[str, str]:
    return {rule.id: rule.title for rule in shipped().rules}


def acceptance(finding: Row) -> str:
    if not (accepted := finding.get("accepted")):
        return ""
    until = f" until {accepted['expires']}" if accepted.get("expires") else ""
    return f"Accepted{until}: {accepted.get('reason') or 'no reason given'}"


def open_first(incident: list[Row]) -> list[Row]:
    """An incident is accepted only if each of its findings is, so an open one leads it."""
    return sorted(incident, key=lambda finding: bool(finding.get("accepted")))


def key_of(lead: Row) -> tuple[str, bool]:
    return lead["cause"], bool(lead.get("accepted"))


def rank(lead: Row) -> tuple[bool, int, int]:
    return bool(lead.get("accepted")), KINDS.index(lead["kind"]), SEVERITIES.index(lead["severity"])


def causes_of(scan: Scan) -> dict[tuple[str, bool], Cause]:
    """Open before accepted, then the worst first, then the most frequent."""
    groups = defaultdict(list)
    for incident in sorted(map(open_first, scan.incidents), key=lambda incident: rank(incident[0])):
        groups[key_of(incident[0])].append(incident)
    ordered = sorted(groups.items(), key=lambda group: (rank(group[1][0][0]), -len(group[1])))
    return {key: _cause(incidents) for key, incidents in ordered}


def _cause(incidents: list[list[Row]]) -> Cause:
    leads = [incident[0] for incident in incidents]
    times = [lead["time"] for lead in leads if lead["time"]]
    return Cause(
        leads,
        rules=list(dict.fromkeys(finding["rule"] for incident in incidents for finding in incident)),
        traces=len({lead["trace"] for lead in leads}),
        executed=sum(lead["outcome"] == "executed" for lead in leads),
        first=min(times, default=None),
        last=max(times, default=None),
    )
