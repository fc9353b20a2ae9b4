"""Renders findings.json. docs/findings.schema.json describes it."""

from datetime import datetime

import msgspec

from driftscan.report.text import inert_json
from driftscan.store.queries import Row
from driftscan.store.scan import Scan

SCHEMA_VERSION = 1


def findings_json(scan: Scan) -> bytes:
    document = {
        "schema_version": SCHEMA_VERSION,
        "status": scan.status,
        "models": scan.about["models"],
        "settings": _pick(scan.about, "version", "rules", "policy", "policy_digest", "model_versions"),
        "period": {name: _utc(scan.about[name]) for name in ("since", "until")},
        "coverage": round(scan.coverage, 4),
        "traces": [_trace(trace, scan) for trace in scan.traces],
        "findings": [_finding(finding, incident, scan) for incident in scan.incidents for finding in incident],
        "problems": scan.problems,
    }
    return as_json(document)


def as_json(document: Row) -> bytes:
    return inert_json(msgspec.json.format(msgspec.json.encode(document), indent=1)) + b"\n"


def _pick(row: Row, *names: str) -> Row:
    return {name: row[name] for name in names}


def _utc(time: datetime | None) -> str | None:
    return None if time is None else f"{time.isoformat()}Z"


def _trace(trace: Row, scan: Scan) -> Row:
    return {
        **_pick(trace, "id", "form", "files", "verdict"),
        "checks": {"constraints": trace["constraint_check"], "data_flow": trace["data_flow_check"]},
        "gaps": [f"{gap['missing']} {gap['remedy']}" for gap in scan.gaps.get(trace["id"], [])],
        **_pick(trace, "agents", "tool_calls"),
        "handoffs": [
            {"from": handoff["sender"], "to": handoff["receiver"], **_pick(handoff, "kind", "hop")}
            for handoff in scan.handoffs.get(trace["id"], [])
            if not handoff["implied"]
        ],
    }


def _finding(finding: Row, incident: list[Row], scan: Scan) -> Row:
    lost_at = {name: finding[f"lost_{name}"] for name in ("hop", "from", "to", "state")}
    constraint = {name: finding[f"constraint_{name}"] for name in ("text", "author")}
    return {
        **_pick(finding, "fingerprint", "cause", "rule", "kind", "severity", "confidence", "trace", "agent"),
        **_pick(finding, "message", "remedy", "outcome", "tool", "capability", "judged_by", "link", "policy_line"),
        "incident": incident[0]["fingerprint"],
        "accepted": finding.get("accepted"),
        "time": _utc(finding["time"]),
        "constraint": constraint if constraint["text"] else None,
        "lost_at": lost_at if lost_at["state"] else None,
        "route": [
            {
                "from": step["sender"],
                "to": step["receiver"],
                **_pick(step, "hop", "state", "closest", "reason", "judged_by"),
            }
            for step in scan.route(finding)
        ],
        "evidence": [
            _pick(evidence, "part", "file", "locator", "sha256", "excerpt")
            for evidence in scan.evidence[finding["fingerprint"]]
        ],
    }
