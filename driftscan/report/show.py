"""What `driftscan show` prints. Log text is passed as `Text`, so it is never read as markup."""

from collections import defaultdict

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from driftscan.report.terminal import STYLES
from driftscan.report.text import counted, one_line
from driftscan.store.queries import Row
from driftscan.store.scan import Scan

_SPOKEN = 600


def print_incident(incident: list[Row], scan: Scan, console: Console) -> None:
    finding, *others = incident
    console.print(_heading(finding))
    _line(console, 1, finding["message"], length=2000)
    facts = [f"trace {finding['trace']}", f"cause {finding['cause']}", f"judged by {finding['judged_by']}"]
    _line(console, 1, ", ".join(facts + ([f"{finding['time']:%Y-%m-%d %H:%M:%S} UTC"] if finding["time"] else [])))
    if route := scan.route(finding):
        console.print("\nThe constraint at each handoff", style="bold")
    for step in route:
        _line(
            console,
            1,
            step["closest"] or "",
            f"hop {step['hop']}, {step['sender']} → {step['receiver']}: {step['state']}",
        )
    console.print("\nEvidence", style="bold")
    for each in scan.evidence[finding["fingerprint"]]:
        _line(console, 1, each["excerpt"], " ".join(filter(None, [f"{each['part']}:", each["agent"], each["tool"]])))
        console.print(
            Text(one_line(f"    {each['file']}, {each['locator']}", 4096).join(["    ", ""]), "dim"), soft_wrap=True
        )
    for other in others:
        console.print(Text("\nAlso ") + _heading(other))
        _line(console, 1, other["message"])
    console.print("\nWhat to change", style="bold")
    _line(console, 1, finding["remedy"], length=2000)


def print_trace(scan: Scan, events: list[Row], console: Console, whole: bool) -> None:
    (trace,) = scan.traces
    console.print(Text.assemble(one_line(trace["id"]), "  ", _label(trace["verdict"])))
    checks = f"constraints {trace['constraint_check']}, data flow {trace['data_flow_check']}".replace("_", " ")
    _line(console, 1, f"{trace['form']}, {counted(trace['tool_calls'], 'call')}; {checks}")
    for file in trace["files"]:
        console.print(Text(f"  {one_line(file, 4096)}", "dim"), soft_wrap=True)
    for gap in scan.gaps.get(trace["id"], []):
        _line(console, 1, f"{gap['missing']} {gap['remedy']}", "Not checked:")
    console.print()
    flagged = defaultdict(list)
    for finding in scan.findings:
        flagged[finding["seq"]].append(finding)
    for event in events:
        depth = min(event["hop"], 10)
        _line(console, depth, event["text"], _speaker(event), len(event["text"]) * 10 if whole else _SPOKEN)
        for finding in flagged.get(event["seq"], []):
            console.print(Padding(_heading(finding), (0, 0, 0, 2 * depth + 2), expand=False))
            _line(console, depth + 1, finding["message"])


def _speaker(event: Row) -> str:
    who = event["author"] if event["author"] in ("user", "operator") else event["agent"]
    deeds = {
        "handoff": f"{who} → {event['receiver']}",
        "call": f"{who} calls {event['tool']} ({event['gate'] or event['outcome']})",
        "result": f"{event['tool'] or 'a tool'} returns",
        "message": who,
    }
    return f"{event['seq']} {deeds.get(event['kind']) or event['kind']}:"


def _label(kind: str) -> Text:
    return Text(kind.replace("_", " "), STYLES.get(kind, "bold"))


def _heading(finding: Row) -> Text:
    accepted = f"  accepted: {one_line(finding['accepted']['reason'])}" if finding.get("accepted") else ""
    return Text.assemble(_label(finding["kind"]), f"  {finding['rule']}  ", (finding["fingerprint"], "dim"), accepted)


def _line(console: Console, depth: int, text: str, label: str = "", length: int = _SPOKEN + 2) -> None:
    line = Text.assemble((one_line(label), "bold"), " " * bool(label), one_line(text, length))
    for wrapped in line.wrap(console, max(console.width - 2 * depth, 20)):
        wrapped.rstrip()
        console.print(Text("  " * depth) + wrapped, soft_wrap=True)
