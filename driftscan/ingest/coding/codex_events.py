"""Reads what the records of one Codex thread say."""

from typing import Any

from driftscan.ingest.coding.codex_tools import brief_of, choices_in, result_of
from driftscan.ingest.coding.commands import program_arguments, restated
from driftscan.ingest.coding.programs import Operation, operations_in
from driftscan.ingest.coding.speech import heard, said
from driftscan.ingest.messages import note_usage, read_message
from driftscan.ingest.parts import content_text
from driftscan.ingest.reader import Brief
from driftscan.ingest.record import Record, from_text, to_text
from driftscan.model.trace import Author, Event
from driftscan.policy import rules

_RULES = rules.load("coding")["codex"]
_AGENT_TOOLS = frozenset(["spawn_agent", *_RULES["messages"], *_RULES["waits"], *_RULES["other_agent_tools"]])
_MOST_KEPT = 256


class Rollout:
    """Takes one thread's records in order."""

    def __init__(self, writer: Author, cwd: str) -> None:
        self.events: list[Event] = []
        self.briefs: dict[Event, Brief] = {}
        self.unclear: set[Event] = set()  # programs whose commands only a run would tell
        self.writer, self._cwd = writer, cwd
        self._model: str | None = None
        self._calls: dict[str | None, Event] = {}
        self._programs: dict[Event, list[Operation]] = {}
        self._ran: list[Operation] = []  # since the latest call
        self._requests: list[Event] = []
        self._shown: list[Event] = []
        self._unbilled: Event | None = None

    def add(self, record: Record) -> None:
        kind, payload = record.text("type"), record["payload"]
        events = []
        if kind == "response_item" or "payload" not in record:
            events = self._item(payload or record)
        elif kind == "compacted":
            events = self._compaction(payload)
        elif kind == "turn_context":
            self._model, self._cwd = payload.text("model"), payload.text("cwd") or self._cwd
        elif kind == "event_msg":
            self._notice(record, payload["item"] or payload)
        for event in events:
            event.time = record.time("timestamp")
            if event.role == "assistant":
                event.model, self._unbilled = self._model, event
        self.events += events
        self._requests += [event for event in events if event.author == self.writer]

    def shown_only(self) -> list[Event]:
        """Return the requests that the interface showed, if the model's own copies of them are missing."""
        return [] if self._requests else self._shown

    def _notice(self, record: Record, notice: Record) -> None:
        """The interface repeats the model's items. It adds only links, tokens and the commands that a program ran."""
        kind, call = notice.text("type"), self._calls.get(notice.text("call_id", "event_id", "id") or "")
        if call in self.briefs and call and (thread := notice.text("new_thread_id", "agent_thread_id")):
            self.briefs[call].to = thread
        elif kind == "CommandExecution" and call is None:
            self._ran.append(("exec_command", {"cmd": notice["command"].value}))
        elif kind == "token_count" and self._unbilled and notice["info"]:
            note_usage([self._unbilled], None, notice["info"]["last_token_usage"])
            self._unbilled = None
        elif kind in ("user_message", "UserMessage"):
            for event in heard(notice, notice.text("message") or content_text(notice["content"].value), self.writer):
                event.time = record.time("timestamp")
                self._shown.append(event)

    def _item(self, item: Record) -> list[Event]:
        kind, role = item.text("type") or "", item.text("role")
        if kind == "agent_message":
            return said(item, item.text("message") or content_text(item["content"].value), "agent")
        if role == "user":
            return [event for text in _texts(item) for event in heard(item, text, self.writer)]
        if role in ("developer", "system"):
            return [event for text in _texts(item) for event in said(item, text, "operator")]
        if kind.endswith("_output"):
            return self._output(item)
        events = read_message(item) if role == "assistant" or kind.endswith("_call") else []
        for call in events:
            if call.kind == "call":
                self._restate(call, item.text("namespace") or "")
        return events

    def _restate(self, call: Event, namespace: str) -> None:
        tool, given = call.tool or "", Record(call.arguments, call.file, call.locator, [])
        self._calls.setdefault(call.call_id, call)
        self._ran = []
        if namespace.startswith("mcp__"):
            call.tool = f"{namespace.rstrip('_')}__{tool.lstrip('_')}"
        elif tool in _AGENT_TOOLS or (tool == "wait" and "ids" in given):
            call.tool = f"agents.{tool}"  # a name of its own, since `send_message` elsewhere reaches people
            self.briefs |= {call: brief} if (brief := brief_of(tool, given)) else {}
        elif tool == "exec" and isinstance(program := given.text("code", "input") or call.arguments, str):
            operations, is_complete = operations_in(program)
            self._programs[call] = operations
            # What an agent is told from inside a program, or whether it starts, cannot be followed.
            if not is_complete or any(name.rpartition("__")[2] == "spawn_agent" for name, _ in operations):
                self.unclear.add(call)
            _set_arguments(call, program_arguments(operations, self._cwd) if operations else {"code": program})
        else:
            _set_arguments(call, restated(tool, call.arguments, self._cwd))

    def _output(self, item: Record) -> list[Event]:
        call, output = self._calls.get(item.text("call_id")), item["output"]
        text = output.text("content") or content_text(output.value)
        fields = item.holding(from_text(text) if text.startswith("{") else None)
        result = result_of(item, text, fields)
        if call is None:
            return [result]
        if call in self.unclear and self._ran:
            _set_arguments(call, program_arguments([*self._programs[call], *self._ran], self._cwd))
            if all(tool == "exec_command" for tool, _ in self._programs[call]):
                self.unclear.remove(call)
        if result.gate and len(self._programs.get(call, ())) > 1:  # its other commands met no gate
            result.gate = None
        if brief := self.briefs.get(call):
            result.author = "framework"
            result.outcome = "failed" if text.strip() and not fields else result.outcome  # a failure is plain prose
            if brief.kind == "delegation":
                brief.to = fields.text("agent_id") or brief.to or fields.text("task_name")
        elif (call.tool or "").removeprefix("agents.") in _RULES["waits"]:
            result.author = "agent"
        elif call.tool == "request_user_input":
            return [result, *choices_in(item.holding(call.arguments)["questions"], fields["answers"])]
        return [result]

    def _compaction(self, payload: Record) -> list[Event]:
        history = payload["replacement_history"]
        # A log that opens here has the history nowhere else.
        events = [] if self._requests or self._calls else [event for item in history for event in self._item(item)]
        kept = [event for item in history if item.text("role") == "user" for event in self._item(item)]
        if not isinstance(history.value, list):  # before it was logged, it held the user's messages
            kept = self._requests[-_MOST_KEPT:]
        summary = Event("message", "user", payload.text("message") or "", payload.file, payload.locator)
        summary.author = "framework"
        self.briefs[summary] = Brief("compaction", summary.text or None, kept=frozenset(each.text for each in kept))
        return [summary, *events]


def _texts(message: Record) -> list[str]:
    return [block.text("text") or "" for block in message["content"]] or [content_text(message["content"].value)]


def _set_arguments(call: Event, arguments: Any) -> None:
    call.arguments, call.text = arguments, "" if arguments is None else to_text(arguments)
