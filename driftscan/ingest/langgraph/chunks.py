"""Brings all that a graph streams, in process or from a server, and a thread's saved states to a few kinds of chunk."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from driftscan.ingest.langgraph.frames import frame_of, is_saved_state, place_of, saved_state
from driftscan.ingest.langgraph.state import Namespace, namespace_of
from driftscan.ingest.record import Record

# An `input` is a state that counts only where the log has no better one. A `draft` is a message so far.
Kind = Literal["start", "state", "input", "write", "pause", "answer", "token", "draft", "tool", "callback"]

_INTERRUPT = "__interrupt__"


@dataclass(slots=True)
class Chunk:
    kind: Kind
    namespace: Namespace
    data: Record
    node: str | None = None
    metadata: Record | None = None
    time: datetime | None = None


def chunks_in(record: Record) -> Iterator[Chunk]:
    if is_saved_state(record.value):
        yield from _saved(record, ())
        return
    mode, segments, path = frame_of(record.value) or ("", [], ())
    namespace, data = tuple(map(str, segments)), record
    for key in path:
        data = data[key]
    is_running = mode == "lifecycle" and data.text("event") in ("running", "started") and not data["namespace"]
    if not namespace and (is_running or mode in ("metadata", "run.start") or record.count("seq") == 1):
        yield Chunk("start", (), data)
    yield from _of_graph(mode, namespace, data, record)
    yield from _of_server(mode, namespace, data)


def _of_graph(mode: str, namespace: Namespace, data: Record, record: Record) -> Iterator[Chunk]:
    params = record["params"]
    match mode:
        case "values":
            yield Chunk("state", namespace, data)
            interrupts = data[_INTERRUPT] or params["interrupts"] or record["interrupts"]
            yield from [Chunk("pause", namespace, interrupts)] if interrupts else []
        case "updates" if params and "values" in data:
            yield from _update(data["values"], namespace, data.text("node") or params.text("node"))
        case "updates":
            for node, update in data.fields():
                yield from _update(update, namespace, node)
        case "messages" | "messages-tuple":
            piece, metadata = (data[0], data[1]) if isinstance(data.value, list) else (data, None)
            yield Chunk("token", namespace, piece, params.text("node"), metadata)
        case "debug" | "tasks" | "checkpoints":
            payload = data["payload"] or data
            yield from _saved(payload, namespace) if "values" in payload else _task(payload, namespace)
        case "tools":
            yield Chunk("tool", namespace, data)


def _of_server(mode: str, namespace: Namespace, data: Record) -> Iterator[Chunk]:
    """Read the modes and commands that only a server has."""
    match mode:
        case "messages/partial" | "messages/complete":
            yield from (Chunk("draft", namespace, message) for message in data)
        case "messages/metadata":
            for message_id, about in data.fields():
                yield Chunk("draft", namespace, data.holding({"id": message_id}), metadata=about["metadata"])
        case "events":
            yield Chunk("callback", namespace, data)
        case "input.requested" | "input":
            question = {"id": data["interrupt_id"].value, "value": data["payload"].value}
            yield Chunk("pause", namespace, data.holding(question))
        case "input.respond":
            yield from (Chunk("answer", namespace, each["response"]) for each in [*data["responses"]] or [data])
        case "run.start":
            yield Chunk("write", (), data["input"], "__start__")


def _update(update: Record, namespace: Namespace, node: str | None) -> Iterator[Chunk]:
    if node == _INTERRUPT:
        yield Chunk("pause", namespace, update)
    else:
        kind: Kind = "input" if namespace and node == "__start__" else "write"
        yield from (
            Chunk(kind, namespace, each, node) for each in (update if isinstance(update.value, list) else [update])
        )


def _saved(record: Record, namespace: Namespace) -> Iterator[Chunk]:
    state = saved_state(record)
    namespace = namespace or namespace_of(place_of(state).text("checkpoint_ns"))
    if not namespace and state["metadata"].text("source") in ("input", "update"):
        yield Chunk("start", (), state)
    yield Chunk("state", namespace, state["values"])
    for task in state["tasks"]:
        if "values" in task["state"] or is_saved_state(task["state"].value):
            yield from _saved(task["state"], (*namespace, f"{task.text('name')}:{task.text('id')}"))
        yield from _task(task, namespace)
    # A thread lists its interrupts by task.
    for interrupts in [each for _, each in state["interrupts"].fields()] or [state["interrupts"]]:
        yield from [Chunk("pause", namespace, interrupts)] if interrupts else []


def _task(task: Record, namespace: Namespace) -> Iterator[Chunk]:
    if task["input"]["messages"]:
        yield Chunk("input", namespace, task["input"])
    if task["interrupts"]:
        yield Chunk("pause", namespace, task["interrupts"])
    result = task["result"]
    # Older versions list the writes as pairs of channel and value.
    for update in [pair.holding({str(pair[0].value): pair[1].value}) for pair in result] or [result]:
        yield from _update(update, namespace, task.text("name")) if update else ()
