"""Builds an invocation from LangChain's callback runs, which astream_events and LangSmith both record."""

from datetime import datetime

from driftscan.ingest.gates import answer_event, pause_event
from driftscan.ingest.langgraph.interrupts import Pauses, answers, unwrap
from driftscan.ingest.langgraph.state import agent_in, agent_named, input_messages, is_inside_tool, namespace_of
from driftscan.ingest.messages import (
    call_event,
    is_message,
    read_message,
    read_messages,
    read_model_input,
    result_event,
)
from driftscan.ingest.parts import content_text
from driftscan.ingest.reader import Step
from driftscan.ingest.record import Record, to_text
from driftscan.ingest.reprs import POSITIONAL
from driftscan.ingest.turns import Invocation
from driftscan.model.trace import Event, Tool

_CONTROL_FLOW = ("ParentCommand(", "NodeInterrupt(", "Command(")


class Callbacks:
    def __init__(self, root_id: str, thread: str | None, file: str, started: datetime | None = None) -> None:
        self.invocation = Invocation(root_id, thread, [], file, started)
        self._pauses = Pauses()
        self._unstarted: list[Event] = []  # the latest calls that a model asked for
        self._has_replied = False
        self._call_ids: set[str | None] = set()

    def begin(self, given: Record) -> None:
        """Read the root's input: the user's request, or their answer to a pause."""
        command = _as_command(given["input"] or given)
        if command["resume"].value is not None:
            self.invocation.resumes = True
            self._add(Step(answers(command["resume"])), self.invocation.started)
        elif given.value in (None, {"input": None}):
            self.invocation.resumes = True
            self._add(Step([answer_event(given, "resumed", "approved")]), self.invocation.started)
        else:
            events = read_messages(input_messages(given))
            has_history = any(event.role == "assistant" for event in events)
            self._add(Step([], seen=events) if has_history else Step(events), self.invocation.started)

    def recall(self, messages: Record) -> None:
        """Read the final state of a graph whose inner runs are not in the log."""
        self._add(Step([], read_messages(messages), lane=()), self.invocation.started)

    def model(
        self,
        metadata: Record,
        messages: Record,
        reply: list[Event],
        time: datetime | None = None,
        tools: list[Tool] | None = None,
        enclosing_call: str | None = None,
    ) -> None:
        path = namespace_of(metadata.text("langgraph_checkpoint_ns"))
        if "lc_source" in metadata or (path and "." in path[-1].partition(":")[0]):
            return  # a middleware's own model call, such as a summariser's, is no turn of the agent's
        namespace, name = path[:-1], metadata.text("lc_agent_name")
        agent = agent_in(path) or agent_named(name) or agent_in(namespace)
        parent_call = metadata.text("lc_tool_call_id") or enclosing_call
        # A batch of prompts is a list of lists.
        prompt = messages[0] if is_message(messages[0][0].value) else messages
        step = Step(reply, read_model_input(prompt), agent, (namespace, agent, parent_call), parent_call, tools=tools)
        step.nested = is_inside_tool(namespace)
        step.opens_turn = not self._has_replied and not self.invocation.resumes
        self._has_replied = True
        self._unstarted = [*self._unstarted[-64:], *(event for event in reply if event.kind == "call")]
        self._add(step, time)

    def start_tool(
        self, run: Record, call_id: str | None, arguments: Record, time: datetime | None = None
    ) -> str | None:
        """Return the id of the call that a tool run serves, recording the call if no logged reply asked for it."""
        name = run.text("name") or "tool"
        asked = [call for call in self._unstarted if call.tool == name and call_id in (None, call.call_id)]
        if asked:
            call = next((call for call in asked if call.arguments == arguments.value), asked[0])
            self._unstarted.remove(call)
            return call.call_id
        if (call_id is None or call_id not in self._call_ids) and not self.invocation.resumes:
            call_id = call_id or run.text("run_id", "id")
            self._add(Step([call_event(arguments, name, call_id, arguments.value)]), time)
        return call_id

    def end_tool(self, call_id: str | None, output: Record, time: datetime | None = None) -> None:
        command = _as_command(output)
        if "update" in command or "goto" in command:
            results = [event for event in read_messages(command["update"]["messages"]) if event.kind == "result"]
            events = [event for event in results if event.call_id == call_id]
        elif is_message(output.value):
            events = read_message(output)
        else:
            events = [result_event(output, call_id, content_text(output.value))]
        self._add(Step(events), time)

    def fail(self, error: Record, call_id: str | None, time: datetime | None = None) -> None:
        """LangGraph raises exceptions to pause and to hand over, and neither is a failure."""
        text = error.text("repr") or to_text(error.value)
        if text.startswith("GraphInterrupt("):
            self._add(Step(self._pauses.read(unwrap(error)[POSITIONAL][0])), time)
        elif text.startswith("(Interrupt("):  # the exception's str()
            self._add(Step(self._pauses.read(unwrap(error))), time)
        elif call_id and not text.startswith(_CONTROL_FLOW):
            self._add(Step([result_event(error, call_id, text, failed=True)]), time)

    def pause(self, interrupts: Record) -> None:
        self._add(Step(self._pauses.read(interrupts) if interrupts else [pause_event(interrupts, "breakpoint")]), None)

    def _add(self, step: Step, time: datetime | None) -> None:
        for event in step.new + (step.seen or []):
            event.time = time
            self._call_ids.add(event.call_id)
        self.invocation.steps.append(step)


def _as_command(record: Record) -> Record:
    is_repr = "repr" in record or (isinstance(record.value, str) and record.value.startswith("Command("))
    return unwrap(record) if is_repr else record
