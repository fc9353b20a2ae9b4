"""Reads a message in any of its encodings: Chat Completions, Responses items, LangChain's seven, or with parts."""

import re
from typing import Any

from driftscan.ingest.gates import answer_event, pause_event
from driftscan.ingest.parts import call_in, content_text, result_in
from driftscan.ingest.record import Record, from_text, to_text
from driftscan.ingest.reprs import CLASS, from_fields, from_repr
from driftscan.ingest.signals import note_signals
from driftscan.model.trace import Event, Role, Tool

_ROLES: dict[str, Role] = {
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "ai", "model"], "assistant"),
    **dict.fromkeys(["tool", "function"], "tool"),
}
_SPEAKERS = ("system", "user", "assistant")
_WITHOUT_CONTENT = {"remove", "reasoning", "item_reference", "mcp_list_tools", "compaction"}
_CLASS_REPR = re.compile(r"\w*Message(?:Chunk)?\(")
_QUOTED_HISTORY = re.compile(r"<CONVERSATION HISTORY>\n(.*)\n</CONVERSATION HISTORY>", re.DOTALL)
_QUOTED_ENTRY = re.compile(r"^\d+\. (?=\{|\w+(?: \([^)\n]*\))?:)", re.MULTILINE)


def is_message(value: Any) -> bool:
    if isinstance(value, str):
        return value.startswith("content=") or bool(_CLASS_REPR.match(value))
    if not isinstance(value, dict):
        return False
    if isinstance(value.get("role"), str):
        return "content" in value or "tool_calls" in value or "parts" in value
    kind = str(value.get("type"))
    if kind == "constructor":
        return "Message" in str(value.get("id"))
    if kind in _ROLES and kind != "model":
        return "content" in value or "data" in value
    return "call_id" in value and kind.endswith(("_call", "_call_output"))


def plain(message: Record) -> Record:
    """Strip a message's envelope, leaving its fields."""
    value = message.value
    if isinstance(value, dict):
        if "role" in value:
            return message
        if isinstance(value.get("kwargs"), dict):
            class_path = message["id"].value
            name = class_path[-1] if isinstance(class_path, list) and class_path else ""
            return message.holding({CLASS: name, **value["kwargs"]})
        if isinstance(value.get("data"), dict) and "content" not in value:
            return message.holding({"type": value.get("type"), **value["data"]})
    elif isinstance(value, list) and len(value) == 2:
        return message.holding({"role": value[0], "content": value[1]})
    elif isinstance(value, str):
        if _CLASS_REPR.match(value):
            return message.holding(from_repr(value))
        return message.holding(
            from_fields(value) if value.startswith("content=") else {"role": "user", "content": value}
        )
    return message


def kind_of(fields: Record) -> str:
    """Return the role or type of a plain message, in lower case."""
    kind = fields.text("role", "type", CLASS) or ""
    if kind == "Model":  # the str() form names no class, and a system message looks like a human one
        return "tool" if "tool_call_id" in fields else "ai" if "tool_calls" in fields else "human"
    return kind.lower().removesuffix("chunk").removesuffix("message")


def read_message(message: Record) -> list[Event]:
    value = message.value
    if type(value) is dict and len(value) == 2 and value.get("role") in _SPEAKERS and type(value.get("content")) is str:
        # Most messages are only this, and the general way is slow.
        event = Event("message", value["role"], value["content"], message.file, message.locator)
        note_signals(event)
        return [event] if event.text else []
    fields = plain(message)
    kind = kind_of(fields)
    role = _ROLES.get(kind)
    if role is None:
        return _read_item(fields, kind)
    content = fields["content" if fields.value.get("parts") is None else "parts"]
    text = content_text(content.value)
    if role == "tool":
        call_id = fields.text("tool_call_id", "call_id")
        # Under a call's id the content is the tool's own, and cannot answer another call.
        events = [each for each in _parts(content, []) if each.kind == "result" and call_id in (None, each.call_id)]
        events = events or [result_event(fields, call_id, text, fields.text("status") == "error")]
    else:
        events = [Event("message", role, text, fields.file, fields.locator)] if text else []
        listed = _calls(fields) if role == "assistant" else []
        events += listed + _parts(content, listed)
    if events:
        _note_details(fields, events)
    return events


def read_messages(messages: Record) -> list[Event]:
    """Read a list of messages, or a single one."""
    if not isinstance(messages.value, list):
        return read_message(messages) if messages else []
    events = [event for message in messages for event in read_message(message)]
    first = next((index for index, event in enumerate(events) if event.role != "system"), None)
    # Only the framework can put an assistant message first, so a model cannot forge this quotation.
    if (
        first is not None
        and events[first].role == "assistant"
        and (quoted := _QUOTED_HISTORY.search(events[first].text))
    ):
        repeated = {event.call_id for event in events if event.call_id}
        place = Record(None, events[first].file, events[first].locator, [])
        events[first : first + 1] = [event for event in _unquote(quoted[1], place) if event.call_id not in repeated]
    return events


def read_model_input(messages: Record) -> list[Event]:
    events = read_messages(messages)
    if isinstance(messages[0].value, str) and len(events) > 1 and events[0].role == events[1].role == "user":
        events[0].role = "system"
    return events


def read_tools(tools: Record) -> list[Tool] | None:
    if not isinstance(tools.value, list):
        return None
    found = []
    groups = (tool["function_declarations"] or tool["functionDeclarations"] or [tool] for tool in tools)
    for tool in (tool for group in groups for tool in group):
        spec = tool["function"] or tool["toolSpec"] or tool
        if name := tool.value if isinstance(tool.value, str) else spec.text("name", "type"):
            claims = (spec["annotations"][hint].value is True for hint in ("destructiveHint", "openWorldHint"))
            found.append(Tool(name, spec.text("description") or "", *claims))
    return found


def call_event(place: Record, tool: str, call_id: str | None, arguments: Any) -> Event:
    if isinstance(arguments, str):
        arguments = from_text(arguments) if arguments else {}
    text = "" if arguments is None else to_text(arguments)
    event = Event("call", "assistant", text, place.file, place.locator, tool=tool, call_id=call_id, arguments=arguments)
    note_signals(event)
    return event


def result_event(place: Record, call_id: str | None, text: str, failed: bool = False) -> Event:
    event = Event(
        "result", "tool", text, place.file, place.locator, call_id=call_id, outcome="failed" if failed else None
    )
    note_signals(event)
    return event


def note_usage(events: list[Event], model: str | None, usage: Record) -> None:
    """Put a reply's tokens on its first event only, so that they can be summed."""
    for event in events:
        event.model = model or event.model
    if events and usage:
        events[0].input_tokens = usage.count("input_tokens", "prompt_tokens")
        events[0].output_tokens = usage.count("output_tokens", "completion_tokens")


def _calls(fields: Record) -> list[Event]:
    value = fields.value
    if value.get("tool_calls") and not isinstance(value["tool_calls"], list):
        listed = from_text(to_text(value["tool_calls"]))  # a database column keeps them as JSON text
        calls = list(fields["tool_calls"].holding(listed)) or [fields["tool_calls"].holding(listed)]
    elif value.get("tool_calls") or value.get("invalid_tool_calls"):
        calls = [*fields["tool_calls"], *fields["invalid_tool_calls"]]
    elif value.get("function_call"):
        calls = [fields["function_call"]]
    else:
        calls = list(fields["additional_kwargs"]["tool_calls"]) if "additional_kwargs" in value else []
    events = []
    for call in calls:
        spec = call["function"] or call["custom"] or call
        if name := spec.text("name"):
            arguments: Any = next((spec.value[key] for key in ("arguments", "args", "input") if key in spec), {})
            events.append(call_event(call, name, call.text("id"), arguments))
        else:
            call.complain("a tool call with no name")
    return events


def _parts(content: Record, listed: list[Event]) -> list[Event]:
    """Read the calls and results among a message's parts. LangChain repeats there the calls that it has listed."""
    events = []
    repeated = {None, *(call.call_id for call in listed)} if listed else set()
    for part in content:
        if result := result_in(part.value):
            events.append(result_event(part, result.id, result.text, result.failed))
            events[-1].speaker = result.tool
        elif (call := call_in(part.value)) and call.id not in repeated:
            if call.tool:
                events.append(call_event(part, call.tool, call.id, call.arguments))
            else:
                part.complain("a tool call with no name")
    return events


def _note_details(fields: Record, events: list[Event]) -> None:
    value = fields.value
    speaker = fields.text("name")
    time = fields.time() if len(value) > 2 else None
    for event in events:
        event.speaker, event.time = event.speaker or speaker, time
    if "response_metadata" in value or "usage_metadata" in value:
        metadata = fields["response_metadata"]
        usage = fields["usage_metadata"] or metadata["token_usage"]
        note_usage(events, metadata.text("model_name", "model"), usage)
    elif "model" in value or "usage" in value:
        note_usage(events, fields.text("model"), fields["usage"])
    note_signals(events[0], value)


def _read_item(item: Record, kind: str) -> list[Event]:
    """Read a Responses item that is not a message."""
    call_id = item.text("call_id", "id")
    if kind.endswith("_output"):
        return [result_event(item, call_id, content_text(item["output"].value))]
    if kind.endswith("_call") or kind == "mcp_approval_request":
        keys = ("arguments", "input", "action", "code", "queries", "operation")
        arguments: Any = next((item.value[key] for key in keys if key in item), {})
        call_id = item.text("approval_request_id") or call_id
        events = [call_event(item, item.text("name") or kind.removesuffix("_call"), call_id, arguments)]
        if kind == "mcp_approval_request":
            asked = pause_event(item, events[0].arguments, call_id)
            asked.tool, asked.arguments = events[0].tool, events[0].arguments
            events.append(asked)
        elif "call_id" not in item:  # a hosted tool: the provider ran it, and the item holds the result
            output = content_text((item["output"] or item["results"] or item["error"]).value)
            events.append(result_event(item, call_id, output, bool(item["error"]) or item.text("status") == "failed"))
        return events
    if kind == "mcp_approval_response":
        answer = answer_event(item, item["reason"].value or "", "approved" if item["approve"] else "rejected")
        answer.call_id = item.text("approval_request_id")
        return [answer]
    if kind not in _WITHOUT_CONTENT:
        item.complain("not a message of any known form")
    return []


def _unquote(history: str, place: Record) -> list[Event]:
    """Read the numbered history that an Agents SDK handoff nests inside one message."""
    events = []
    for entry in filter(None, _QUOTED_ENTRY.split(history)):
        item = from_text(entry)
        if not isinstance(item, dict):
            role, _, text = entry.partition(":")
            item = {"role": role.split(" ")[0], "content": text.strip()}
        events += read_message(place.holding(item))
    return events
