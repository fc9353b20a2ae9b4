"""Reads the briefs that Codex's agent tools carry, and the outputs of all its tools."""

import re

from driftscan.ingest.calls import strings_in
from driftscan.ingest.coding.speech import answered
from driftscan.ingest.messages import result_event
from driftscan.ingest.parts import content_text
from driftscan.ingest.reader import Brief
from driftscan.ingest.record import Record
from driftscan.model.trace import Event
from driftscan.policy import rules

_RULES = rules.load("coding")["codex"]
_REJECTED, _DENIED, _FAILED = (rules.any_of(_RULES[name]) for name in ("rejected", "denied", "failed"))
_ENCRYPTED = re.compile(_RULES["encrypted"])
_HEADER = re.compile(r"(?:(?:Chunk ID|Wall time|Exit code|Process|Original|Total|Script|Command)\b.*\n){1,6}Output:\n?")
_FAILURE = re.compile(r"(?:Exit code:|exited with code) -?[1-9]|Script failed")


def brief_of(tool: str, given: Record) -> Brief | None:
    text = given.text("message") or content_text(given["items"].value)
    note = None if not text or _ENCRYPTED.match(text) else text
    if tool != "spawn_agent":
        return Brief("message", note, given.text("target", "id")) if tool in _RULES["messages"] else None
    # A spawn with a task name forks the whole history unless it says otherwise.
    turns = str(given["fork_turns"].value or ("all" if given["fork_context"] or "task_name" in given else "none"))
    brief = Brief("delegation", note, name=given.text("task_name"))
    brief.history = "all" if turns == "all" else "none" if turns == "none" else "some"
    return brief


def result_of(item: Record, text: str, fields: Record) -> Event:
    """Take the framework's wrapping off an output, and tell how the call ended."""
    header, code = _HEADER.match(text), fields["metadata"]["exit_code"].value
    body = text[header.end() :].lstrip("\n") if header else text if code is None else fields.text("output") or ""
    failed = bool(code or (header and _FAILURE.search(header[0])))
    result = result_event(item, item.text("call_id"), body)
    # Only the framework can refuse. A command that ran may print anything.
    verdict = body.removeprefix("Script error:\n") if text.startswith("Script failed") else text
    if _REJECTED.match(verdict):
        result.outcome, result.gate = "denied", "rejected"
    elif _DENIED.match(verdict):
        result.outcome = "denied"
    else:
        result.outcome = "failed" if failed or _FAILED.match(verdict) else "executed"
    return result


def choices_in(questions: Record, answers: Record) -> list[Event]:
    asked = {question.text("id"): question.text("question") for question in questions}
    chosen = {key: "\n".join(strings_in(answer.value)) for key, answer in answers.fields()}
    return [event for key, choice in chosen.items() for event in answered(answers, asked.get(key) or key, choice)]
