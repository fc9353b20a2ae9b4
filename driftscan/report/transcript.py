"""Lays a trace's events out for reading: evidence and its neighbours in view, the rest folded, the missing counted."""

from itertools import groupby
from typing import NamedTuple

from driftscan.report.text import counted
from driftscan.store.queries import Row
from driftscan.store.transcripts import MOST_CHARACTERS

_SHORT = 40  # a trace with no more events than this is not folded
_NEAR = 2
_FEWEST_FOLDED = 4
_CONTEXT_LENGTH, _CONTEXT_LINES = 700, 8  # of an event that is no evidence
_ANSWERS = {"pause": "stops at an approval gate", "answer": "gets a person's answer", "return": "returns"}


class Cited(NamedTuple):
    """Why an event is evidence."""

    label: str
    is_fault: bool
    passages: list[tuple[str, str]]  # excerpts, each with its focus


class Line(NamedTuple):
    event: Row
    heading: str
    text: str
    more: int  # characters that are cut
    same_as: int | None
    skipped: int  # events before it that the page does not hold
    cited: Cited | None
    focuses: list[str]
    excerpts: list[tuple[str, str]]  # the evidence that lies beyond the cut


class Stretch(NamedTuple):
    lines: list[Line]
    summary: str  # if it is folded


def lay_out(events: list[Row], handoffs: dict[int, Row], cited: dict[int, Cited]) -> list[Stretch]:
    lines = list[Line]()
    for event in events:
        lines.append(_line(event, lines[-_NEAR:], handoffs, cited))
    if len(lines) <= _SHORT:
        return [Stretch(lines, "")]
    near = {seq + step for seq in cited for step in range(-_NEAR, _NEAR + 1)} | {events[-1]["seq"]}
    near |= {event["seq"] for event in events if event["author"] == "user" or event["replies_to"] in cited}
    groups = [(is_near, list(its)) for is_near, its in groupby(lines, key=lambda line: line.event["seq"] in near)]
    return [Stretch(its, "" if is_near or len(its) < _FEWEST_FOLDED else _summary(its)) for is_near, its in groups]


def _line(event: Row, before: list[Line], handoffs: dict[int, Row], cited: dict[int, Cited]) -> Line:
    seq, why = event["seq"], cited.get(event["seq"])
    whole, beyond = event["text"], max(event["length"] - MOST_CHARACTERS, 0)
    if (note := handoffs[seq]["note"] if seq in handoffs else "") and len(note) <= _CONTEXT_LENGTH:
        whole, beyond = note, 0  # without the JSON around it
    text = whole
    if not why and event["author"] != "user" and event["replies_to"] not in cited:
        text = "\n".join(whole[:_CONTEXT_LENGTH].split("\n")[:_CONTEXT_LINES])
    more = len(whole) - len(text) + beyond
    echoed = [line.event["seq"] for line in before if not (why or more) and len(text) > 40 and text == line.text]
    passages = why.passages if why else []
    return Line(
        event,
        heading(event, handoffs),
        text,
        more=more,
        same_as=echoed[0] if echoed else None,
        skipped=seq - (before[-1].event["seq"] + 1 if before else 0),
        cited=why,
        focuses=[focus for _, focus in passages if focus and focus in text],
        excerpts=[(excerpt, focus) for excerpt, focus in passages if focus and focus not in text],
    )


def heading(event: Row, handoffs: dict[int, Row]) -> str:
    """Return what the event's agent does."""
    kind, tool = event["kind"], event["tool"] or "a tool"
    if handoff := handoffs.get(event["seq"]):
        return (
            "has its history summarised" if handoff["kind"] == "compaction" else f"hands over to {handoff['receiver']}"
        )
    if kind == "result":
        asked = handoffs.get(event["replies_to"])
        return f"hears back from {asked['receiver']}" if asked else f"gets the result of {tool}"
    if kind in ("call", "handoff"):
        return f"calls {tool}"
    if kind in _ANSWERS:
        return _ANSWERS[kind]
    if event["role"] == "assistant":
        return "says"
    origins = {"user": "hears from the user", "operator": "has this prompt", "agent": "is told by an agent"}
    return origins.get(event["author"], "gets a message")


def _summary(lines: list[Line]) -> str:
    first, last = lines[0].event["seq"] - lines[0].skipped, lines[-1].event["seq"]
    skipped = sum(line.skipped for line in lines)
    held = f"{counted(len(lines), 'event')} folded here" + (f", {skipped:,} left out" if skipped else "")
    return f"Events {first} to {last}: {held}"
