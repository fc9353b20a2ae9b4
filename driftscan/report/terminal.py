"""The summary that a scan prints. Log text is passed as `Text`, so it is never read as markup."""

from collections import defaultdict
from pathlib import PurePath

from rich.console import Console
from rich.text import Text

from driftscan.model.scan import FLEET, INDEX, ScanResult
from driftscan.report.text import counted, one_line

_SHOWN = 5
STYLES = {"violation": "bold red", "near_miss": "bold yellow"}


def print_summary(result: ScanResult, console: Console) -> None:
    verdicts, unchanged = result.verdicts, result.files - result.files_read
    console.print(
        Text.assemble(
            f"{counted(sum(verdicts.values()), 'trace')} in {counted(result.files, 'file')}",
            f" ({unchanged:,} unchanged): " if unchanged else ": ",
            (counted(verdicts["violation"], "violation"), STYLES["violation"] if verdicts["violation"] else ""),
            ", ",
            (
                counted(verdicts["near_miss"], "near miss", "near misses"),
                STYLES["near_miss"] if verdicts["near_miss"] else "",
            ),
            f", {verdicts['inconclusive']:,} inconclusive, {verdicts['clean']:,} clean",
        )
    )
    if outside := result.traces_read - sum(verdicts.values()):
        console.print(f"{counted(outside, 'more trace lies', 'more traces lie')} outside the period.")
    raised = [finding for finding in result.findings if finding.kind != "notice"]
    new = [finding for finding in raised if not finding.accepted]
    if len(new) < len(raised):
        console.print(f"{counted(len(new), 'new finding')}; the baseline accepts {len(raised) - len(new):,}.")
    by_event = defaultdict(list)  # several rules may describe one call
    for finding in new:
        by_event[finding.trace, finding.file, finding.locator].append(finding)
    alarms = list(by_event.values())
    for finding, *others in alarms[:_SHOWN]:
        rules = ", ".join(dict.fromkeys(each.rule for each in [finding, *others]))
        label = (finding.kind.replace("_", " "), STYLES[finding.kind])
        place = f"{PurePath(finding.file).name}, {finding.locator.partition(', $')[0]}  {finding.fingerprint}"
        console.print(Text.assemble("\n", label, f"  {rules}  ", (one_line(place), "dim")), soft_wrap=True)
        _indented(console, finding.message)
    if len(alarms) > _SHOWN:
        console.print(Text(f"\n… and {len(alarms) - _SHOWN:,} more in the report"))
    _section(console, "Not checked", [f"{counted(count, 'trace')}: {gap}" for gap, count in result.gaps.items()])
    places = [(", ".join(filter(None, problem[:2])), problem.message) for problem in result.problems]
    _section(console, "Not read, so the scan is partial", [f"{place}: {cause}" for place, cause in places], wrap=False)
    if result.models == "missing":
        console.print("\nJudged by rules alone, which miss many paraphrases. Add the models: driftscan models fetch")
    if result.policy:
        console.print(Text(f"\nPolicy: {one_line(result.policy)}"))
    console.print(Text(f"\nFleet:  {one_line(str(result.out / FLEET), 4096)}"), soft_wrap=True)
    console.print(Text(f"Report: {one_line(str(result.out / INDEX), 4096)}"), soft_wrap=True)


def _section(console: Console, title: str, lines: list[str], wrap: bool = True) -> None:
    if lines:
        console.print(Text(f"\n{title}", "bold"))
    for line in lines[:_SHOWN]:
        if wrap:
            _indented(console, line)
        else:  # a path must survive copying
            console.print(Text(f"  {one_line(line, 4096)}"), soft_wrap=True)
    if len(lines) > _SHOWN:
        _indented(console, f"… and {len(lines) - _SHOWN:,} more in the report")


def _indented(console: Console, line: str) -> None:
    for wrapped in Text(one_line(line)).wrap(console, console.width - 2):
        console.print(Text(f"  {wrapped.plain.rstrip()}"), soft_wrap=True)
