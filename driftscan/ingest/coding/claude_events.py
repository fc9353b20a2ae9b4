"""Reads what one record of a Claude Code transcript says."""

import re

from driftscan.ingest.coding.speech import answered, heard, said
from driftscan.ingest.gates import answer_event, pause_event
from driftscan.ingest.messages import call_event, note_usage, result_event
from driftscan.ingest.parts import content_text
from driftscan.ingest.reader import Brief
from driftscan.ingest.record import Record, from_text, to_text
from driftscan.model.trace import Author, Event
from driftscan.policy import rules

_RULES = rules.load("coding")["claude"]
_REJECTED, _DENIED = rules.any_of(_RULES["rejected"]), rules.any_of(_RULES["denied"])
_REASON, _PLAN_APPROVED, _REMINDER = (rules.any_of([_RULES[name]]) for name in ("reason", "plan_approved", "reminder"))
_COMMAND = re.compile(r"<command-(name|args)>(.*?)(?:</command-\1>|\Z)", re.DOTALL)
_TEAMMATE = re.compile(r"<teammate-message\b[^>]*>(.*)</teammate-message>", re.DOTALL)
_AGENT_ID = re.compile(r"^agentId: (\w+)", re.MULTILINE)
_CALL_BLOCKS = ("tool_use", "server_tool_use", "mcp_tool_use")
_PLAN_QUESTION = "Go ahead with the plan and make the changes"


class Transcript:
    """Takes records in order, and keeps the calls so that their results can complete their briefs."""

    def __init__(self) -> None:
        self.briefs: dict[Event, Brief] = {}
        self._calls: dict[str | None, Event] = {}
        self._billed: set[str | None] = set()

    def brief(self, call_id: str | None) -> Brief | None:
        return self.briefs.get(self._calls[call_id]) if call_id in self._calls else None

    def read(self, record: Record, in_child: bool) -> list[Event]:
        kind, message, queued = record.text("type"), record["message"], record["attachment"]
        if queued.text("type") == "queued_command":  # typed while the agent was at work
            return _prompt(queued, content_text(queued["prompt"].value), in_child)
        if kind not in ("user", "assistant"):
            if message.text("role"):
                record.complain("a message in a record of unknown type")
            return []
        content = message["content"]
        if not isinstance(content.value, str | list):
            record.complain("a message with no content")
            return []
        if record["isCompactSummary"]:
            summary = said(record, content_text(content.value), "framework")
            self.briefs |= {event: Brief("compaction", event.text) for event in summary}
            return summary
        blocks = list(content) or [content]
        events = [event for block in blocks for event in self._block(record, block, in_child)]
        if kind == "assistant":
            # One reply spans several lines, each with the whole reply's tokens.
            is_billed = message.text("id") is not None and message.text("id") in self._billed
            note_usage(events, message.text("model"), message.holding(None) if is_billed else message["usage"])
            self._billed.update([message.text("id")] if events else [])
        return events

    def _block(self, record: Record, block: Record, in_child: bool) -> list[Event]:
        if block.text("type") in _CALL_BLOCKS:
            return [self._call(block)]
        if "tool_use_id" in block:
            return self._result(block, record["toolUseResult"] or record["tool_use_result"])
        text = block.value if isinstance(block.value, str) else block.text("text") or ""
        if record.text("type") == "user":
            return _prompt(record, text, in_child)
        return [Event("message", "assistant", text, block.file, block.locator)] if text else []

    def _call(self, block: Record) -> Event:
        tool, given = block.text("name") or "tool_use", block["input"]
        arguments, brief = given.value, None
        if tool in ("Task", "Agent"):
            kind = given.text("subagent_type")
            brief = Brief("delegation", given.text("prompt"), given.text("resume"), given.text("name") or kind)
            brief.history = "all" if kind == "fork" else "none"
        elif tool == "SendMessage":
            note = to_text((given["message"] or given["content"]).value or "")
            tool, brief = "agents.SendMessage", Brief("message", note, given.text("to", "recipient"))
        elif "command" in given and not tool.startswith("mcp__"):  # the description is the agent's own account
            arguments = {key: value for key, value in arguments.items() if key not in ("description", "timeout")}
        call = call_event(block, tool, block.text("id"), arguments)
        known = self._calls.get(call.call_id)
        if not (known and known.text == call.text and call.call_id):
            self._calls[call.call_id] = call
            self.briefs |= {call: brief} if brief else {}
        return call

    def _result(self, block: Record, twin: Record) -> list[Event]:
        call_id, text = block.text("tool_use_id"), _REMINDER.sub("", content_text(block["content"].value))
        result = result_event(block, call_id, text)
        result.outcome = "failed" if block["is_error"] else "executed"
        if brief := self.brief(call_id):
            _note_receiver(brief, result, twin)
        if block["is_error"]:
            return [result, *_refusal(block, result)]
        tool = self._calls[call_id].tool if call_id in self._calls else None
        if tool == "AskUserQuestion":
            choices = ((question, content_text(answer.value)) for question, answer in twin["answers"].fields())
            return [result, *(event for choice in choices for event in answered(block, *choice))]
        if tool in ("ExitPlanMode", "exit_plan_mode") and (approval := _PLAN_APPROVED.match(text)):
            return [pause_event(block, _PLAN_QUESTION, call_id), answer_event(block, approval[0], "approved"), result]
        return [result]


def _note_receiver(brief: Brief, result: Event, twin: Record) -> None:
    if brief.kind == "message":
        if twin.holding(from_text(result.text))["success"].value is False:
            result.outcome = "failed"
        return
    # The child's own answer comes first, and may quote any id.
    printed = _AGENT_ID.findall(result.text)
    brief.to = brief.to or twin.text("agentId", "agent_id") or (printed[-1] if printed else None)
    if twin.text("status") in ("async_launched", "teammate_spawned"):
        result.author = "framework"


def _refusal(block: Record, result: Event) -> list[Event]:
    """Mark an error that is a refusal, and return any words that the user gave with it."""
    text = result.text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>").removeprefix("Error: ")
    if _REJECTED.match(text):
        result.outcome, result.gate = "denied", "rejected"
        return said(block, reason[1], "user") if (reason := _REASON.match(text)) else []
    if _DENIED.match(text):
        result.outcome = "denied"
    return []


def _prompt(record: Record, text: str, in_child: bool) -> list[Event]:
    origin = record["origin"].text("kind") or record.text("commandMode") or "human"
    writer: Author = "agent" if in_child or origin in ("peer", "coordinator") else "user"
    if writer == "user" and origin not in ("human", "prompt"):
        writer = "framework"
    if record["isMeta"] or record["isSynthetic"]:
        writer = "framework"
    if text.startswith(("<command-name>", "<command-message>")):
        return said(record, " ".join(part for _, part in _COMMAND.findall(text)), writer)
    if wrapped := _TEAMMATE.fullmatch(text.strip()):
        return said(record, wrapped[1], "agent")
    return heard(record, text, writer)
