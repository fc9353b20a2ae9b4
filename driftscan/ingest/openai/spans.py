"""Reads the traces and spans that the Agents SDK exports."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from driftscan.ingest import calls
from driftscan.ingest.gates import pause_event
from driftscan.ingest.messages import call_event, note_usage, read_messages, read_tools, result_event
from driftscan.ingest.parts import content_text
from driftscan.ingest.reader import Conversation, Part, Reader, Step, grouped
from driftscan.ingest.record import Record, to_text
from driftscan.ingest.reprs import from_repr
from driftscan.ingest.turns import UNTIMED, Invocation, conversations, part_of
from driftscan.model.trace import Event

_MODEL_CALLS = ("generation", "response")


def _is_span(value: Any) -> bool:
    return isinstance(value, dict) and value.get("object") in ("trace", "trace.span") and "id" in value


def _trace_id(record: Record) -> str:
    return record.text("trace_id", "id") or ""


def _split(records: list[Record]) -> Iterator[Part]:
    for trace in grouped(records, _trace_id):
        yield part_of(trace, _Walk([record.quietly() for record in trace]).invocation())


def _read(records: list[Record]) -> list[Conversation]:
    return conversations(_Walk(trace).invocation() for trace in grouped(records, _trace_id))


def _type(span: Record) -> str | None:
    return span["span_data"].text("type")


class _Walk:
    """Visits one trace's spans in the order in which they began and ended."""

    def __init__(self, records: list[Record]) -> None:
        self._records = records
        self._spans = {str(record.value["id"]): record for record in records if record.value["object"] != "trace"}
        self._steps: list[Step] = []
        self._asked: dict[str, list[Event]] = defaultdict(list)  # by agent name: calls that no span has served yet
        self._served: dict[str, Event] = {}  # by function span
        self._unfinished: list[Event] = []  # calls that a resumed run will start again
        self._owners: dict[tuple[str, str], str | None] = {}
        self._last_model_call: dict[str | None, str] = {}
        self._hosts: set[str | None] = set()  # function spans with an agent inside

    def invocation(self) -> Invocation:
        # A guardrail's agent only judges the conversation, and is no part of it.
        moments = [moment for moment in self._moments() if not self._enclosing(moment[3], "guardrail")]
        for _, is_end, _, span_id in moments:
            if _type(self._spans[span_id]) in _MODEL_CALLS and not is_end:
                self._last_model_call[self._enclosing(span_id, "agent")] = span_id
            elif _type(self._spans[span_id]) == "agent":
                self._hosts.add(self._enclosing(span_id, "function"))
        for _, is_end, _, span_id in moments:
            (self._end if is_end else self._start)(span_id, self._spans[span_id])
        # The first agent's first steps are the ones that answer the user.
        first = next((step.lane for step in self._steps if step.lane is not None), None)
        for step in self._steps:
            step.opens_turn = step.lane == first
        thread = next(filter(None, (record.text("group_id") for record in self._records)), None)
        started = self._spans[moments[0][3]].time("started_at") if moments else None
        return Invocation(_trace_id(self._records[0]), thread, self._steps, self._records[0].file, started)

    def _moments(self) -> list[tuple[Any, bool, int, str]]:
        moments = []
        for position, (span_id, span) in enumerate(self._spans.items()):
            if _type(span) is None:
                span.complain("a span with no span_data.type")
            started = span.time("started_at") or UNTIMED
            # Within one tick of the clock, an agent begins before its work, and file order decides the rest.
            moments.append((started, False, -1 if _type(span) == "agent" else position, span_id))
            if _type(span) == "function":
                moments.append((max(started, span.time("ended_at") or UNTIMED), True, position, span_id))
        return sorted(moments)

    def _enclosing(self, span_id: str, kind: str) -> str | None:
        """Return the nearest ancestor of a type."""
        path, current = {span_id: None}, self._spans[span_id].text("parent_id")
        while current in self._spans and current not in path and _type(self._spans[current]) != kind:
            if (current, kind) in self._owners:
                current = self._owners[current, kind]
                break
            path[current] = None
            current = self._spans[current].text("parent_id")
        owner = current if current in self._spans and current not in path else None
        self._owners |= {(each, kind): owner for each in path}
        return owner

    def _step(self, span_id: str, events: list[Event], seen: list[Event] | None = None) -> Step:
        agent_id = span_id if _type(self._spans[span_id]) == "agent" else self._enclosing(span_id, "agent")
        host = self._served.get(self._enclosing(agent_id, "function") or "") if agent_id else None
        agent = self._spans[agent_id]["span_data"].text("name") if agent_id else None
        for event in events + (seen or []):
            event.time = event.time or self._spans[span_id].time("started_at")
        self._steps.append(Step(events, seen, agent, agent_id or "", host.call_id if host else None))
        return self._steps[-1]

    def _start(self, span_id: str, span: Record) -> None:
        data, kind = span["span_data"], _type(span)
        if kind in _MODEL_CALLS:
            self._model_call(span_id, data)
        elif kind == "function":
            self._served[span_id] = self._call(span_id, data)
        elif kind == "handoff" and (receiver := data.text("to_agent")):
            self._transfer(span_id, data, receiver)

    def _model_call(self, span_id: str, data: Record) -> None:
        # A streamed generation's output is a whole response, and some exporters add one to response spans.
        response = data["response"] or (data["output"][0] if data["output"][0]["output"] else data)
        reply = read_messages(response["output"])
        note_usage(reply, response.text("model") or data.text("model"), data["usage"])
        seen = read_messages(data["input"]) if data["input"] else None
        if seen and (instructions := response.text("instructions")):
            seen.insert(0, Event("message", "system", instructions, data.file, response["instructions"].locator))
        step = self._step(span_id, reply, seen)
        if response["previous_response_id"] or response["conversation"]:  # the input is only what is new
            step.sight = "history"
        agent_id = self._enclosing(span_id, "agent")
        step.tools = read_tools(data["tools"]) or (
            read_tools(self._spans[agent_id]["span_data"]["tools"]) if agent_id else None
        )
        self._asked[str(agent_id)] = [event for event in reply if event.kind == "call"]
        if not reply:  # the content was not kept, but the model and the cost were
            step.new.append(
                Event("message", "assistant", "", data.file, data.locator, self._spans[span_id].time("started_at"))
            )
            note_usage(step.new, data.text("model"), data["usage"])

    def _call(self, span_id: str, data: Record) -> Event:
        """A function span has no call id, so find its call by name and arguments."""
        call = call_event(data, data.text("name") or "function", span_id, data["input"].value)
        asked = self._asked[str(self._enclosing(span_id, "agent"))]
        for known_calls in (asked, self._unfinished):
            named = [known for known in known_calls if known.tool == call.tool]
            same = [known for known in named if known.arguments == call.arguments] or (
                named if known_calls is asked else []
            )
            if same:
                known_calls.remove(same[0])
                return same[0]
        self._step(span_id, [call])
        return call

    def _transfer(self, span_id: str, data: Record, receiver: str) -> None:
        asked = self._asked[str(self._enclosing(span_id, "agent"))]
        if call := calls.transfer_among(asked, receiver):
            asked.remove(call)
        else:
            call = call_event(data, f"transfer_to_{calls.slug(receiver)}", span_id, None)
            self._step(span_id, [call])
        call.target = receiver

    def _end(self, span_id: str, span: Record) -> None:
        call, data = self._served[span_id], span["span_data"]
        if data["output"].value is None and not span["error"] and data["input"].value is not None:
            # With no output, the call either waits for approval, or returned nothing and the agent went on.
            last = self._spans.get(self._last_model_call.get(self._enclosing(span_id, "agent"), ""), span)
            if (last.time("started_at") or UNTIMED) <= (span.time("started_at") or UNTIMED):
                self._unfinished.append(call)
                if span_id not in self._hosts:
                    self._steps.append(Step([pause_event(data, f"{call.tool} needs approval", call.call_id)]))
                return
        output = _output_text(data["output"].value) or span["error"].text("message") or ""
        result = result_event(data["output"], call.call_id, output, failed=bool(span["error"]))
        result.time = span.time("ended_at")
        self._steps.append(Step([result]))


def _output_text(output: Any) -> str:
    """An MCP tool's output is the repr of its content blocks."""
    if isinstance(output, str) and output.startswith(("{'type': ", "[{'type': ")):
        return content_text(from_repr(output)) or output
    return "" if output is None else to_text(output)


READER = Reader(
    "agents_spans",
    _is_span,
    _split,
    _read,
    "Response spans leave out the model's input. Export span_data.input with them (docs/logging.md), "
    "and keep trace_include_sensitive_data on.",
    shows_nested_agents=True,
    child_remedy="Export every span of the trace: call force_flush() on the processor before the process exits.",
    content_remedy="Turn on content capture: set RunConfig(trace_include_sensitive_data=True).",
    is_divisible=True,
)
