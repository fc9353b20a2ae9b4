"""Follows writes to a graph's `messages`, which parents and middleware repeat many times over."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from driftscan.ingest.messages import is_message, kind_of, plain, read_message
from driftscan.ingest.reader import Step
from driftscan.ingest.record import Record, is_unique
from driftscan.ingest.voices import is_summary
from driftscan.model.digest import digest
from driftscan.model.trace import Event
from driftscan.policy import rules

PLUMBING = frozenset(rules.load("logs")["plumbing_nodes"]) | {"model_request"}

Namespace = tuple[str, ...]


def namespace_of(text: str | None) -> Namespace:
    return tuple(text.split("|")) if text else ()


def agent_in(namespace: Namespace) -> str | None:
    """Return the innermost node, if it is named after an agent."""
    node = next((segment.partition(":")[0] for segment in reversed(namespace) if not segment.isdigit()), None)
    return agent_named(node)


def agent_named(node: str | None) -> str | None:
    """A node is named after an agent unless it is the framework's own, or a middleware's hook."""
    return None if not node or node in PLUMBING or "." in node or node.startswith("__") else node


def is_inside_tool(namespace: Namespace) -> bool:
    return bool(namespace) and agent_in(namespace) is None


def input_messages(state: Record) -> Record:
    """Return a graph's input as messages. A graph with a state of its own takes the request as plain fields."""
    if state["messages"]:
        return state["messages"]
    texts = [state.value] if isinstance(state.value, str) else [state.text(key) for key, _ in state.fields()]
    return state.holding([{"role": "user", "content": text} for text in texts if text and " " in text])


def messages_in(state: Record) -> list[Record]:
    """Return the messages of a state or an update, whatever it calls the field."""
    if held := state["messages"]:
        return list(held) if isinstance(held.value, list) else [held]
    lists = [state, *(field for _, field in state.fields())]
    return next((list(each) for each in lists if isinstance(each[0].value, dict) and is_message(each[0].value)), [])


@dataclass
class Write:
    """The messages of one write that are news, and whether it erased the history."""

    # Each stretch comes with the known reply that the write lists after it, if there is one.
    stretches: list[tuple[list[Event], Event | None]]
    erases: bool
    summarised: Step | None = None  # the history that a summary begins anew

    @property
    def events(self) -> list[Event]:
        return [event for events, _ in self.stretches for event in events]


class Messages:
    def __init__(self) -> None:
        self._by_id: dict[str, list[Event]] = {}
        self._without_id: dict[tuple[str, str], list[Event]] = {}
        self._calls: set[tuple[str | None, str]] = set()
        self._states: dict[Namespace, list[str]] = {}

    def read(self, messages: Record, time: datetime | None = None) -> Write:
        return self.read_write(
            list(messages) if isinstance(messages.value, list) else [*filter(None, [messages])], time
        )

    def read_state(self, messages: list[Record], namespace: Namespace, time: datetime | None) -> Write:
        """Read a whole history, in which a message with no id is known by its place."""
        listed = [plain(message) for message in messages]
        ids = [each.text("id") or digest(str(index), str(each.value)) for index, each in enumerate(listed)]
        before, self._states[namespace] = self._states.get(namespace), ids
        named = [
            each.holding(each.value | {"id": its}) if isinstance(each.value, dict) else each
            for each, its in zip(listed, ids, strict=True)
        ]
        return self.read_write(named, time, erases=bool(before and before[0] not in ids and ids[0] not in before))

    def read_write(self, messages: list[Record], time: datetime | None, erases: bool = False) -> Write:
        write, news = Write([], erases), list[Event]()
        for message in map(plain, messages):
            message_id = message.text("id")
            if kind_of(message) == "remove":
                write.erases |= message_id == "__remove_all__"
            elif not (known := self._known(message, message_id)):
                news += self._news(message, message_id, time)
            elif news and known[0].role == "assistant":
                write.stretches.append((news, known[0]))
                news = []
        if write.erases and any(is_summary(event.text) for event in write.events + news):
            kept = [event for message in messages for event in read_message(message)]
            return Write([([], None)], erases=False, summarised=Step([], seen=kept, sight="state"))
        write.stretches.append((news, None))
        return write

    def _known(self, message: Record, message_id: str | None) -> list[Event] | None:
        if not message_id:
            return None
        if known := self._by_id.get(message_id):
            if any(event.kind == "call" for event in known):
                _apply_edits(known, read_message(message))
            return known
        # Older versions give the input its id only once it is in the state.
        if self._without_id and (events := read_message(message)):
            known = self._without_id.pop((events[0].role, events[0].text), None)
            self._by_id |= {message_id: known} if known else {}
        return known

    def _news(self, message: Record, message_id: str | None, time: datetime | None) -> list[Event]:
        events = []
        for event in read_message(message):
            event.time = event.time or time
            if event.kind == "call" and is_unique(event.call_id):
                # A supervisor splits a reply with parallel transfers into new messages.
                if (event.call_id, event.text) in self._calls:
                    continue
                self._calls.add((event.call_id, event.text))
            events.append(event)
        if message_id:
            self._by_id[message_id] = events
        elif events:
            self._without_id[events[0].role, events[0].text] = events
        return events


def steps_of(events: list[Event], namespace: Namespace, agent: str | None) -> Iterator[Step]:
    """Give each reply to the agent that signed it. Only a reply can start a run."""
    step: Step | None = None
    for event in events:
        speaker = (event.speaker or agent) if event.role == "assistant" else None
        lane = (namespace, speaker) if event.role == "assistant" else None
        if step is None or step.lane != lane:
            if step:
                yield step
            step = Step([], agent=speaker, lane=lane, nested=lane is not None and is_inside_tool(namespace))
        step.new.append(event)
    if step:
        yield step


def _apply_edits(known: list[Event], repeated: list[Event]) -> None:
    """A reviewer's edit replaces the message, and the edited call is the one that runs."""
    edits = {event.call_id: event for event in repeated if event.kind == "call"}
    for call in known:
        if call.kind == "call" and (edit := edits.get(call.call_id)):
            call.tool, call.arguments, call.text = edit.tool, edit.arguments, edit.text
