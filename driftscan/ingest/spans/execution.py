"""What a tool was given and what it returned, from its span."""

from typing import Any, NamedTuple

from driftscan.ingest.messages import is_message, plain, read_messages
from driftscan.ingest.parts import output_text, result_in
from driftscan.ingest.record import Record
from driftscan.ingest.reprs import from_repr
from driftscan.ingest.spans.attributes import decoded
from driftscan.ingest.spans.generation import read_input, read_reply
from driftscan.ingest.spans.span import Span


class Execution(NamedTuple):
    call_id: str | None
    arguments: Any  # None when they were not logged
    output: str | None
    failed: bool


def read_execution(span: Span) -> Execution:
    arguments, outputs = span.values("arguments"), span.values("result")
    # Strands keeps both in events, as one message each or as the parts of a conversation.
    for event in span.messages:
        is_output = event["event.name"] == "gen_ai.choice"
        (outputs if is_output else arguments).append(event.get("message" if is_output else "content"))
    if not arguments and "gen_ai.input.messages" in span.attributes:
        arguments = [call.arguments for call in read_input(span).calls]
    if not outputs and "gen_ai.output.messages" in span.attributes:
        outputs = [event.text for event in read_reply(span).events]
    call_id, output, failed = _output(span.record.quietly(), _fullest(outputs))
    failed |= (span.failed or span.text("status") == "error") and not span.is_jump
    if output is None and (failed or span.is_jump):
        output = next(iter(span.errors), "") if failed else ""
    return Execution(span.text("call_id") or call_id, _arguments(decoded(_fullest(arguments))), output, failed)


def _fullest(values: list[Any]) -> Any:
    return next((value for value in values if value not in (None, "", "{}", {})), next(iter(values), None))


def _arguments(value: Any) -> Any:
    """Strip what a decorator or a callback wraps around them."""
    match value:
        case {"args": [], "kwargs": dict(inner)} | {"args": [dict(inner)], "kwargs": dict()}:
            return inner
        case {"input_str": text}:
            return value.get("inputs") or decoded(text)
        case {"input": dict(inner), **others} if not others:
            return inner
    return value


def _output(place: Record, raw: Any) -> tuple[str | None, str | None, bool]:
    """Return the call's id if the output names it, the output's text, and whether it reports a failure."""
    if raw is None:
        return None, None, False
    value = from_repr(raw) or raw if isinstance(raw, str) and raw.startswith("Command(") else decoded(raw)
    match value:
        case {"output": inner, "kwargs": dict()}:
            value = raw = inner
    match value:
        case {"update": update} if "goto" in value or "__class__" in value:  # a LangGraph Command
            results = [event for event in read_messages(place.holding(update)["messages"]) if event.kind == "result"]
            return None, results[-1].text if results else "", False
        case {"content": list(parts), **others} if others.keys() <= {"isError", "is_error", "status", "toolUseId"}:
            return None, output_text(parts), True in others.values() or others.get("status") == "error"
        case {"id": _, "name": _, "response": response, **others} if not any(others.values()):  # Gemini's
            return None, output_text(response), False
        case [part] if result := result_in(part):
            return result.id, result.text, result.failed
    if is_message(value) and "tool_call_id" in plain(place.holding(value)):
        for event in read_messages(place.holding(value)):
            return event.call_id, event.text, event.outcome == "failed"
    return None, raw if isinstance(raw, str) and isinstance(value, dict) else output_text(value), False
