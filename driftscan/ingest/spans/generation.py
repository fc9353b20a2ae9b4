"""What a model saw and what it replied, from its span."""

import re
from dataclasses import dataclass, field
from typing import Any

from driftscan.ingest.messages import read_messages, read_tools
from driftscan.ingest.parts import content_text
from driftscan.ingest.record import Record, to_text
from driftscan.ingest.spans.attributes import RULES, decoded, first, listed
from driftscan.ingest.spans.shapes import Shapes, system_prompt
from driftscan.ingest.spans.span import Span
from driftscan.model.trace import Event, Tool
from driftscan.policy import rules

_OBSERVATION, _NUDGE = rules.any_of(RULES["observations"]), rules.any_of(RULES["nudges"])
_QUOTED_CALL = re.compile(r"Calling tools:\n\[\{'id': '([^'\n]+)'")
_CALL_FIELD = re.compile(r'(?:tool_?calls?|function_?calls?|tool_?use)(?:": ?\[?\{"|=\[?\w+\(| \{\n)', re.IGNORECASE)
_NOTHING = ("{}", "[]", "null")


@dataclass(slots=True)
class Reading:
    """The events of one attribute."""

    events: list[Event] = field(default_factory=list)
    tools: list[Any] = field(default_factory=list)
    has_roles: bool = False
    is_cut: bool = False
    is_unread: bool = False  # some of it has a shape that could hide a call

    @property
    def calls(self) -> list[Event]:
        return [event for event in self.events if event.kind == "call"]


def read_input(span: Span) -> Reading:
    told = [_from_event(event) for event in span.messages if event["event.name"] != "gen_ai.choice"]
    values = [*map(decoded, span.values("input")), *([told] if told else [])]
    readings = [_read(span, value, "user") for value in values]
    best = max(readings, key=lambda reading: (reading.has_roles, len(reading.events)), default=Reading())
    best.is_cut |= not best.has_roles and any(reading.is_cut for reading in readings)
    best.events = _true_voices(best.events)
    if best.events and not any(event.role == "system" for event in best.events):
        stated = (content_text(decoded(value)) for value in span.values("system"))
        held = map(system_prompt, [*values, *map(decoded, span.values("reply"))])
        if text := next(filter(None, stated), "") or next(filter(None, held), ""):
            best.events.insert(0, Event("message", "system", text, span.record.file, span.record.locator, span.time))
    return best


def read_reply(span: Span) -> Reading:
    choices = [_from_event(event) for event in span.messages if event["event.name"] == "gen_ai.choice"]
    values = [value for value in span.values("reply") if value not in _NOTHING] + ([choices] if choices else [])
    # Vercel keeps a reply's words apart from its calls.
    values.append([span.attributes.get(f"ai.response.{key}") for key in ("text", "toolCalls")])
    readings = [_read(span, value, "assistant") for value in values]
    for reading in readings:
        # Some outputs repeat the history, and nothing that a model writes is the user's.
        told = [index for index, event in enumerate(reading.events) if event.role in ("user", "system")]
        del reading.events[: max(told, default=-1) + 1]
    best = max(readings, key=lambda reading: (len(reading.calls), len(reading.events)))
    best.is_cut |= not best.calls and not best.has_roles and any(reading.is_cut for reading in readings)
    if not best.calls and (data := [text for value in map(decoded, values) if value and (text := to_text(value))]):
        best.is_unread |= not best.has_roles and any(map(_CALL_FIELD.search, data))
        if not best.events and not best.is_cut and len(values) > 1:  # a structured answer, or an empty one
            best.events = [Event("message", "assistant", data[0], span.record.file, span.record.locator, span.time)]
    return best


def declared_tools(span: Span, given: Reading) -> list[Tool] | None:
    places = [span.record.holding(decoded(value)) for value in (*span.values("input"), *span.values("reply"))]
    places.append(span.record.holding(decoded(span.attributes.get("llm.invocation_parameters"))))
    held = [place["tools"] or place["config"]["tools"] or place["toolConfig"]["tools"] for place in places]
    for value in (*span.values("tools"), given.tools, *(each.value for each in held)):
        if tools := read_tools(span.record.holding([*map(_definition, listed(decoded(value)))])):
            return tools
    return None


def _definition(tool: Any) -> Any:
    place = Record(tool, "", "", [])
    return decoded((place["tool.json_schema"] or place["tool"]["json_schema"] or place).value)


def _read(span: Span, value: Any, role: str) -> Reading:
    shapes = Shapes(value, role)
    place = span.record.quietly()
    events = read_messages(place.holding(shapes.messages))
    for event in events:  # a path into decoded text would lead nowhere in the file
        event.locator, event.time = place.locator, span.time
    return Reading(events, shapes.tools, shapes.has_roles, shapes.is_cut, bool(place.problems))


def _from_event(event: dict[str, Any]) -> Any:
    """Before v1.37 the conventions gave each message an event, named after its role."""
    if isinstance(packed := decoded(event.get("gen_ai.event.content")), dict):
        event = {**event, **packed}
    fields = {key: value for key, value in event.items() if "." not in key or key.startswith(("message.", "tool_"))}
    if event["event.name"] != "gen_ai.choice":
        role = str(event["event.name"]).split(".")[1]
        inner = fields.get("message")
        return {"role": role, **(inner if isinstance(inner, dict) else fields)}
    message = decoded(first(fields, "message"))
    return {
        "role": "assistant",
        **fields,
        **(message if isinstance(message, dict) else {"content": message or fields.get("content")}),
    }


def _true_voices(events: list[Event]) -> list[Event]:
    """Agents that reason in text get their results, and the framework's prodding, with the user's role."""
    replied = ""
    for event in events:
        if event.role == "assistant":
            replied = event.text or " "
        elif event.role == "user" and replied and _OBSERVATION.match(event.text):
            quoted = _QUOTED_CALL.search(replied)
            event.kind, event.role, event.call_id = "result", "tool", quoted[1] if quoted else None
            event.author = "tool"
        elif event.role == "user" and _NUDGE.match(event.text):
            event.author = "framework"
    return events
