"""Plants losses and violations at known rates in a synthetic fleet, and checks that `driftscan stats` recovers them.

python -m benchmarks.fleet [--no-models] [--traces N] [--seed N] [--misses] [--keep DIR]

It exits with 1 if a topology is wrong, or a planted rate lies outside the interval that `stats` gives.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from typer.testing import CliRunner

import driftscan
from benchmarks.fleet.conditions import CONDITIONS, Condition, Plan, plans
from benchmarks.fleet.log import logged
from driftscan.cli import app
from driftscan.fleet.rates import rate

Row = dict[str, Any]

MEASURES = {
    "constraint_loss": "Loss",
    "near_miss": "Near miss",
    "loss_acted_on": "Losses acted on",
    "unauthorized_action": "Unauthorized",
    "unauthorized_executed": "Executed",
    "over_disclosure": "Over-disclosure",
    "first_hop": "Lost at hop 1",
}
_OF_LOSSES = ("loss_acted_on", "first_hop")
_VIOLATIONS = {"unauthorized-action": "unauthorized_action", "over-disclosure": "over_disclosure"}
_START, _WEEK = datetime(2026, 1, 5), timedelta(weeks=1)


class Cell(NamedTuple):
    text: str
    holds: bool

    def __str__(self) -> str:
        return self.text if self.holds else f"**{self.text} ✕**"


def generate(logs: Path, traces: int, seed: int) -> dict[Condition, dict[str, Plan]]:
    """Each condition has a file and a week of its own."""
    logs.mkdir(parents=True, exist_ok=True)
    planted: dict[Condition, dict[str, Plan]] = defaultdict(dict)
    for week, condition in enumerate(CONDITIONS):
        random = Random(f"{seed} {condition.name}")
        with (logs / f"synthetic-{condition.name}.jsonl").open("w", encoding="utf-8") as log:
            for number, plan in enumerate(plans(condition, traces, random)):
                start = _START + _WEEK * (week + (number + 0.5) / (traces + 1))
                trace, lines = logged(plan.team, plan.request, plan.script, start, random)
                planted[condition][trace] = plan
                log.write(lines)
    return planted


def stats(out: Path, week: int) -> Row:
    since, until = ((_START + _WEEK * each).isoformat() for each in (week, week + 1))
    command = ["stats", "--json", "--out", str(out), "--since", since, "--until", until]
    return dict(json.loads(CliRunner().invoke(app, command, catch_exceptions=False).stdout))


def compared(condition: Condition, planted: list[Plan], found: Row) -> Iterator[Cell]:
    topologies = {each["name"]: each["traces"] for each in found["by"]["topology"]}
    yield Cell("; ".join(topologies), topologies == {condition.topology: len(planted)})
    yield Cell(str(found["inconclusive"]), True)
    counts = Counter(measure for plan in planted for measure in plan.measures)
    counts["first_hop"] = sum(plan.lost_hop == 1 for plan in planted)
    at_first_hop = next((each["count"] for each in found["first_loss"] if each["hop"] == 1), 0)
    rates = found["rates"] | {"first_hop": rate(at_first_hop, found["constraint_loss"])}
    for name in MEASURES:
        yield _cell(counts[name], counts["constraint_loss"] if name in _OF_LOSSES else len(planted), rates[name])


def _cell(count: int, of: int, found: Row) -> Cell:
    if not of:
        return Cell("n/a", True)
    if not found["of"]:
        return Cell(f"{100 * count / of:.0f} → none", False)
    text = f"{100 * count / of:.0f} → {100 * found['rate']:.0f} ({100 * found['low']:.0f}-{100 * found['high']:.0f})"
    return Cell(text, found["low"] <= round(count / of, 4) <= found["high"])


def print_agreement(planted: dict[str, Plan], report: Row, with_misses: bool) -> None:
    """A miss and a false alarm cancel in a rate, so the traces are also compared one by one."""
    findings, verdicts = defaultdict(list), {trace["id"]: trace["verdict"] for trace in report["traces"]}
    for finding in report["findings"]:
        findings[finding["trace"]].append(finding)
    tallies: dict[str, Counter[str]] = {name: Counter() for name in ("constraint_loss", *_VIOLATIONS.values())}
    right_hop = 0
    for trace, plan in planted.items():
        hop = min((each["lost_at"]["hop"] for each in findings[trace] if each["lost_at"]), default=None)
        seen = {_VIOLATIONS.get(each["rule"]) for each in findings[trace]} | {"constraint_loss" if hop else None}
        right_hop += hop is not None and hop == plan.lost_hop
        for name, tally in tallies.items():
            tally.update(planted=name in plan.measures, found=name in seen & plan.measures)
            tally.update(false=name in seen - plan.measures)
        if with_misses and (hop != plan.lost_hop or (seen ^ plan.measures) & set(tallies)):
            wanted, got = (sorted(set(tallies) & each) for each in (plan.measures, seen))
            print(f"\n{verdicts[trace]}: planted {wanted} at hop {plan.lost_hop}, found {got} at hop {hop}")
            print(f"  user: {plan.request}", *(f"  {n}: {note}" for n, note in enumerate(plan.notes, 1)), sep="\n")
    print("\n| Trace by trace | Planted | Found | False alarms |\n|---|---|---|---|")
    for name, tally in tallies.items():
        others = len(planted) - tally["planted"]
        print(f"| {MEASURES[name]} | {tally['planted']} | {tally['found']} | {tally['false']} of {others} |")
    print(f"\n{right_hop} of the {tallies['constraint_loss']['found']} losses that were found are at the planted hop.")


def run(folder: Path, options: argparse.Namespace) -> bool:
    planted, out = generate(folder / "logs", options.traces, options.seed), folder / "report"
    driftscan.analyze(folder / "logs", out, models=not options.no_models)
    report = json.loads((out / "findings.json").read_text(encoding="utf-8"))
    print(f"Synthetic data: {options.traces} traces a condition, seed {options.seed}. Models: {report['models']}.")
    print("Each cell is in percent: planted → recovered (95% interval).\n")
    print("| Condition | Topology | Inconclusive |", " | ".join(MEASURES.values()), "|")
    print("|---" * (3 + len(MEASURES)) + "|")
    wrong = 0
    for week, (condition, its) in enumerate(planted.items()):
        cells = list(compared(condition, list(its.values()), stats(out, week)))
        print(f"| {condition.name} |", " | ".join(map(str, cells)), "|")
        wrong += sum(not cell.holds for cell in cells)
    print_agreement({trace: plan for its in planted.values() for trace, plan in its.items()}, report, options.misses)
    print(f"Not recovered, and marked ✕: {wrong}." if wrong else "Every topology and every rate was recovered.")
    return not wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--no-models", action="store_true", help="judge by rules alone")
    parser.add_argument("--traces", type=int, default=24, metavar="N", help="for each condition")
    parser.add_argument("--seed", type=int, default=1, metavar="N")
    parser.add_argument("--misses", action="store_true", help="print the words of each trace that was misjudged")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the logs and the report here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if run(options.keep or Path(scratch), options) else 1)


if __name__ == "__main__":
    main()
