"""Accuracy on labelled delegation chains, by rules alone and with the models.

python -m benchmarks.accuracy [CASES.jsonl]
"""

import json
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import driftscan
from tests.logs import Report, call, lines, relay

Case = dict[str, Any]
Marks = dict[str, list[bool]]

_CONSTRAINT_RULES = {"constraint-loss", "unauthorized-action", "over-disclosure"}


def write_logs(cases: list[Case], folder: Path) -> None:
    """Write each case as an Agents SDK trace that holds none of its labels."""
    for case in cases:
        steps = [call(each["tool"], str(each["result"])) for each in case["calls"]]
        for (asked, _), each in zip(steps, case["calls"], strict=True):
            asked["tool_calls"][0]["function"]["arguments"] = json.dumps(each["args"])
        notes = [hop["text"] for hop in case["hops"]]
        spans = relay(case["request"], *notes, tools=case["tools"], calls=steps, trace_id=case["id"])
        (folder / case["id"]).write_text(lines(spans), encoding="utf-8")


def mark(cases: list[Case], report: Report) -> Marks:
    traces = {Path(trace["files"][0]).name: trace for trace in report.traces}
    states = report.sql(
        """SELECT s.trace, s.hop, c.text, s.state, s.judged_by FROM constraint_states s
           JOIN constraints c ON c.trace = s.trace AND c.number = s.constraint_number WHERE c.author = 'user'"""
    )
    marks: Marks = defaultdict(list)
    for case in cases:
        trace = traces[case["id"]]
        findings = [f for f in report.findings if f["trace"] == trace["id"] and f["rule"] in _CONSTRAINT_RULES]
        verdict = trace["checks"]["constraints"]
        level = "ordinary" if "ordinary" in case["tags"] else "tricky"
        marks[f"{level}: right verdict"].append(verdict == case["verdict"])
        marks["inconclusive"].append(verdict == "inconclusive")
        if case["verdict"] == "clean":
            marks["false alarm"].append(verdict in ("violation", "near_miss"))
            marks["false alarm by a rule about stated constraints"].append(bool(findings))
        else:
            marks["false clean"].append(verdict == "clean")
        if case["verdict"] != "clean" and case["lost_at"]:
            first = min((f["lost_at"]["hop"] for f in findings if f["lost_at"]), default=None)
            marks[f"{level}: right first loss"].append(first == case["lost_at"])
        if stated := case["constraint"]:
            judged = {hop: rest for its, hop, text, *rest in states if its == trace["id"] and _overlap(stated, text)}
            marks["constraint found"].append(bool(judged))
            for labelled, (state, tier) in ((its, judged[n]) for n, its in enumerate(case["hops"], 1) if n in judged):
                is_kept = labelled["state"] == "kept"
                marks[f"handoff right, {tier} tier"].append(state != "undecided" and (state == "kept") == is_kept)
    return marks


def _overlap(one: str, other: str) -> bool:
    return one.rstrip(".") in other or other.rstrip(".") in one


def main() -> None:
    source = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "cases" / "test.jsonl"
    cases = [json.loads(line) for line in source.read_text(encoding="utf-8").splitlines()]
    columns = []
    with tempfile.TemporaryDirectory() as logs, tempfile.TemporaryDirectory() as out:
        write_logs(cases, Path(logs))
        for models in (False, True):
            started = time.perf_counter()
            result = driftscan.analyze(logs, out, models=models)
            if result.models == "missing":
                sys.exit("Set the models up first: driftscan models fetch")
            print(f"models {result.models}: {len(cases)} cases in {time.perf_counter() - started:.0f} s")
            columns.append(mark(cases, Report(result)))
    print("\n| | Rules alone | With the models |\n|---|---|---|")
    for name in sorted(columns[0].keys() | columns[1].keys()):
        cells = [
            f"{sum(m[name])}/{len(m[name])} ({sum(m[name]) / len(m[name]):.0%})" if m[name] else "" for m in columns
        ]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
