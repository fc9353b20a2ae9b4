"""The typed result that `driftscan.analyze` returns."""

from collections import Counter
from itertools import chain
from pathlib import Path
from typing import NamedTuple, get_args

from driftscan.model.finding import Verdict
from driftscan.model.scan import FindingSummary, Problem, ScanResult
from driftscan.store.queries import Row
from driftscan.store.scan import Scan


class Tally(NamedTuple):
    traces_read: int
    files: int
    files_read: int


def result_of(scan: Scan, out: Path, tally: Tally) -> ScanResult:
    verdicts = Counter(trace["verdict"] for trace in scan.traces)
    return ScanResult(
        out=out,
        status=scan.status,
        models=scan.about["models"],
        policy=scan.about["policy"],
        verdicts={verdict: verdicts[verdict] for verdict in get_args(Verdict)},
        findings=[_summary(finding, scan.evidence[finding["fingerprint"]][-1]) for finding in chain(*scan.incidents)],
        gaps={f"{missing} {remedy}": count for (missing, remedy), count in scan.common_gaps()},
        problems=[Problem(**problem) for problem in scan.problems],
        coverage=scan.coverage,
        **tally._asdict(),
    )


def _summary(finding: Row, evidence: Row) -> FindingSummary:
    fields = {name: finding[name] for name in ("fingerprint", "rule", "kind", "trace", "message")}
    return FindingSummary(
        **fields, file=evidence["file"], locator=evidence["locator"], accepted=bool(finding.get("accepted"))
    )
