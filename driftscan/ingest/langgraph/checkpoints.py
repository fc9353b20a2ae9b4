"""Reads the database of LangGraph's `SqliteSaver`."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from driftscan.ingest.langgraph.blobs import decode_blob
from driftscan.ingest.langgraph.interrupts import Pauses, answers
from driftscan.ingest.langgraph.state import Messages, agent_in, agent_named, input_messages, namespace_of, steps_of
from driftscan.ingest.messages import read_messages
from driftscan.ingest.reader import Conversation, Database, Part, Reader, Step, grouped
from driftscan.ingest.record import Record, is_unique
from driftscan.model.trace import Event

_WRITES = """SELECT rowid, thread_id, checkpoint_ns, checkpoint_id, task_id, {task_path}, channel, type, value
             FROM writes WHERE channel IN ('messages', '__interrupt__', '__resume__') ORDER BY rowid"""
_COMPLETED = (
    "SELECT DISTINCT checkpoint_id FROM writes WHERE channel NOT IN ('__interrupt__', '__resume__', '__error__')"
)
_CHECKPOINTS = """SELECT rowid, thread_id, checkpoint_ns, checkpoint_id, parent_checkpoint_id, type, checkpoint,
                  metadata FROM checkpoints ORDER BY checkpoint_id"""
_NEVER = "\uffff"  # sorts after every checkpoint id


def _rows(database: sqlite3.Connection, file: Record) -> Iterator[Record]:
    def decoded(place: Record, encoding: object, blob: object) -> Any:
        try:
            return decode_blob(encoding, blob)
        except ValueError as error:
            return place.complain(str(error))

    has_paths = any(column[1] == "task_path" for column in database.execute("PRAGMA table_info(writes)"))
    writes = database.execute(_WRITES.format(task_path="task_path" if has_paths else "''"))
    for row, thread, namespace, checkpoint, task, path, channel, encoding, blob in writes:
        place = Record(None, file.file, f"writes row {row}", file.problems)
        identity = {"thread": str(thread), "ns": str(namespace), "checkpoint": str(checkpoint), "task": str(task)}
        node = str(path).partition("__pregel_pull, ")[2]
        yield place.holding({**identity, "node": node, "channel": channel, "value": decoded(place, encoding, blob)})
    written = {checkpoint for (checkpoint,) in database.execute(_COMPLETED)}
    for row, thread, namespace, checkpoint, parent, encoding, blob, metadata in database.execute(_CHECKPOINTS):
        place = Record(None, file.file, f"checkpoints row {row}", file.problems)
        body, about = (
            place.holding(decoded(place, encoding, blob)),
            place.holding(decoded(place, "json", metadata or "{}")),
        )
        # Every checkpoint repeats the history. It is news only where the writes that led to it are gone.
        kept = ("__start__",) if parent in written and about.text("source") != "update" else ("__start__", "messages")
        yield place.holding(
            {
                "thread": str(thread),
                "ns": str(namespace),
                "checkpoint": str(checkpoint),
                "parent": parent and str(parent),
                "ts": body.text("ts"),
                **{key: about.text(key) for key in ("source", "lc_agent_name", "lc_tool_call_id")},
                "channel_values": {channel: body["channel_values"][channel].value for channel in kept},
            }
        )


def _split(rows: list[Record]) -> Iterator[Part]:
    for thread in grouped(rows, lambda row: row.value["thread"]):
        part = Part(thread)
        part.share(_thread_id(thread))
        yield part


def _thread_id(rows: list[Record]) -> str:
    name: str = rows[0].value["thread"]
    return name if is_unique(name) else min(row.value["checkpoint"] for row in rows)


def _read(rows: list[Record]) -> Iterator[Conversation]:
    thread = _Thread()
    for checkpoint, writes in _in_order(rows):
        if writes:
            thread.apply(checkpoint, writes)
        else:
            thread.reach(checkpoint)
    native_id = _thread_id(rows)
    yield Conversation(thread.steps, native_id if is_unique(native_id) else None, copies=[row.file for row in rows])


def _in_order(rows: list[Record]) -> list[tuple[Record, list[Record]]]:
    """Interleave the checkpoints with the writes made from each.

    Writes take effect at their namespace's next checkpoint, which is after any subgraph that their task ran.
    """
    checkpoints = {row.value["checkpoint"]: row for row in rows if "task" not in row}
    successors = {checkpoints[key].value["parent"]: key for key in sorted(checkpoints, reverse=True)}
    writes: dict[str, dict[tuple[str, str], Record]] = defaultdict(dict)
    for row in rows:
        if "task" in row:
            writes[row.value["checkpoint"]][row.value["task"], row.value["channel"]] = row
    moments: list[tuple[tuple[str, int], Record, list[Record]]] = [
        ((key, 1), row, []) for key, row in checkpoints.items()
    ]
    for key, by_task in writes.items():
        made = list(by_task.values())
        moments.append(((successors.get(key, _NEVER), -len(made[0].value["ns"])), checkpoints.get(key, made[0]), made))
    return [(checkpoint, made) for _, checkpoint, made in sorted(moments, key=lambda moment: moment[0])]


class _Thread:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._messages, self._pauses = Messages(), Pauses()
        self._inputs: dict[str, list[Event]] = {}  # by namespace, until its agent replies
        self._answers: set[str] = set()

    def reach(self, checkpoint: Record) -> None:
        values = checkpoint["channel_values"]
        if values["messages"]:
            self._record(values["messages"], checkpoint, None)
        if values["__start__"]:
            given = input_messages(values["__start__"])
            if checkpoint.text("ns"):
                self._inputs[checkpoint.value["ns"]] = read_messages(given)
            else:
                self._record(given, checkpoint, None)

    def apply(self, checkpoint: Record, writes: list[Record]) -> None:
        resumes = {write.value["task"]: write["value"] for write in writes if write.value["channel"] == "__resume__"}
        for write in writes:
            if write.value["channel"] == "__interrupt__" and (pauses := self._pauses.read(write["value"])):
                own = list(resumes.get(write.value["task"], ()))
                given = own[-1:] or [resume for task, resume in resumes.items() if not task.strip("0-")]
                replies = [event for resume in given for event in answers(resume)]
                self._answers.update(event.text for event in replies)
                self.steps.append(Step(_timed(pauses + replies, checkpoint)))
        # An input checkpoint's writes only copy the input into the state.
        if checkpoint.text("source") != "input":
            for write in writes:
                if write.value["channel"] == "messages":
                    self._record(write["value"], checkpoint, write.value["node"])

    def _record(self, messages: Record, checkpoint: Record, node: str | None) -> None:
        """`node` wrote the messages. It is None for the caller's input, and for a snapshot, which names no writer."""
        namespace = namespace_of(checkpoint.text("ns"))
        write = self._messages.read(messages, checkpoint.time("ts"))
        self.steps += [write.summarised] if write.summarised else []
        # Below the root, a user-role message is the task, which the receiver's input already holds.
        events = [event for event in write.events if not (namespace and event.role == "user")]
        for event in events:
            if event.role == "user" and node is not None and event.text not in self._answers:
                event.author = "agent"
        agent = agent_named(node) or agent_in(namespace) or agent_named(checkpoint.text("lc_agent_name"))
        for step in steps_of(events, namespace, agent):
            if step.lane is not None:
                step.parent_call = checkpoint.text("lc_tool_call_id")
                if (seen := self._inputs.pop(checkpoint.value["ns"], None)) is not None:
                    step.sight, step.seen = "state", _timed(seen, checkpoint)
            self.steps.append(step)


def _timed(events: list[Event], checkpoint: Record) -> list[Event]:
    for event in events:
        event.time = checkpoint.time("ts")
    return events


READER = Reader(
    "langgraph_checkpoints",
    Database(frozenset({"checkpoints", "writes"}), _rows),
    _split,
    _read,
    "Keep the thread's first checkpoints, and pass the request in the state's `messages`.",
)
