"""Turns the lines of a trace into steps."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from driftscan.ingest.assembly.gaps import unseen_work
from driftscan.ingest.gates import answer_event, pause_event
from driftscan.ingest.messages import call_event, read_tools, result_event
from driftscan.ingest.neutral.lines import (
    Answer,
    Assistant,
    Call,
    Gate,
    Handoff,
    Line,
    Result,
    System,
    Tools,
    User,
    checked,
)
from driftscan.ingest.reader import Conversation, Part, Reader, Step
from driftscan.ingest.record import Record, is_unique
from driftscan.model.trace import Event, Role, Tool
from driftscan.model.trace import Gate as Decision

_CHILD_REMEDY = "Write the receiver's lines too, with the handoff's `to` as their `agent`."


def _is_line(value: Any) -> bool:
    """A line that lacks one of its marks is taken too, so that its problem can name the field."""
    if not isinstance(value, dict):
        return False
    if "driftscan" in value:
        return "kind" in value or "trace" in value
    return "trace" in value and "agent" in value and "time" in value and "kind" in value


def _split(records: list[Record]) -> Iterator[Part]:
    traces: dict[str, list[Record]] = defaultdict(list)
    trace = next(filter(None, (record.text("trace") for record in records)), "")
    for record in records:
        trace = record.text("trace") or trace  # a line that names none counts against its neighbour's
        traces[trace].append(record)
    for trace, lines in traces.items():
        part = Part(lines)
        part.share(trace if is_unique(trace) else f"{trace} in {PurePath(lines[0].file).parent}")
        yield part


def _read(records: list[Record]) -> Iterator[Conversation]:
    if not (lines := checked(records)):
        return
    story = _Story({line.id for _, line in lines if isinstance(line, Result)})
    for record, line in lines:
        story.add(record, line)
    trace = lines[0][1].trace
    gaps = [unseen_work(agent, _CHILD_REMEDY) for agent in story.openings]
    yield Conversation(story.finish(), trace if is_unique(trace) else None, gaps, [record.file for record in records])


class _Story:
    def __init__(self, returned: set[str]) -> None:
        self.openings: dict[str, Step] = {}  # of the receivers that have done nothing yet
        self._returned = returned
        self._steps: list[Step] = []
        self._runs: dict[str, Step] = {}  # the first step of each agent's latest run
        self._senders: dict[str, Step] = {}  # by handoff
        self._prompts: dict[str, list[Event]] = defaultdict(list)
        self._tools: dict[str, list[Tool]] = defaultdict(list)
        self._gates: dict[str, Event] = {}

    def add(self, record: Record, line: Line) -> None:
        match line:
            case System():
                self._instruct(line.agent, _noted(_message(record, "system", line.text), record, line))
            case Tools():
                self._tools[line.agent] += read_tools(record["tools"]) or []
            case User():
                request = _message(record, "user", line.text)
                request.author = "user"
                self._act(record, line, request).opens_turn = True
            case Assistant():
                self._act(record, line, _message(record, "assistant", line.text))
            case Call():
                self._act(record, line, call_event(record, line.tool, line.id, line.arguments))
            case Handoff():
                self._hand_over(record, line)
            case Result():
                self._steps.append(Step([_noted(result_event(record, line.id, line.text, line.error), record, line)]))
                if sender := self._senders.pop(line.id, None):
                    self._runs[str(sender.agent)] = sender
            case Gate():
                self._gates[line.id] = _noted(pause_event(record, line.text, line.id), record, line)
            case Answer():
                # Assembly pairs answers with pauses by order, and people answer in any order.
                pause = self._gates.pop(line.id, None) or _noted(pause_event(record, "", line.id), record, line)
                decision: Decision = "approved" if line.approved else "rejected"
                answer = answer_event(record, line.text or decision, decision)
                self._steps.append(Step([pause, _noted(answer, record, line)]))

    def finish(self) -> list[Step]:
        first_steps = {step.lane: step for step in reversed(self._steps) if step.lane is not None}
        for step in first_steps.values():
            step.tools = self._tools.get(str(step.agent))
        return [*self._steps, Step(list(self._gates.values()))]

    def _instruct(self, agent: str, prompt: Event) -> None:
        self._prompts[agent].append(prompt)
        if (opening := self.openings.get(agent)) and opening.seen is not None:
            opening.seen.insert(len(opening.seen) - (opening.sight == "logged"), replace(prompt))
        elif run := self._runs.get(agent):
            self._steps.append(Step([replace(prompt)], agent=agent, lane=run.lane))

    def _act(self, record: Record, line: Line, event: Event) -> Step:
        step = Step([_noted(event, record, line)], agent=line.agent)
        run = self._runs.setdefault(line.agent, step)
        if run is step:
            step.new[:0], step.lane = map(replace, self._prompts[line.agent]), line.agent
        step.lane = run.lane
        self.openings.pop(line.agent, None)
        self._steps.append(step)
        return step

    def _hand_over(self, record: Record, line: Handoff) -> None:
        call = call_event(record, "delegate", line.id, {"agent": line.to, "task": line.text})
        call.target = None if line.id in self._returned else line.to
        self._senders[line.id] = self._act(record, line, call)
        given = [replace(prompt) for prompt in self._prompts[line.to]]
        if not line.history:
            given.append(_noted(_message(record, "user", line.text), record, line))
        opening = Step([], given, line.to, (line.id, len(self._steps)), line.id)
        opening.sight = "history" if line.history else "logged"
        self._runs[line.to] = self.openings[line.to] = opening
        self._steps.append(opening)


def _message(record: Record, role: Role, text: str) -> Event:
    return Event("message", role, text, record.file, record.locator)


def _noted(event: Event, record: Record, line: Line) -> Event:
    event.time, event.signature = record.time("time"), line.signature or event.signature
    event.confidence = event.confidence if line.confidence is None else line.confidence
    return event


READER = Reader(
    "neutral",
    _is_line,
    _split,
    _read,
    "Write a line of kind `user` for each message of the user's.",
    shows_nested_agents=True,
    child_remedy=_CHILD_REMEDY,
    is_divisible=True,
)
