"""Reads LangSmith runs, flat or nested, as the SDK's two run types dump them."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from driftscan.ingest.langgraph.callbacks import Callbacks
from driftscan.ingest.messages import note_usage, read_message, read_messages, read_tools
from driftscan.ingest.reader import Conversation, Part, Reader, grouped
from driftscan.ingest.record import Record
from driftscan.ingest.turns import UNTIMED, Invocation, conversations, part_of
from driftscan.model.trace import Event

_THREAD_KEYS = ("thread_id", "session_id", "conversation_id")
_UNUSED = ("child_runs", "serialized", "events")


def _is_run(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("run_type"), str) and "id" in value and "trace_id" in value


def _flattened(runs: list[Record]) -> Iterator[Record]:
    pending = runs[::-1]
    while pending:
        run = pending.pop()
        if not _is_run(run.value):
            run.complain("not a LangSmith run")
            continue
        pending += reversed([*run["child_runs"]])
        # Inner chains only repeat the state.
        unused = (*_UNUSED, "inputs", "outputs") if _kind(run) == "chain" and _ancestors(run) else _UNUSED
        yield run.holding({key: value for key, value in run.value.items() if key not in unused})


def _kind(run: Record) -> str:
    return str(run.value["run_type"]).lower()


def _ancestors(run: Record) -> list[str]:
    dotted = [segment.partition("Z")[2] for segment in (run.text("dotted_order") or "").split(".")[:-1]]
    return dotted or [str(each.value) for each in run["parent_run_ids"]] or [*filter(None, [run.text("parent_run_id")])]


def _metadata(run: Record) -> Record:
    return run["extra"]["metadata"] or run["metadata"]


def _trace_id(run: Record) -> str:
    return str(run.value["trace_id"])


def _split(runs: list[Record]) -> Iterator[Part]:
    for trace in grouped(_flattened(runs), _trace_id):
        yield part_of(trace, _invocation([run.quietly() for run in trace]))


def _read(runs: list[Record]) -> list[Conversation]:
    return conversations(map(_invocation, grouped(runs, _trace_id)))


def _invocation(records: list[Record]) -> Invocation:
    runs = {str(run.value["id"]): run for run in records}
    # File order is not execution order. A run's end comes after the ends of the runs inside it.
    moments = [(_started(run), False, len(_ancestors(run)), run_id) for run_id, run in runs.items()]
    moments += [
        (run.time("end_time") or _started(run), True, -len(_ancestors(run)), run_id)
        for run_id, run in runs.items()
        if run["error"] or (_kind(run) == "tool" and run["outputs"])
    ]
    moments.sort()
    first = runs[moments[0][3]]
    thread = first.text("thread_id") or next(filter(None, (_metadata(first)[key].value for key in _THREAD_KEYS)), None)
    callbacks = Callbacks(_trace_id(first), thread and str(thread), first.file, first.time("start_time"))
    call_ids: dict[str, str | None] = {}
    for _, is_end, _, run_id in moments:
        run = runs[run_id]
        time = run.time("end_time" if is_end else "start_time")
        if is_end and run["error"]:
            callbacks.fail(run["error"], call_ids.get(run_id), time)
        elif is_end:
            callbacks.end_tool(call_ids[run_id], run["outputs"]["output"] or run["outputs"], time)
        elif _kind(run) == "llm":
            enclosing = next(filter(None, map(call_ids.get, reversed(_ancestors(run)))), None)
            tools = read_tools(run["extra"]["invocation_params"]["tools"] or run["inputs"]["tools"])
            prompt = run["inputs"]["messages"] or run["inputs"]["input"]
            callbacks.model(_metadata(run), prompt, _reply(run), time, tools, enclosing)
        elif _kind(run) == "tool":
            call_ids[run_id] = callbacks.start_tool(run, run["extra"].text("tool_call_id"), run["inputs"], time)
        elif not _ancestors(run):
            callbacks.begin(run["inputs"])
    return callbacks.invocation


def _started(run: Record) -> datetime:
    return run.time("start_time") or UNTIMED


def _reply(run: Record) -> list[Event]:
    outputs = run["outputs"]
    if message := outputs["generations"][0][0]["message"]:
        return read_message(message)
    events = read_messages(outputs["choices"][0]["message"] or outputs["output"])  # a wrapped OpenAI client
    note_usage(events, outputs.text("model"), outputs["usage"] or outputs["usage_metadata"])
    return events


READER = Reader(
    "langsmith_runs",
    _is_run,
    _split,
    _read,
    "Export whole traces with their root runs, and leave LANGSMITH_HIDE_INPUTS unset.",
    shows_nested_agents=True,
)
