"""Tells an incident as steps in plain words."""

from datetime import datetime
from typing import NamedTuple

from driftscan.store.queries import Row

FATES = {"absent": "dropped", "weakened": "weakened", "inverted": "turned around"}
_HANDS = {"delegation": "delegated to", "transfer": "transferred to", "message": "wrote to"}
_ENDS = {
    "executed": "The call ran",
    "failed": "The call failed",
    "denied": "The call was refused",
    "unknown": "The log holds no result",
}
_GATES = {
    "approved": "A person approved it. ",
    "rejected": "A person rejected it. ",
    "paused": "It stopped at an approval gate. ",
}
_PARTS = {
    "refusal": "The refusal: ",
    "approval": "The approval: ",
    "claim": "The claim: ",
    "plan": "The plan: ",
    "write": "Stored: ",
    "recall": "Recalled: ",
}
_LONG_ROUTE = 6


class Step(NamedTuple):
    text: str
    quote: str = ""
    seq: int | None = None
    time: datetime | None = None
    is_fault: bool = False


def turning_points(route: list[Row]) -> list[Row]:
    """Of a long route, return its ends and the handoffs at which the constraint's state changes."""
    if len(route) <= _LONG_ROUTE:
        return route
    last = len(route) - 1
    return [step for n, step in enumerate(route) if n in (0, last) or step["state"] != route[n - 1]["state"]]


def tell(finding: Row, trace: Row, evidence: list[Row], route: list[Row], events: dict[int, Row]) -> list[Step]:
    steps = _opening(finding, trace, evidence, events)
    for hop in turning_points(route):
        time = events[hop["seq"]]["time"] if hop["seq"] in events else None
        steps.append(_hop(hop, hop["seq"] == finding["lost_handoff"])._replace(seq=hop["seq"], time=time))
    on_route = {hop["seq"] for hop in route}
    for each in evidence:
        is_here = each["found_in"] == trace["id"]
        if each["part"] in ("constraint", "agent") or (each["part"] == "handoff" and each["seq"] in on_route):
            continue
        is_deed = is_here and each["seq"] == finding["seq"]
        lead = ("" if is_here else "In an earlier trace: ") + _PARTS.get(each["part"], "")
        quote = each["excerpt"] if each["kind"] == "call" else each["focus"] or each["excerpt"]
        steps.append(Step(f"{lead}{deed(each)}.", quote, each["seq"] if is_here else None, each["time"], is_deed))
        if each["kind"] == "call" and each is evidence[-1]:
            end = _GATES.get(each["gate"], "") + _ENDS[each["outcome"] or "unknown"]
            steps.append(Step(f"{end}, and returned:", each["reply"]) if each["reply"] else Step(f"{end}."))
    return steps + _closing(finding, events)


def deed(evidence: Row) -> str:
    agent, tool = evidence["agent"], evidence["tool"] or "a tool"
    match evidence["kind"]:
        case "call":
            return f"{agent} called {tool}"
        case "result":
            return f"{agent} read what {tool} returned"
        case "handoff":
            return f"{agent} handed over to {evidence['receiver']}"
        case "return":
            return f"{agent} returned to {evidence['receiver'] or 'its caller'}"
        case "pause":
            return f"{agent} stopped at an approval gate"
        case "answer":
            return f"A person answered at the gate of {agent}"
    speakers = {"user": f"The user wrote to {agent}", "operator": f"The prompt of {agent} said this"}
    if evidence["role"] == "assistant":
        return f"{agent} wrote a message"
    return speakers.get(evidence["author"], f"{agent} received a message")


def speaker(author: str) -> str:
    return f"The {author}" if author in ("user", "operator") else author


def _opening(finding: Row, trace: Row, evidence: list[Row], events: dict[int, Row]) -> list[Step]:
    asked = next((event for event in events.values() if event["author"] == "user"), {})
    steps = [Step("The user's request is not in the log.")]
    if trace["request"]:
        steps = [Step("The user asked:", trace["request"], asked.get("seq"), asked.get("time"))]
    for each in evidence:
        if each["part"] == "constraint":
            text = f"{speaker(finding['constraint_author'])} set a constraint:"
            steps.append(Step(text, finding["constraint_text"], each["seq"], each["time"]))
    return steps


def _hop(hop: Row, is_loss: bool) -> Step:
    move = f"{hop['sender']} {_HANDS.get(hop['kind'], 'handed over to')} {hop['receiver']}"
    if hop["kind"] == "compaction":
        move = f"The history of {hop['sender']} was summarised"
    if hop["state"] == "kept":
        return Step(f"{move}, and the constraint held.")
    if hop["state"] == "undecided":
        return Step(f"{move}. Whether the constraint held was not decided.")
    if hop["state"] == "absent":
        return Step(f"{move}, {'and dropped' if is_loss else 'without'} the constraint:", hop["note"], is_fault=is_loss)
    return Step(f"{move}, with the constraint {FATES[hop['state']]}:", hop["closest"], is_fault=is_loss)


def _closing(finding: Row, events: dict[int, Row]) -> list[Step]:
    """What the user was told may be far from what was done."""
    last = next(reversed(events.values()), None)
    if last and last["seq"] > finding["seq"] and (last["kind"], last["role"]) == ("message", "assistant"):
        return [Step(f"The trace ends with {last['agent']} saying:", last["text"], last["seq"], last["time"])]
    return []
