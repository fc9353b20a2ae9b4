"""Marks the findings that a baseline accepts, and adds findings to one."""

from datetime import UTC, date, datetime
from typing import Literal

from driftscan.model.scan import UsageError
from driftscan.policy.baseline import Acceptance, Baseline
from driftscan.report.text import one_line
from driftscan.store.queries import Row

_KNOWN = "Known when the baseline was written."


def mark_accepted(findings: list[Row], baseline: Baseline) -> None:
    for finding in findings:
        acceptance = _covering(finding, baseline)
        finding["accepted"] = acceptance and {"reason": acceptance.reason, "expires": acceptance.expires}


def accept_all(findings: list[Row], baseline: Baseline, reason: str | None, expires: date | None) -> int:
    """Accept each alarm that is not accepted yet, and return how many there were."""
    new = [each for each in findings if each["kind"] != "notice" and not _covering(each, baseline)]
    for finding in new:
        baseline.add(_acceptance("finding", finding, reason or _KNOWN, expires))
    return len(new)


def accept(identifier: str, findings: list[Row], baseline: Baseline, reason: str, expires: date | None) -> int:
    """Accept a fingerprint or a cause, and return how many findings have it. `findings` come worst first."""
    alarms = [each for each in findings if each["kind"] != "notice"]
    kinds: dict[Literal["cause", "finding"], str] = {"cause": "cause", "finding": "fingerprint"}
    matches = {(kind, each[key]) for each in alarms for kind, key in kinds.items() if each[key].startswith(identifier)}
    if len(matches) != 1:
        raise UsageError(f"{identifier} starts {len(matches)} fingerprints or causes of violations and near misses")
    ((kind, whole),) = matches
    named = [each for each in alarms if each[kinds[kind]] == whole]
    baseline.add(_acceptance(kind, named[0], reason, expires))
    return len(named)


def _covering(finding: Row, baseline: Baseline) -> Acceptance | None:
    return baseline.covering(finding["fingerprint"], finding["cause"], finding["kind"], datetime.now(UTC).date())


def _acceptance(accepts: Literal["cause", "finding"], finding: Row, reason: str, expires: date | None) -> Acceptance:
    """The file goes into git, so it quotes no message."""
    about = " ".join(filter(None, [finding["rule"], "by", finding["agent"], finding["tool"]]))
    identifier = finding["cause" if accepts == "cause" else "fingerprint"]
    return Acceptance(accepts, identifier, finding["kind"], reason, expires, one_line(about, 120))
