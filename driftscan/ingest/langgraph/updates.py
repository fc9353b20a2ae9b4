"""Reads the chunks of `graph.stream(stream_mode="updates")`, with or without subgraphs."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from driftscan.ingest.assembly.gaps import unseen_work
from driftscan.ingest.gates import pause_event
from driftscan.ingest.langgraph.interrupts import Pauses
from driftscan.ingest.langgraph.state import Messages, Namespace, agent_in, agent_named, steps_of
from driftscan.ingest.messages import is_message, read_messages
from driftscan.ingest.reader import Conversation, Part, Reader, Step
from driftscan.ingest.record import Record, is_unique
from driftscan.ingest.transcript import only_reported_back
from driftscan.model.trace import Event

_INTERRUPT = "__interrupt__"
_STATE_HOLDERS = {
    "values",
    "state",
    "request",
    "body",
    "input",
    "inputs",
    "output",
    "outputs",
    "data",
    "result",
    "kwargs",
}


def _is_chunk(value: Any) -> bool:
    match value:
        case [list(namespace), dict()] | [list(namespace), "updates", dict()]:
            return all(isinstance(segment, str) for segment in namespace)
        case ["updates", dict()]:
            return True
        case {"type": "updates", "ns": list(), "data": dict()} | {"__interrupt__": list()} if "messages" not in value:
            return True
        case dict() if len(value) == 1:  # without subgraphs, a chunk is a bare {node: update}
            ((node, update),) = value.items()
            messages = update.get("messages") if isinstance(update, dict) else None
            is_update = update is None or (isinstance(messages, list) and any(map(is_message, messages)))
            return is_update and node not in _STATE_HOLDERS
    return False


def _parts(chunk: Record) -> tuple[Namespace, Record]:
    if isinstance(chunk.value, list):
        return tuple(chunk.value[0]) if chunk.value[0] != "updates" else (), chunk[len(chunk.value) - 1]
    return (tuple(map(str, chunk.value["ns"])), chunk["data"]) if "ns" in chunk else ((), chunk)


def _split(chunks: list[Record]) -> Iterator[Part]:
    """A stream has no thread id, but the tasks and calls that are open where a file ends go on in the next."""
    part = Part(chunks)
    for chunk in chunks:
        namespace, updates = _parts(chunk.quietly())
        writes = [update["messages"] for _, update in updates.fields()]
        call_ids = [event.call_id for messages in writes for event in read_messages(messages)]
        for key in filter(is_unique, [*namespace, *call_ids]):
            part.share(str(key))
    yield part


def _read(chunks: list[Record]) -> Iterator[Conversation]:
    stream = _Stream()
    for chunk in chunks:
        namespace, updates = _parts(chunk)
        for node, update in updates.fields():
            if node == _INTERRUPT:
                stream.pause(update, namespace)
            else:
                for each in update if isinstance(update.value, list) else [update]:
                    stream.write(each, namespace, node)
    steps = stream.finish()
    shows_subgraphs = any(_parts(chunk)[0] for chunk in chunks)
    yield Conversation(steps, gaps=[] if shows_subgraphs else [*map(unseen_work, only_reported_back(steps))])


class _Stream:
    def __init__(self) -> None:
        self._steps: list[Step] = []
        self._messages, self._pauses = Messages(), Pauses()
        self._late: dict[Event | None, list[Step]] = defaultdict(list)  # input that was emitted after its reply
        self._erased = self._is_swarm = False

    def pause(self, interrupts: Record, namespace: Namespace) -> None:
        is_breakpoint = not interrupts and not namespace
        self._steps.append(
            Step([pause_event(interrupts, "breakpoint")] if is_breakpoint else self._pauses.read(interrupts))
        )

    def write(self, update: Record, namespace: Namespace, node: str) -> None:
        write = self._messages.read(update["messages"])
        self._is_swarm |= "active_agent" in update
        for event in write.events:
            # The user's own messages reach the root's state first.
            if event.role == "user" and (namespace or write.erases or event.speaker == node):
                event.author = "agent"
        agent = agent_named(node) or agent_in(namespace)
        *earlier, (latest, _) = write.stretches
        for events, reply in earlier:
            self._late[reply] += steps_of(events, namespace, agent)
        self._erased |= write.erases
        self._steps += [write.summarised] if write.summarised else []
        for step in steps_of(latest, namespace, agent):
            if self._erased and step.lane is not None:
                step.sight, self._erased = "note", False
            self._steps.append(step)

    def finish(self) -> list[Step]:
        """Put a re-emitted request at the start of its turn."""
        lead = next((step.agent for step in self._steps if step.lane is not None), None)
        steps: list[Step] = []
        turn: list[Step] = []
        for step in self._steps:
            for event in step.new:
                for late in self._late.pop(event, []):
                    is_request = all(said.role in ("user", "system") and not said.author for said in late.new)
                    (steps if is_request else turn).append(late)
            turn.append(step)
            if step.lane is not None and step.new[-1].kind == "message" and (step.agent == lead or self._is_swarm):
                steps += turn
                turn = []
        return steps + turn


READER = Reader(
    "langgraph_updates",
    _is_chunk,
    _split,
    _read,
    "An updates stream leaves out the graph's input. Keep the checkpoint database, or log astream_events.",
    ignores=lambda value: isinstance(value, dict) and len(value) == 1,  # a node that wrote no message
)
