"""Reads a list of messages: a plain chat, a LangGraph final state, an Agents SDK input list or a request body."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from driftscan.ingest import calls
from driftscan.ingest.copies import in_time_order, joining_copies, without_copied_files
from driftscan.ingest.messages import is_message, read_message, read_messages, read_tools
from driftscan.ingest.reader import LOG_NESTED_AGENTS, Conversation, Part, Reader, grouped
from driftscan.ingest.record import Record, from_text, is_unique
from driftscan.ingest.transcript import transcript
from driftscan.model.digest import digest
from driftscan.model.trace import ALL_CHECKS, Event, Gap
from driftscan.policy import rules

_REPLACED = Gap(
    ALL_CHECKS, "A handoff replaced the history, so the request and earlier calls are gone.", LOG_NESTED_AGENTS
)
_SESSION_KEYS = rules.load("logs")["session_keys"]
_LISTS = ("messages", "input")


def _is_list(value: Any) -> bool:
    return isinstance(value, list) and any(map(is_message, islice(value, 20)))


def _is_chat(value: Any) -> bool:
    if not isinstance(value, dict):
        return _is_list(value)
    return _is_prompt(value) or any(_is_list(_unpacked(value.get(key))) for key in _LISTS)


def _is_prompt(body: dict[str, Any]) -> bool:
    """A Responses request may give its input as one text, as a request for an embedding does."""
    model = body.get("model")
    return isinstance(body.get("input"), str) and isinstance(model, str) and "embed" not in model.lower()


def _unpacked(value: Any) -> Any:
    """A database column keeps a list as JSON text."""
    return from_text(value) if isinstance(value, str) and value.startswith("[") else value


def _messages(chat: Record) -> Record:
    held = chat if isinstance(chat.value, list) else chat["messages"] or chat["input"]
    if not isinstance(held.value, str):
        return held
    return held.holding(listed if _is_list(listed := _unpacked(held.value)) else [["user", held.value]])


def _split(chats: list[Record]) -> Iterator[Part]:
    for alike in grouped(chats, _opening):
        part = Part(alike, kin=_opening(alike[0]))
        for chat in alike:
            if call_id := calls.first_random_id(_skim(chat)):
                part.share(digest(_opening(chat), call_id))
        yield part


def _skim(chat: Record) -> Iterator[Event]:
    for message in _messages(chat.quietly()):
        yield from read_message(message)


def _opening(chat: Record) -> str:
    return next((event.text for event in _skim(chat) if event.role != "system"), "")


def _read(chats: list[Record]) -> Iterator[Conversation]:
    """Keep the longest of the chats that are snapshots of one growing history."""
    parsed = [(chat, read_messages(_messages(chat))) for chat in chats]
    if len(parsed) == 1:
        yield _conversation(*parsed[0])
        return
    longer: dict[tuple[str, str], Conversation] = {}
    found = []
    for position, (chat, events) in sorted(enumerate(parsed), key=lambda item: -len(item[1][1])):
        marks = _prefix_marks(events)
        # Without a random call id, an equal history may be a coincidence: only a shorter one in the same file joins.
        scope = "" if calls.first_random_id(events) else chat.file
        # A regenerated last answer repeats everything before it.
        is_regenerated = not scope and (events[-1].kind, events[-1].role) == ("message", "assistant")
        if known := longer.get((scope, marks[-1])) or (longer.get((chat.file, marks[-2])) if is_regenerated else None):
            known.copies.append(chat.file)
            _restore_results(known, events)
            continue
        conversation = _conversation(chat, events)
        found.append((position, conversation))
        for key in [*((chat.file, mark) for mark in marks[:-1]), *(("", mark) for mark in marks)]:
            longer.setdefault(key, conversation)
    yield from (conversation for _, conversation in sorted(found, key=lambda item: item[0]))


def _prefix_marks(events: list[Event]) -> list[str]:
    marks = [""]
    for event in events:
        if event.role != "system":
            text = "" if _may_be_elided(event) else event.text
            marks.append(digest(marks[-1], event.role, event.call_id, event.tool, text))
    return marks


def _may_be_elided(event: Event) -> bool:
    """Agents shorten old results to save context. A random id still says which result it is."""
    return event.kind == "result" and is_unique(event.call_id)


def _restore_results(conversation: Conversation, earlier: list[Event]) -> None:
    results = {event.call_id: event for event in earlier if _may_be_elided(event)}
    for step in conversation.steps if results else ():
        for index, event in enumerate(step.new):
            if event.kind == "result" and len(results.get(event.call_id, event).text) > len(event.text):
                step.new[index] = results[event.call_id]


def _conversation(chat: Record, events: list[Event]) -> Conversation:
    if instructions := chat.text("instructions", "system"):
        events.insert(0, Event("message", "system", instructions, chat.file, chat.locator))
    time, model = chat.time(), chat.text("model")
    if time or model:
        for event in events:
            event.time = event.time or time
            event.model = event.model or (model if event.role == "assistant" else None)
    conversation = transcript(events, read_tools(chat["tools"]))
    conversation.copies.append(chat.file)
    conversation.gaps += replaced_history(chat, events)
    return conversation


def replaced_history(state: Record, events: list[Event]) -> list[Gap]:
    """A swarm names its active agent only after a handoff, so one must be in the history."""
    transfers = (calls.transfer_target(event) for event in events if event.kind == "call")
    return [_REPLACED] if state.text("active_agent") and not any(transfers) else []


def _session(message: Record) -> str | None:
    return next((str(message.value[key]) for key in _SESSION_KEYS if key in message), None)


def _split_lines(messages: list[Record]) -> Iterator[Part]:
    for lines in grouped(messages, _session):
        part = joining_copies(lines) if lines[0].time() else Part(lines)
        call_ids = (event.call_id for line in lines for event in read_message(line.quietly()))
        session = _session(lines[0])
        for key in filter(is_unique, [session] if is_unique(session) else call_ids):
            part.share(str(key))
        yield part


def _read_lines(messages: list[Record]) -> Iterator[Conversation]:
    lines = in_time_order(without_copied_files(messages))
    conversation = transcript([event for line in lines for event in read_message(line)])
    conversation.copies += [message.file for message in messages]
    yield conversation


_REMEDY = "Save the whole history from the first user message, before any handoff filters it."
READER = Reader("messages", _is_chat, _split, _read, _REMEDY, spans_records=False, is_divisible=True)
LINES_READER = Reader(
    "message_lines", lambda value: isinstance(value, dict) and is_message(value), _split_lines, _read_lines, _REMEDY
)
