"""Reads Claude Desktop's MCP logs: a text file for each server, and `mcp.log`, which repeats them all."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import PurePath
from typing import Any

from driftscan.ingest.jsontext import Item, Prose, Value
from driftscan.ingest.mcp.rpc import NO_REQUEST, Message, is_traffic, messages_in
from driftscan.ingest.mcp.session import Session
from driftscan.ingest.reader import Conversation, Part, Reader, Step
from driftscan.ingest.record import Record, to_text
from driftscan.ingest.turns import UNTIMED
from driftscan.policy import rules

_LEVEL = "(?:info|warn|error|debug)"
_LINE = re.compile(rf"(\d{{4}}-\S{{15,30}}) (?:\[{_LEVEL}\] \[([^\]]+)\]|\[([^\]]+)\] \[{_LEVEL}\]) (.*)", re.DOTALL)
_MESSAGE = re.compile(r"Message from (?:client|server): *")
_SUMMARY = re.compile(r'(?:method="(?P<method>[^"]+)" ?)?(?:id="?(?P<id>[^\s"]+))?')
_LIFECYCLE = rules.any_of(rules.load("logs")["desktop_notices"])
_MARK = "claude_desktop"
_SAME_MOMENT = timedelta(seconds=1)
_PAUSE_BETWEEN_CONVERSATIONS = timedelta(hours=1)


def with_entries(items: Iterable[Item]) -> Iterator[Item]:
    """Make records of such a log's lines. Between them is a server's stderr, which may echo its traffic."""
    is_desktop = False
    for item in items:
        if isinstance(item, Value | Prose) and (entry := _entry_of(item)):
            is_desktop = True
            yield entry
        elif not (is_desktop and isinstance(item, Value) and is_traffic(item.data)):
            yield item


def _entry_of(item: Value | Prose) -> Value | None:
    """Return a line of such a log as a record, or None for any other."""
    line = _LINE.match(item.prefix if isinstance(item, Value) else item.text)
    if not line:
        return None
    message: Any = None
    if opening := _MESSAGE.match(line[4]):
        message = item.data if isinstance(item, Value) else _from_summary(line[4][opening.end() :])
    elif not _LIFECYCLE.match(line[4]):
        return None
    entry = {_MARK: True, "timestamp": line[1], "server": line[2] or line[3], "message": message}
    return Value(item.line, entry, line[1])


def _from_summary(text: str) -> dict[str, str]:
    """Later versions log a message's method and id, and not its body."""
    fields = _SUMMARY.match(text)
    return {"jsonrpc": "2.0"} | {name: value for name, value in (fields.groupdict() if fields else {}).items() if value}


def _split(entries: list[Record]) -> Iterator[Part]:
    part = Part(entries)
    part.share(f"logs in {PurePath(entries[0].file).parent}")
    yield part


def _read(entries: list[Record]) -> Iterator[Conversation]:
    """No conversation is named, so a long pause between calls stands for the start of the next."""
    sessions, last_call = [Session()], None
    for message in _without_copies([message for entry in entries for message in messages_in(entry)]):
        if message.method == "tools/call" and message.time:
            if last_call and message.time - last_call > _PAUSE_BETWEEN_CONVERSATIONS:
                sessions.append(sessions[-1].successor())
            last_call = message.time
        sessions[-1].add(message)
    files = list(dict.fromkeys(entry.file for entry in entries))
    for session in sessions:
        yield Conversation([Step(session.events, agent="Claude", lane="client", tools=session.tools)], copies=files)


def _without_copies(messages: list[Message]) -> Iterator[Message]:
    last: dict[tuple[str | None, str], datetime] = {}
    for message in sorted(messages, key=lambda each: (each.time or UNTIMED, not each.method)):
        key, time = (message.server, to_text(message.body.value)), message.time or UNTIMED
        if key not in last or time - last[key] > _SAME_MOMENT:
            yield message
        last[key] = time


READER = Reader(
    _MARK,
    lambda value: isinstance(value, dict) and _MARK in value,
    _split,
    _read,
    NO_REQUEST,
    shows_nested_agents=True,
    content_remedy="This version of Claude Desktop logs no bodies. Copy each server's traffic with a proxy.",
    ignores=lambda _: True,  # a server's stderr shares the file
    is_noise=lambda text: not _MESSAGE.search(text),
)
