"""Reads what a graph streams in any mode, a LangGraph server's events, and a thread's state and history."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from driftscan.ingest.assembly.gaps import unseen_work
from driftscan.ingest.chat import replaced_history
from driftscan.ingest.copies import distinct, without_copied_files
from driftscan.ingest.langgraph import events
from driftscan.ingest.langgraph.chunks import Chunk, chunks_in
from driftscan.ingest.langgraph.frames import is_chunk, is_saved_state, place_of, saved_state
from driftscan.ingest.langgraph.state import messages_in
from driftscan.ingest.langgraph.stream import Stream
from driftscan.ingest.langgraph.tokens import with_tokens_joined
from driftscan.ingest.messages import plain, read_message
from driftscan.ingest.openai.threads import CUT_STREAM
from driftscan.ingest.reader import Conversation, Part, Reader
from driftscan.ingest.record import Record, is_unique
from driftscan.ingest.transcript import only_reported_back
from driftscan.ingest.turns import UNTIMED
from driftscan.model.digest import digest


def _time(record: Record) -> datetime | None:
    if is_saved_state(record.value):
        return saved_state(record).time("updated_at", "created_at")
    return record["params"].time("timestamp") or (record.time() if "event" in record else None)


def _in_order(records: list[Record]) -> list[Record]:
    """Saved states and the newer protocol's events say where they belong. A history lists the latest state first."""

    def position(record: Record) -> tuple[datetime, int]:
        if is_saved_state(record.value):
            return _time(record) or UNTIMED, saved_state(record)["metadata"].count("step") or 0
        return (time, record.count("seq") or 0) if (time := _time(record)) else (UNTIMED, 0)

    numbered = set(distinct([record for record in records if "seq" in record]))
    once = [record for record in records if "seq" not in record or record in numbered]
    # A client's commands have no time, so a log that holds them keeps its order.
    return once if any("method" in record and not _time(record) for record in once) else sorted(once, key=position)


def _split(records: list[Record]) -> Iterator[Part]:
    runs: list[list[Record]] = []
    for record in _in_order(records):
        if is_saved_state(record.value):
            yield _part([record])
        elif runs and not any(chunk.kind == "start" for chunk in chunks_in(record)):
            runs[-1].append(record)
        else:
            runs.append([record])
    # A run that shows no state says nothing of its thread, so it goes on from the one before it.
    joined: list[list[Record]] = []
    for previous, run in zip([[], *runs], runs, strict=False):
        if (_shows_state(previous) and _shows_state(run)) or not joined:
            joined.append([])
        joined[-1] += run
    yield from map(_part, joined)


def _shows_state(run: list[Record]) -> bool:
    chunks = (chunk for record in run for chunk in chunks_in(record))
    return any(chunk.kind == "state" and not chunk.namespace and messages_in(chunk.data) for chunk in chunks)


def _thread(record: Record, chunks: list[Chunk]) -> str | None:
    places = [place_of(saved_state(record)), record] if is_saved_state(record.value) else []
    places += [each for chunk in chunks for each in (chunk.metadata, chunk.data["metadata"], chunk.data) if each]
    return next(filter(is_unique, (place.text("thread_id") for place in places)), None)


def _part(records: list[Record]) -> Part:
    """The tasks, calls and messages that are open where a file ends go on in the next."""
    part = Part(records)
    for record in records:
        chunks = list(chunks_in(record.quietly()))
        keys = [_thread(record, chunks)]
        if not (keys[0] and is_saved_state(record.value)):  # a copy of a thread has its messages, but is another
            keys += [key for chunk in chunks for key in _keys(chunk)]
        for key in filter(is_unique, keys):
            part.share(str(key))
        for chunk in chunks if not keys[0] else ():
            if chunk.kind == "state" and not chunk.namespace and (messages := messages_in(chunk.data)):
                part.share(digest(record.file, str(messages[0].value)))
    return part


def _keys(chunk: Chunk) -> Iterator[str | None]:
    yield from (
        *chunk.namespace,
        chunk.data.text("run_id", "tool_call_id"),
        *(str(run.value) for run in chunk.data["parent_ids"]),
    )
    messages = [chunk.data] if chunk.kind in ("token", "draft") else messages_in(chunk.data)
    for message in messages if chunk.kind == "write" else messages[:1] + messages[-1:]:
        yield plain(message).text("id")
        if chunk.kind in ("write", "state"):
            yield from (event.call_id for event in read_message(message))


def _read(records: list[Record]) -> Iterator[Conversation]:
    chunks: list[Chunk] = []
    thread = None
    for record in _in_order(without_copied_files(records)):
        its, time = list(chunks_in(record)), _time(record)
        for chunk in its:
            chunk.time = time
        chunks += its
        thread = thread or _thread(record, its)
    # Callback events hold each model's input, and so more than any other mode.
    if richer := events.conversations_in([chunk.data for chunk in chunks if chunk.kind == "callback"]):
        yield from richer
        return
    chunks, is_cut = with_tokens_joined(chunks)
    steps = Stream(chunks).steps()
    gaps = [] if any(chunk.namespace for chunk in chunks) else [*map(unseen_work, only_reported_back(steps))]
    opening = next((chunk.data for chunk in chunks if chunk.kind == "state"), None)
    gaps += replaced_history(opening, [event for step in steps for event in step.new]) if opening else []
    yield Conversation(steps, thread, [*gaps, CUT_STREAM] if is_cut else gaps, [record.file for record in records])


def _is_aside(value: Any) -> bool:
    """A node that wrote no message, or a server's word of an error or of the end."""
    if isinstance(value, list):
        return len(value) in (2, 3) and value[0] in ("end", "error", "custom")
    return isinstance(value, dict) and (
        len(value) == 1 or "event" in value or value.get("type") in ("success", "error")
    )


READER = Reader(
    "langgraph_updates",
    is_chunk,
    _split,
    _read,
    "Updates and tokens leave out the graph's input. Stream `values` too, or keep the checkpoint database.",
    ignores=_is_aside,
)
