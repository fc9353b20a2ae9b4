"""Reads LangGraph's `interrupt()` and `Command(resume=...)` as pauses and answers."""

import re

from driftscan.ingest.gates import answer_event, pause_event
from driftscan.ingest.record import Record, to_text
from driftscan.ingest.reprs import from_repr
from driftscan.model.trace import Event, Gate

_INTERRUPT_ID = re.compile(r"[0-9a-f]{32}")
_DECISIONS: dict[str, Gate] = {"approve": "approved", "edit": "approved", "reject": "rejected", "respond": "rejected"}


def unwrap(record: Record) -> Record:
    """Return the fields of an object that was logged as a repr, with or without `dumps`' envelope."""
    text = record.value if isinstance(record.value, str) else record.text("repr")
    return record.holding(from_repr(text.partition("Traceback (most recent call last)")[0])) if text else record


class Pauses:
    """Reports each interrupt once, though every enclosing graph repeats it."""

    def __init__(self) -> None:
        self._reported: set[str] = set()

    def read(self, interrupts: Record) -> list[Event]:
        events = []
        for interrupt in map(unwrap, interrupts if isinstance(interrupts.value, list) else [interrupts]):
            key = to_text([interrupt["id"].value, interrupt["ns"].value, interrupt["value"].value])
            if "value" in interrupt and key not in self._reported:
                self._reported.add(key)
                events += _pauses(interrupt, interrupt["value"])
        return events


def answers(resume: Record) -> list[Event]:
    value = resume.value
    if isinstance(value, dict) and value and all(_INTERRUPT_ID.fullmatch(str(key)) for key in value):
        return [event for _, each in resume.fields() for event in answers(each)]
    return [*map(_decision, resume["decisions"])] or [answer_event(resume, value)]


def _decision(decision: Record) -> Event:
    words = decision.text("message", "type") or decision.value
    event = answer_event(decision, words, _DECISIONS.get(decision.text("type") or ""))
    event.arguments = decision["edited_action"]["args"].value
    return event


def _pauses(place: Record, question: Record) -> list[Event]:
    events = []
    for request in question["action_requests"]:
        event = pause_event(place, request.text("description") or request.value)
        event.tool, event.arguments = request.text("name", "action"), request["args"].value
        events.append(event)
    return events or [pause_event(place, question.value)]
