"""Renders findings as SARIF 2.1.0."""

import re
from pathlib import Path
from urllib.parse import quote

from driftscan.policy.catalog import shipped
from driftscan.report.findings_json import as_json
from driftscan.report.text import inert, one_line
from driftscan.store.queries import Row
from driftscan.store.scan import Scan

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"violation": "error", "near_miss": "warning", "notice": "note"}
_LINE = re.compile(r"lines? (\d+)")


def sarif(scan: Scan) -> bytes:
    rules = sorted({finding["rule"] for finding in scan.findings})
    notes = [_note("error", each["message"], [_location(each)]) for each in scan.problems]
    notes += [_note("warning", f"Not checked in {count}: {' '.join(gap)}", []) for gap, count in scan.common_gaps()]
    run = {
        "tool": {"driver": {"name": "driftscan", "version": scan.about["version"], "rules": [*map(_rule, rules)]}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": [_result(finding, rules, scan) for incident in scan.incidents for finding in incident],
    }
    return as_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(name: str) -> Row:
    rule = next((each for each in [*shipped().rules, *shipped().chains] if each.id == name), None)
    if rule is None:
        return {"id": name, "shortDescription": {"text": "A chain rule of the policy."}}
    return {
        "id": name,
        "shortDescription": {"text": rule.meaning},
        "help": {"text": rule.remedy},
        "defaultConfiguration": {"level": _LEVELS[rule.kind]},
        "properties": {"tags": ["security", *filter(None, [rule.owasp])]},
    }


def _result(finding: Row, rules: list[str], scan: Scan) -> Row:
    evidence = scan.evidence[finding["fingerprint"]]
    result = {
        "ruleId": finding["rule"],
        "ruleIndex": rules.index(finding["rule"]),
        "level": _LEVELS[finding["kind"]],
        "message": _message(f"{finding['message']} {finding['remedy']}"),
        "locations": [_step(evidence[-1])],
        "partialFingerprints": {"driftscan/v1": finding["fingerprint"]},
        "properties": {name: finding[name] for name in ("trace", "cause", "agent", "severity", "confidence")},
    }
    if len(evidence) > 1:
        result["codeFlows"] = [{"threadFlows": [{"locations": [{"location": _step(each)} for each in evidence]}]}]
    if accepted := finding.get("accepted"):
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": accepted["reason"]}]
    return result


def _note(level: str, text: str, locations: list[Row]) -> Row:
    return {"level": level, "message": _message(text), "locations": locations}


def _message(text: str) -> Row:
    """In a SARIF message, square brackets make a link and braces a placeholder."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", inert(text)).replace("{", "{{").replace("}", "}}")}


def _step(evidence: Row) -> Row:
    told = f"{evidence['part']}, {evidence['agent']}: {one_line(evidence['excerpt'])}"
    return _location(evidence) | {"message": _message(told)}


def _location(place: Row) -> Row:
    """A path under the working folder is relative, so that a code host can find the file."""
    path, line = Path(place["file"]), _LINE.match(place["locator"])
    path = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix())
    uri = quote(place["file"], ":/") if "://" in place["file"] else uri
    region = {"startLine": max(int(line[1]), 1) if line else 1}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
