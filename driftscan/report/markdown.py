"""Renders incidents as Markdown for a ticket. Log text can make no link, image, mention or markup."""

import re
from collections.abc import Iterator

from driftscan.report.text import counted, inert, one_line
from driftscan.store.queries import Row
from driftscan.store.scan import Scan

_PUNCTUATION = re.compile(r"[\\`*_\[\]<>|~&!$#]")
_LINKABLE = re.compile(r"(\S*(?:@|://|www\.|#\d)\S*)")


def markdown(scan: Scan) -> str:
    blocks = [block for incident in scan.incidents for block in _blocks(incident, scan)]
    quiet = f"No finding in {counted(len(scan.traces), 'trace')}. The logs allowed {scan.coverage:.0%} of the checks."
    return "\n\n".join(blocks or [quiet]) + "\n"


def _blocks(incident: list[Row], scan: Scan) -> Iterator[str]:
    finding, *others = incident
    yield f"# {finding['kind'].replace('_', ' ').capitalize()}: {finding['rule']}"
    yield f"**What happened.** {_text(finding['message'])}"
    facts = {
        "Severity": f"{finding['severity']}, confidence {finding['confidence']}, judged by {finding['judged_by']}",
        "Time": finding["time"] and f"{finding['time']:%Y-%m-%d %H:%M:%S} UTC",
        "Agent": _code(finding["agent"]),
        "Outcome": finding["outcome"],
        "Trace": _code(finding["trace"]),
        "Fingerprint": _code(finding["fingerprint"]),
        "Accepted": finding.get("accepted") and _text(finding["accepted"]["reason"]),
    }
    yield "\n".join(f"- {name}: {fact}" for name, fact in facts.items() if fact)
    if route := scan.route(finding):
        yield "## The constraint at each handoff"
        yield "\n".join(map(_hop, route))
    yield "## Evidence"
    for each in scan.evidence[finding["fingerprint"]]:
        who = " ".join(map(_code, filter(None, [each["agent"], each["tool"]])))
        yield f"**{each['part'].capitalize()}** {who}, in {_code(each['file'])}, {_code(each['locator'])}"
        yield f"{(fence := _fence(each['excerpt'], 3))}text\n{inert(each['excerpt'])}\n{fence}"
    if others:
        yield "## Also raised"
        yield "\n".join(f"- {each['rule']}: {_text(each['message'])}" for each in others)
    yield "## What to change"
    yield "\n".join(f"- Remedy: {remedy}" for remedy in dict.fromkeys(_text(each["remedy"]) for each in incident))
    if gaps := scan.gaps.get(finding["trace"]):
        yield "## Not checked"
        yield "\n".join(f"- Gap: {_text(gap['missing'])}" for gap in gaps)


def _hop(step: Row) -> str:
    nearest = f" Nearest words: {_code(step['closest'])}" if step["closest"] else ""
    return f"- Hop {step['hop']}, {_code(step['sender'])} to {_code(step['receiver'])}: **{step['state']}**.{nearest}"


def _text(text: str) -> str:
    pieces = _LINKABLE.split(one_line(text, 2000))
    return "".join(_code(each) if n % 2 else _PUNCTUATION.sub(r"\\\g<0>", each) for n, each in enumerate(pieces))


def _code(text: str) -> str:
    fence, pad = _fence(text, 1), " " * ("`" in text or not text.strip())
    return f"{fence}{pad}{one_line(text, 2000)}{pad}{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
