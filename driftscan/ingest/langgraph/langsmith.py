"""Reads LangSmith's runs in the order in which they began and ended."""

from collections.abc import Iterator
from datetime import datetime

from driftscan.ingest.langgraph.callbacks import Callbacks
from driftscan.ingest.langgraph.runs import Run, depths, flattened, is_run, runs_in
from driftscan.ingest.messages import is_message, note_usage, read_message, read_messages, read_tools
from driftscan.ingest.openai.streams import response_in
from driftscan.ingest.reader import Conversation, Part, Reader, grouped
from driftscan.ingest.record import Record, from_text, to_text
from driftscan.ingest.reprs import from_repr
from driftscan.ingest.turns import Invocation, conversations, part_of
from driftscan.model.trace import ALL_CHECKS, Event, Gap

_THREAD_KEYS = ("thread_id", "session_id", "conversation_id")
_MISSING_RUNS = Gap(
    ALL_CHECKS, "Some runs of this trace are not in the log.", "Export every run of a trace, with posts and patches."
)
_NO_REPLY = Gap(
    ALL_CHECKS,
    "A model's reply is not in the log.",
    "Export finished runs with their outputs (--full in the CLI), and leave LANGSMITH_HIDE_OUTPUTS unset.",
)


def _traces(records: list[Record]) -> list[list[Record]]:
    return grouped(records, lambda record: record.value["trace_id"])


def _split(records: list[Record]) -> Iterator[Part]:
    for trace in _traces(flattened(records)):
        yield part_of(trace, _invocation([record.quietly() for record in trace]))


def _read(records: list[Record]) -> list[Conversation]:
    return conversations(map(_invocation, _traces(records)))


def _moments(runs: dict[str, Run]) -> list[tuple[datetime, bool, Run]]:
    """File order is not execution order. A run's end comes after the ends of the runs inside it."""
    depth = depths(runs)
    moments = [(run.started, False, depth[run.id], run.id) for run in runs.values()]
    moments += [
        (max(run.started, run.time("end_time") or run.started), True, -depth[run.id], run.id)
        for run in runs.values()
        if run.field("error") or (run.kind == "tool" and run.field("outputs"))
    ]
    return [(time, is_end, runs[run_id]) for time, is_end, _, run_id in sorted(moments)]


def _invocation(records: list[Record]) -> Invocation:
    runs = runs_in(records)
    moments = _moments(runs)
    first = moments[0][2]
    thread = first.head.text("thread_id") or next(filter(None, (first.metadata()[k].value for k in _THREAD_KEYS)), None)
    callbacks = Callbacks(
        records[0].value["trace_id"], thread and str(thread), first.head.file, first.time("start_time")
    )
    served: dict[str, str | None] = {}  # the call that each tool run serves
    inside: dict[str, str | None] = {}  # the call that each run serves or lies within
    for _, is_end, run in moments:
        time = run.time("end_time" if is_end else "start_time")
        if is_end and run.field("error"):
            callbacks.fail(run.field("error"), served.get(run.id), time)
        elif is_end and run.id in served:
            callbacks.end_tool(served[run.id], _output(run), time)
        elif not is_end:
            inside[run.id] = next(filter(None, map(inside.get, reversed(run.ancestors))), None)
            if run.kind in ("llm", "chat_model"):
                _model(callbacks, run, inside[run.id])
            elif run.kind == "tool" and not _is_wrapped(run, runs):
                call_id = run.field("extra", "tool_call_id").value or _output(run).text("tool_call_id")
                served[run.id] = callbacks.start_tool(run.head, call_id and str(call_id), _arguments(run), time)
                inside[run.id] = served[run.id] or inside[run.id]
            elif run.kind and not run.ancestors:
                callbacks.begin(run.field("inputs"))
    only_root = len(runs) == 1 and first.kind == "chain"
    if only_root:
        callbacks.recall(_output(first)["messages"])
    if only_root or any(not run.kind or (run.ancestors and run.ancestors[-1] not in runs) for run in runs.values()):
        callbacks.invocation.gaps.append(_MISSING_RUNS)
    return callbacks.invocation


def _is_wrapped(run: Run, runs: dict[str, Run]) -> bool:
    """A tool that is traced twice, by its framework and by a decorator, was called once."""
    parent = runs.get(run.ancestors[-1]) if run.ancestors else None
    return parent is not None and parent.kind == "tool" and parent.head.text("name") == run.head.text("name")


def _output(run: Run) -> Record:
    return run.field("outputs", "output") or run.field("outputs")


def _arguments(run: Run) -> Record:
    """LangChain may log a tool's arguments as one string, which holds their repr or their JSON."""
    inputs = run.field("inputs")
    if (text := inputs.text("input")) and text.startswith("{") and len(inputs.value) == 1:
        parsed = from_text(text)
        return inputs.holding(parsed if isinstance(parsed, dict) else from_repr(text) or inputs.value)
    return inputs


def _model(callbacks: Callbacks, run: Run, enclosing_call: str | None) -> None:
    inputs = run.field("inputs")
    tools = read_tools(run.field("extra", "invocation_params", "tools") or inputs["tools"])
    prompt = inputs["messages"] or inputs["input"] or inputs["prompts"] or inputs["prompt"]
    if not run.field("outputs") and not run.field("error"):
        callbacks.invocation.gaps.append(_NO_REPLY)
    callbacks.model(run.metadata(), prompt, _reply(run), run.time("start_time"), tools, enclosing_call)


def _reply(run: Run) -> list[Event]:
    """Read what LangChain, a wrapped client or a decorated function returned."""
    outputs, inner = run.field("outputs"), _output(run)
    body = response_in(inner) or (inner if isinstance(inner.value, dict) and not is_message(inner.value) else outputs)
    generation = body["generations"][0][0] or body["generations"][0]
    if generation["message"]:
        return read_message(generation["message"])
    said = body["choices"][0]["message"] or body["output"] or body["messages"] or body["message"] or body
    if not any(isinstance(each.value, dict) for each in said) and not is_message(said.value):
        text = generation.text("text") or body["choices"][0].text("text") or (to_text(said.value) if said else "")
        said = said.holding({"role": "assistant", "content": text, "tool_calls": said["tool_calls"].value})
    # Some tracers return the prompt together with the reply.
    events = read_messages(said)
    events = events[max((index + 1 for index, event in enumerate(events) if event.role == "user"), default=0) :]
    note_usage(events, body.text("model"), body["usage"] or body["usage_metadata"])
    return events


READER = Reader(
    "langsmith_runs",
    is_run,
    _split,
    _read,
    "Export whole traces with their root runs and inputs (--full in the CLI), and leave LANGSMITH_HIDE_INPUTS unset.",
    shows_nested_agents=True,
    is_divisible=True,
)
