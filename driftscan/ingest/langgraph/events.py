"""Reads the output of `graph.astream_events(version="v2")`."""

from collections.abc import Iterator
from typing import Any

from driftscan.ingest.langgraph.callbacks import Callbacks
from driftscan.ingest.messages import read_message
from driftscan.ingest.reader import Conversation, Part, Reader, grouped
from driftscan.ingest.record import Record
from driftscan.ingest.turns import Invocation, conversations, part_of


def _is_event(value: Any) -> bool:
    return isinstance(value, dict) and str(value.get("event")).startswith("on_") and "run_id" in value


def _root_of(event: Record) -> str:
    return str(event["parent_ids"][0].value or event.value["run_id"])


def _matters(event: Record) -> bool:
    """Leave out token fragments, and the inner chains that only repeat the state."""
    kind = event.value["event"]
    if kind.endswith("_stream"):
        return not event["parent_ids"] and "__interrupt__" in event["data"]["chunk"]
    return kind not in ("on_chain_start", "on_chain_end") or (kind == "on_chain_start" and not event["parent_ids"])


def _split(events: list[Record]) -> Iterator[Part]:
    for group in grouped(filter(_matters, events), _root_of):
        yield part_of(group, _invocation([event.quietly() for event in group]))


def _read(events: list[Record]) -> list[Conversation]:
    return conversations(map(_invocation, grouped(events, _root_of)))


def conversations_in(streamed: list[Record]) -> list[Conversation]:
    """Read a server's `events` mode, if it shows a model at work."""
    events = [event for event in streamed if _is_event(event.value) and _matters(event)]
    return _read(events) if any(event.value["event"] == "on_chat_model_end" for event in events) else []


def _invocation(events: list[Record]) -> Invocation:
    # Of an invocation's files, the one with its start comes first.
    first_file = next((event.file for event in events if event.value["event"] == "on_chain_start"), None)
    events = sorted(events, key=lambda event: event.file != first_file)
    thread = events[0]["metadata"]["thread_id"].value
    callbacks = Callbacks(_root_of(events[0]), None if thread is None else str(thread), events[0].file)
    prompts: dict[str, Record] = {}
    call_ids: dict[str, str | None] = {}
    once = {(event.value["event"], str(event.value["run_id"])): event for event in events}
    for (kind, run_id), event in once.items():
        data, metadata = event["data"], event["metadata"]
        if kind == "on_chain_start":
            callbacks.begin(data["input"])
        elif kind == "on_chain_stream":
            callbacks.pause(data["chunk"]["__interrupt__"])
        elif kind == "on_chat_model_start":
            prompts[run_id] = data["input"]["messages"]
        elif kind == "on_chat_model_end":
            enclosing = next(
                filter(None, (call_ids.get(str(run.value)) for run in reversed([*event["parent_ids"]]))), None
            )
            prompt = prompts.pop(run_id, data["input"]["messages"])
            callbacks.model(metadata, prompt, read_message(data["output"]), event.time(), enclosing_call=enclosing)
        elif kind == "on_tool_start":
            call_ids[run_id] = callbacks.start_tool(
                event, metadata.text("lc_tool_call_id"), data["input"], event.time()
            )
        elif kind == "on_tool_end":
            callbacks.end_tool(call_ids.get(run_id), data["output"], event.time())
        elif kind.endswith("_error"):
            callbacks.fail(data["error"], call_ids.get(run_id), event.time())
    return callbacks.invocation


READER = Reader(
    "langgraph_events",
    _is_event,
    _split,
    _read,
    "Log astream_events from its first event, without include or exclude filters.",
    shows_nested_agents=True,
    is_divisible=True,
)
