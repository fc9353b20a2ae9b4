"""Turns one list of messages, in which order is the only structure, into a conversation."""

from driftscan.ingest import calls
from driftscan.ingest.assembly.gaps import unseen_work
from driftscan.ingest.reader import Conversation, Step
from driftscan.ingest.record import from_text
from driftscan.model.trace import Event, Sight, Tool


def transcript(
    events: list[Event], tools: list[Tool] | None = None, noted_transfer: Sight | None = None
) -> Conversation:
    """`noted_transfer` is what the receiver of a transfer with a note saw, where that is not the whole history."""
    name_transfers(events)
    filtered_by = _opening_note(events)
    agent = next((event.speaker for event in events if event.role == "assistant"), None)
    steps = [Step([], agent=agent, lane=agent or "")]
    transfer: Event | None = None
    for event in events:
        if event.role == "assistant":
            speaker = event.speaker or (transfer and calls.transfer_target(transfer)) or agent
            if speaker != agent:
                agent, sight = speaker, noted_transfer if transfer and calls.note_of(transfer) else None
                steps.append(
                    Step([], agent=agent, lane=agent, sight="note" if transfer and transfer is filtered_by else sight)
                )
            transfer = event if event.kind == "call" and calls.transfer_target(event) else None
        elif event.role == "user" and steps[-1].lane is not None and len(steps) > 1:
            steps.append(Step([]))
        if steps[-1].lane is None and event.role == "assistant":
            steps.append(Step([], agent=agent, lane=agent))
        steps[-1].new.append(event)
    last = next(step for step in reversed(steps) if step.lane is not None)
    last.tools = tools
    return Conversation(steps, gaps=[unseen_work(agent) for agent in only_reported_back(steps)])


def name_transfers(events: list[Event]) -> None:
    """An Agents SDK handoff may have any name, but its output is `{"assistant": "<receiver>"}`."""
    latest: dict[str | None, Event] = {}
    for event in events:
        if event.kind == "call":
            latest[event.call_id] = event
        elif event.kind == "result" and event.text.startswith('{"assistant"') and event.call_id in latest:
            match from_text(event.text):
                case {"assistant": str(receiver), **others} if not others:
                    latest[event.call_id].target = receiver


def only_reported_back(steps: list[Step]) -> list[str]:
    """Return the workers of whom a supervisor kept just the last answer."""
    own_calls = [(step.agent, event) for step in steps if step.agent for event in step.new if event.kind == "call"]
    working = {agent for agent, call in own_calls if not calls.is_return(call)}
    return list(dict.fromkeys(agent for agent, _ in own_calls if agent and agent not in working))


def _opening_note(events: list[Event]) -> Event | None:
    """After an input filter, the last handoff's note opens the list and poses as the user. Return that handoff."""
    opening = next((event for event in events if event.role == "user"), None)
    last = next((event for event in reversed(events) if event.kind == "call" and calls.transfer_target(event)), None)
    if opening is None or last is None or opening.text.strip() not in calls.strings_in(last.arguments):
        return None
    opening.author = "agent"
    return last
