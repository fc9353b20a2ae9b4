"""Joins the invocations of an agent into conversations.

A thread's name proves nothing, since half the world's threads are called "1". A random id or a repeated history does.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from driftscan.ingest.reader import Conversation, Part, Step
from driftscan.ingest.record import Record, is_unique
from driftscan.model.digest import digest
from driftscan.model.trace import Event, Gap

UNTIMED = datetime.min.replace(tzinfo=UTC)


@dataclass
class Invocation:
    """One call of a graph or a runner: a turn of the user's, or a resume after a pause."""

    id: str
    thread: str | None
    steps: list[Step]
    file: str
    started: datetime | None = None
    resumes: bool = False
    gaps: list[Gap] = field(default_factory=list)


def bookmark(history: list[Event]) -> str | None:
    """Name the point that a history has reached at its last reply, so that the request that repeats it can be found."""
    end = next((index for index in reversed(range(len(history))) if history[index].role == "assistant"), None)
    if end is None:
        return None
    earlier = history[end::-1]
    asked = next((event.text for event in earlier if event.role == "user"), "")
    call_id = next((event.call_id for event in earlier if event.role == "assistant" and event.call_id), None)
    # A random call id holds even when the opening has been trimmed away.
    anchor = call_id if is_unique(call_id) else next((event.text for event in history if event.role == "user"), "")
    return digest(anchor, asked, history[end].tool, history[end].call_id or history[end].text.strip())


def part_of(records: list[Record], invocation: Invocation) -> Part:
    part = Part(records, set(_endings(invocation)))
    part.share(invocation.id)
    if beginning := _beginning(invocation):
        part.needs.add(beginning)
    if thread := invocation.thread:
        if is_unique(thread):
            part.share(thread)
        elif invocation.resumes:
            part.needs.add(f"paused {thread}")
        if _pauses(invocation):
            part.offers.add(f"paused {thread}")
    return part


def conversations(invocations: Iterable[Invocation]) -> list[Conversation]:
    found: list[Conversation] = []
    by_key: dict[object, Conversation] = {}
    for invocation in sorted(invocations, key=lambda invocation: invocation.started or UNTIMED):
        thread = invocation.thread if is_unique(invocation.thread) else None
        paused = [("paused", invocation.thread, invocation.file), ("paused", invocation.thread)]
        keys = [thread] if thread else paused if invocation.resumes else [_beginning(invocation)]
        conversation = next((by_key[key] for key in keys if key and key in by_key), None)
        if conversation is None:
            conversation = Conversation([], thread or (invocation.id if is_unique(invocation.id) else None))
            found.append(conversation)
        conversation.steps += invocation.steps
        conversation.copies.append(invocation.file)
        conversation.gaps = list(dict.fromkeys(conversation.gaps + invocation.gaps))
        by_key |= dict.fromkeys([thread, *_endings(invocation), *(paused if _pauses(invocation) else [])], conversation)
    return found


def _pauses(invocation: Invocation) -> bool:
    return any(event.kind == "pause" for step in invocation.steps for event in step.new)


def _beginning(invocation: Invocation) -> str | None:
    return next((bookmark(step.seen) for step in invocation.steps if step.seen and step.lane is not None), None)


def _endings(invocation: Invocation) -> list[str]:
    return [mark for step in invocation.steps if step.seen and step.new and (mark := bookmark(step.seen + step.new))]
