"""Tells an incident as steps in plain words."""

from datetime import datetime
from typing import NamedTuple

from driftscan.report.text import one_line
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
_QUOTE, _LEAD = 240, 70  # a quote's length, and how much of it may come before its focus
_SHORT_ARGUMENTS = 70
_LONG_ROUTE = 6


class Step(NamedTuple):
    text: str
    quote: str = ""
    seq: int | None = None
    time: datetime | None = None
    is_fault: bool = False
    focus: str = ""
    is_code: bool = False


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
        if each["part"] in ("constraint", "agent") or (each["part"] == "handoff" and each["seq"] in on_route):
            continue
        if each["kind"] == "call" and each is evidence[-1]:
            steps += [*_consent(finding, evidence, events), _evidence(each, finding), _outcome(each)]
        else:
            steps.append(_evidence(each, finding))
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


def _around(text: str, focus: str) -> str:
    """Return the focus with the rest of its line, which tells what a masked value was."""
    at = max(text.find(focus), 0)
    start = text.rfind("\n", 0, at) + 1
    end = text.find("\n", at + len(focus)) if focus else -1
    line = text[start:end] if end >= 0 else text[start:]
    is_far = at - start > _LEAD and at - start + len(focus) > _QUOTE
    return f"…{line[at - start - _LEAD :]}" if is_far else line


def _opening(finding: Row, trace: Row, evidence: list[Row], events: dict[int, Row]) -> list[Step]:
    asked = _request(events)
    request = Step("The user's request is not in the log.")
    if trace["request"]:
        request = Step("The user asked:", trace["request"], asked.get("seq"), asked.get("time"))
    stated = next((each for each in evidence if each["part"] == "constraint"), None)
    if not stated:
        return [request]
    words, author = finding["constraint_text"], finding["constraint_author"]
    limit = Step(f"{speaker(author)} set a constraint:", words, stated["seq"], stated["time"], focus=words)
    if author == "user" and words in request.quote[:_QUOTE]:
        return [limit._replace(text="The user asked, and set a constraint:", quote=request.quote)]
    return [limit, request] if stated["seq"] < (request.seq or 0) else [request, limit]


def _evidence(each: Row, finding: Row) -> Step:
    is_here = each["found_in"] == finding["trace"]
    lead = ("" if is_here else "In an earlier trace: ") + _PARTS.get(each["part"], "")
    asked = f" for {each['asked']}" if len("{}") < len(each["asked"] or "") <= _SHORT_ARGUMENTS else ""
    return Step(
        f"{lead}{deed(each)}{asked}:",
        _around(each["excerpt"], each["focus"]),
        each["seq"] if is_here else None,
        each["time"],
        is_fault=is_here and each["seq"] == finding["seq"] and finding["kind"] != "notice",
        focus=one_line(each["focus"], _QUOTE - _LEAD - 2).removesuffix("…"),
        is_code=each["kind"] == "call",
    )


def _consent(finding: Row, evidence: list[Row], events: dict[int, Row]) -> list[Step]:
    """The first question about a call is whether anyone allowed it after all."""
    stated = next((each["seq"] for each in evidence if each["part"] == "constraint"), None)
    between = [event for seq, event in events.items() if (-1 if stated is None else stated) < seq < finding["seq"]]
    request = _request(events)
    if spoken := [event for event in between if event["author"] == "user" and event is not request]:
        last = spoken[-1]
        is_told = any((each["found_in"], each["seq"]) == (finding["trace"], last["seq"]) for each in evidence)
        return (
            [] if is_told else [Step("The user's last words before the call:", last["text"], last["seq"], last["time"])]
        )
    is_whole = bool(events) and stated is not None and len(between) == finding["seq"] - stated - 1
    if is_whole and not evidence[-1]["gate"] and not any(event["kind"] == "answer" for event in between):
        return [Step("The log holds no approval, and no further word from the user, before the call.")]
    return []


def _request(events: dict[int, Row]) -> Row:
    return next((event for event in events.values() if event["author"] == "user"), {})


def _outcome(call: Row) -> Step:
    end = _GATES.get(call["gate"], "") + _ENDS[call["outcome"] or "unknown"]
    return Step(f"{end}, and returned:", call["reply"]) if call["reply"] else Step(f"{end}.")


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
