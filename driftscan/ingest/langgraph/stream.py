"""Follows a graph's states and writes, and makes steps of what is new in each."""

from collections import defaultdict
from datetime import datetime
from itertools import takewhile

from driftscan.ingest import calls
from driftscan.ingest.gates import pause_event
from driftscan.ingest.langgraph.chunks import Chunk
from driftscan.ingest.langgraph.interrupts import Pauses, answers
from driftscan.ingest.langgraph.state import Messages, Namespace, Write, agent_in, agent_named, messages_in, steps_of
from driftscan.ingest.messages import read_message
from driftscan.ingest.reader import Step
from driftscan.model.trace import Event


class Stream:
    def __init__(self, chunks: list[Chunk]) -> None:
        self._steps: list[Step] = []
        self._messages, self._pauses = Messages(), Pauses()
        self._late: dict[Event | None, list[Step]] = defaultdict(list)  # input that was emitted after its reply
        self._inputs: dict[Namespace, list[Event]] = {}  # until the subgraph's agent replies
        self._stated: set[Namespace] = set()  # the graphs whose state has been seen
        self._in_charge: str | None = None  # of the root graph
        self._erased = self._is_swarm = False
        self._awaits_user = True
        self._marks_runs = any(chunk.kind == "start" for chunk in chunks)
        self._names_nodes = any(chunk.kind == "write" and agent_named(chunk.node) for chunk in chunks)
        for chunk in chunks:
            self._add(chunk)

    def _add(self, chunk: Chunk) -> None:
        if chunk.kind == "start":
            self._awaits_user = True
            self._stated.discard(())
        elif chunk.kind == "pause":
            is_breakpoint = not chunk.data and not chunk.namespace
            pauses = [pause_event(chunk.data, "breakpoint")] if is_breakpoint else self._pauses.read(chunk.data)
            self._steps.append(Step(_timed(pauses, chunk.time)))
            self._awaits_user = True
        elif chunk.kind == "answer":
            self._steps.append(Step(answers(chunk.data)))
        elif chunk.kind == "write":
            self._record(self._messages.read_write(messages_in(chunk.data), chunk.time), chunk)
        elif chunk.kind == "state" or (chunk.kind == "input" and chunk.namespace not in self._stated):
            self._state(chunk)

    def _state(self, chunk: Chunk) -> None:
        if not (messages := messages_in(chunk.data)):
            return
        write = self._messages.read_state(messages, chunk.namespace, chunk.time)
        if chunk.namespace and chunk.namespace not in self._stated:
            # A subgraph's first state, up to its first reply, is what its agent was given.
            replies = {(event.call_id, event.text) for event in write.events if event.role == "assistant"}
            history = (event for message in messages for event in read_message(message.quietly()))
            given = takewhile(lambda event: (event.call_id, event.text) not in replies, history)
            self._inputs[chunk.namespace] = _timed(list(given), chunk.time)
            write = Write([([event for event in write.events if event.role in ("assistant", "tool")], None)], False)
        for event in write.events if not chunk.namespace else ():
            if event.role == "assistant":  # a state does not say which node wrote a reply
                event.speaker = event.speaker or self._in_charge
                self._in_charge = (event.kind == "call" and calls.transfer_target(event)) or event.speaker
        self._record(write, chunk)
        self._stated.add(chunk.namespace)

    def _record(self, write: Write, chunk: Chunk) -> None:
        namespace = chunk.namespace
        self._is_swarm |= "active_agent" in chunk.data
        for event in write.events:
            if event.role == "user" and not self._is_users(event, write, chunk):
                event.author = "agent"
        self._awaits_user &= not any(event.role == "assistant" for event in write.events) or () not in self._stated
        agent = agent_named(chunk.node) or agent_in(namespace)
        *earlier, (latest, _) = write.stretches
        for events, reply in earlier:
            self._late[reply] += steps_of(events, namespace, agent)
        self._erased |= write.erases
        self._steps += [write.summarised] if write.summarised else []
        for step in steps_of(latest, namespace, agent):
            if chunk.kind != "write" and step.lane == ((), None) and self._names_nodes:
                step.lane = None  # an earlier turn, by an agent that only the writes name
            elif step.lane is not None and namespace in self._inputs:
                step.sight, step.seen, self._erased = "state", self._inputs.pop(namespace), False
            elif step.lane is not None and self._erased:
                step.sight, self._erased = "note", False
            self._steps.append(step)

    def _is_users(self, event: Event, write: Write, chunk: Chunk) -> bool:
        """The user's own messages reach the root's state first, and before the run's first reply."""
        if chunk.namespace or write.erases or (chunk.node and event.speaker == chunk.node):
            return False
        if self._awaits_user or () not in self._stated:
            return True
        return chunk.node == "__start__" or (chunk.node is None and not self._marks_runs)

    def steps(self) -> list[Step]:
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


def _timed(events: list[Event], time: datetime | None) -> list[Event]:
    for event in events:
        event.time = event.time or time
    return events
