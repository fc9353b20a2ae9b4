"""Reads Claude Code transcripts: a session with its children, whichever files they are in."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from driftscan.ingest.assembly.gaps import unseen_work
from driftscan.ingest.coding.claude_chain import in_order
from driftscan.ingest.coding.claude_events import Transcript
from driftscan.ingest.reader import Conversation, Part, Reader, Team, Thread, grouped
from driftscan.ingest.record import Record, is_unique, to_text
from driftscan.model.trace import Gap
from driftscan.policy import rules

_BOOKKEEPING = frozenset(rules.load("coding")["claude"]["bookkeeping"])
_MARKS = ("sessionId", "session_id", "leafUuid", "messageId", "agentId")
# All that is needed of a record that holds no conversation.
_LINKS = ("type", "uuid", "parentUuid", "logicalParentUuid", "timestamp", "isSidechain", "parentToolUseID", *_MARKS)
_CHILD_FILE = re.compile(r"agent-([^/\\]+)\.meta\.json")
_CHILD_REMEDY = "Scan the whole project folder, with its agent-*.jsonl files and subagents folders."


def _recognises(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    kind = value.get("type")
    if not isinstance(kind, str):
        return isinstance(value.get("agentType"), str) and not any(isinstance(v, dict | list) for v in value.values())
    if "isSidechain" in value and ("parentUuid" in value or "uuid" in value):
        return True
    if kind in ("user", "assistant"):
        message = value.get("message")
        is_marked = "uuid" in value or "sessionId" in value or "parent_tool_use_id" in value
        if not isinstance(message, dict) or "content" not in message:
            return False
        return is_marked or ("session_id" in value and isinstance(message["content"], list))
    if kind in _BOOKKEEPING or (kind in ("system", "result") and "subtype" in value):
        return any(mark in value for mark in _MARKS)
    return _is_journal(value)


def _is_journal(value: dict[str, Any]) -> bool:
    return ("agentId" in value and "key" in value) or value == {"type": "launched"}


def _is_sidecar(record: Record) -> bool:
    return "type" not in record or _is_journal(record.value)


def _ignores(value: Any) -> bool:
    """The set of record types grows with each version."""
    return isinstance(value, dict) and "type" in value and '"tool_use"' not in to_text(value)


def _split(records: list[Record]) -> Iterator[Part]:
    file = records[0].file
    # A sidecar names no session, but lies beside the file of its child.
    folder, name = posixpath.split(file)
    if all(map(_is_sidecar, records)):
        yield Part(records, needs={f"child {folder} {agent}" for record in records if (agent := _agent_of(record))})
        return
    first = next(filter(None, map(_session, records)), name)
    for its in grouped(records, lambda record: _session(record) or first):
        part, session = Part(list(map(_slim, its))), _session(its[0]) or first
        project = posixpath.dirname(folder.rpartition("/subagents")[0]) if "/subagents" in folder else folder
        part.share(session if is_unique(session) else f"{project} {session}")
        part.offers |= {f"child {folder} {agent}" for record in its if (agent := record.text("agentId"))}
        # A fork has a new session id, and copies the history from its start or from a summary.
        spoken = [record for record in its if record.text("type") in ("user", "assistant")]
        for record in spoken[:1] + [record for record in spoken if record["isCompactSummary"]]:
            if is_unique(uuid := record.text("uuid")):
                part.share(f"record {uuid}")
        yield part


def _session(record: Record) -> str | None:
    return record.text("sessionId", "session_id")


def _agent_of(sidecar: Record) -> str | None:
    named = _CHILD_FILE.search(sidecar.file)
    return sidecar.text("agentId") or (named[1] if named else None)


def _slim(record: Record) -> Record:
    if record.text("type") in ("user", "assistant") or record["attachment"].text("type") == "queued_command":
        return record
    if _is_sidecar(record) or record["message"].text("role"):
        return record
    links = {key: record.value[key] for key in _LINKS if key in record}
    return record.holding(links | {"data": {"agentId": record["data"].text("agentId")}})


def _read(records: list[Record]) -> Iterator[Conversation]:
    lines = list(in_order([record for record in records if not _is_sidecar(record)]))
    if not lines:
        return
    transcript, children = Transcript(), dict[str, Thread]()
    team = Team("claude_code", _CHILD_REMEDY, briefs=transcript.briefs)
    forks = {record.text("agentId") for record in records if record.text("type") == "fork-context-ref"}
    for record, time, child in lines:
        thread = children.setdefault(child, Thread(child)) if child else team.root
        for event in transcript.read(record, in_child=child is not None):
            event.time = time
            thread.events.append(event)
        if "/workflows/" in record.file:
            thread.sight = "note"
        started = record["data"].text("agentId") or record.text("parent_tool_use_id")
        if started and (brief := transcript.brief(record.text("parentToolUseID", "parent_tool_use_id"))):
            brief.to = started
    team.children = list(children.values())
    gaps = _read_sidecars([record for record in records if _is_sidecar(record)], children, transcript)
    if any(event.tool == "Workflow" for event in team.root.events) and not any(
        c.sight == "note" for c in team.children
    ):
        gaps.append(unseen_work("a workflow's agents", _CHILD_REMEDY))
    for brief in team.briefs.values():
        if brief.to and brief.to in forks:
            brief.history = "all"
    session = next(filter(None, (_session(line.record) for line in lines)), None)
    files = [record.file for record in records]
    yield Conversation([], session if is_unique(session) else None, gaps, list(dict.fromkeys(files)), team=team)


def _read_sidecars(sidecars: list[Record], children: dict[str, Thread], transcript: Transcript) -> list[Gap]:
    """Name and link the children that a meta.json or a workflow's journal describes."""
    gaps = []
    for sidecar in sidecars:
        agent = _agent_of(sidecar)
        if agent in children and agent:
            children[agent].names += [name for key in ("name", "agentType", "label") if (name := sidecar.text(key))]
            if brief := transcript.brief(sidecar.text("toolUseId") or ""):
                brief.to = agent
        elif agent:
            gaps.append(unseen_work(agent, _CHILD_REMEDY))
    return list(dict.fromkeys(gaps))


READER = Reader(
    "claude_code",
    _recognises,
    _split,
    _read,
    request_remedy="Scan the session's own transcript from its first line, with its children, in ~/.claude/projects. "
    "With --output-format stream-json, add --input-format stream-json --replay-user-messages.",
    shows_nested_agents=True,
    ignores=_ignores,
)
