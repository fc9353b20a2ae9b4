"""Reads the snapshot that the Agents SDK's `RunState.to_json()` takes of a paused run."""

from collections.abc import Iterator
from typing import Any

from driftscan.ingest import calls
from driftscan.ingest.copies import joining_copies
from driftscan.ingest.gates import answer_event, pause_event
from driftscan.ingest.messages import read_message, read_messages
from driftscan.ingest.reader import Conversation, Reader, Step
from driftscan.ingest.record import Record
from driftscan.ingest.transcript import name_transfers
from driftscan.model.trace import ALL_CHECKS, Event, Gap, Gate

_SNAPSHOT = Gap(
    ALL_CHECKS, "This is a snapshot of a paused run, so what followed is unknown.", "Export the run's spans too."
)


def _is_state(value: Any) -> bool:
    return isinstance(value, dict) and "$schemaVersion" in value and "original_input" in value


def _read(states: list[Record]) -> Iterator[Conversation]:
    yield Conversation(list(_steps(states[0], None)), gaps=[_SNAPSHOT], copies=[copy.file for copy in states])


def _steps(state: Record, parent_call: str | None) -> Iterator[Step]:
    # `session_items` keeps what an input filter removed from `generated_items`.
    items = [
        (item["agent"].text("name"), read_message(item["raw_item"]))
        for item in state["session_items"] or state["generated_items"]
        if item.text("type") != "tool_approval_item"
    ]
    events = [event for _, read in items for event in read]
    name_transfers(events)
    given = read_messages(state["original_input"])
    filters = [event for event in events if given and calls.transfer_target(event) and calls.gave(event, given[0].text)]
    if filters:  # the filter overwrote the request with its note
        given = []
    first = items[0][0] if items else state["current_agent"].text("name")
    yield Step([], given, first, (parent_call, first), parent_call, sight="state")
    for agent, read in items:
        is_reply = any(event.role == "assistant" for event in read)
        step = Step(read, None, agent, (parent_call, agent), parent_call) if is_reply else Step(read)
        step.sight = "note" if any(calls.transfer_target(event) == agent for event in filters) else None
        yield step
    for function in state["last_processed_response"]["functions"]:
        if function["agent_run_state"]:
            yield from _steps(function["agent_run_state"], function["tool_call"].text("call_id"))
    yield Step(_gates(state, {event.call_id for event in events}))


def _gates(state: Record, own_calls: set[str | None]) -> list[Event]:
    context = state["context"]
    decisions = [each["decision"] for each in context["function_tool_approvals"]]
    decisions += [decision for _, decision in context["approvals"].fields()]
    events = []
    for pending in state["current_step"]["data"]["interruptions"]:
        call = pending["raw_item"]
        if call.text("call_id") not in own_calls:
            continue
        events.append(pause_event(pending, f"{call.text('name')} needs approval", call.text("call_id")))
        outcomes: tuple[Gate, ...] = ("approved", "rejected")
        for outcome in outcomes:
            events += [
                answer_event(decision, outcome, outcome)
                for decision in decisions
                if call.text("call_id") in [each.value for each in decision[outcome]]
            ]
    return events


READER = Reader(
    "agents_run_state",
    _is_state,
    lambda states: [joining_copies([state]) for state in states],
    _read,
    "An input filter overwrites the request in a run state. Export the run's spans too.",
    is_divisible=True,
)
