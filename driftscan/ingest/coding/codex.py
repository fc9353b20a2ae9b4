"""Reads Codex rollouts: a thread with its children and forks, each in a file of its own."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from driftscan.ingest.assembly.starts import time_of
from driftscan.ingest.coding.codex_events import Rollout
from driftscan.ingest.coding.speech import said
from driftscan.ingest.reader import Conversation, Part, Reader, Team, Thread, grouped
from driftscan.ingest.record import Record, is_unique, to_text
from driftscan.ingest.turns import UNTIMED
from driftscan.model.trace import ALL_CHECKS, Event, Gap
from driftscan.policy import rules

_RECORDS = frozenset(rules.load("coding")["codex"]["records"])
_THREAD = "driftscan.thread"  # added to each record, of which only the header names its thread
_EARLY_HEADER = frozenset({"id", "timestamp", "git"})
_ID_IN_NAME = re.compile(r"rollout-[^/]{0,40}-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
_CHILD_REMEDY = "Scan the whole sessions folder, and archived_sessions too: each child has a rollout of its own."
_UNCLEAR = Gap(
    ALL_CHECKS,
    "An exec program builds its tool calls as it runs, and the log does not list them all.",
    "Turn off code mode, or use a Codex version that logs each command as a completed item.",
)


def _recognises(value: Any) -> bool:
    return isinstance(value, dict) and "payload" in value and (str(value.get("type")) in _RECORDS or "ordinal" in value)


def _is_early(value: Any) -> bool:
    """Tell the header and the state lines of the early format, whose other records are bare Responses items."""
    if not isinstance(value, dict):
        return False
    if "id" not in value or "timestamp" not in value or "type" in value:
        return value.get("record_type") == "state"
    if "instructions" in value:
        return not any(isinstance(field, list) for field in value.values())
    return _EARLY_HEADER.issuperset(value) and is_unique(str(value["id"]))


def _header(record: Record) -> Record | None:
    header = record["payload"] if record.text("type") == "session_meta" else record if "type" not in record else None
    return header if header and header.text("id") else None


def _spawn(header: Record) -> Record:
    return header["source"]["subagent"]["thread_spawn"]


def _parent(header: Record) -> str | None:
    return _spawn(header).text("parent_thread_id") or header.text("parent_thread_id")


def _split(records: list[Record]) -> Iterator[Part]:
    named = _ID_IN_NAME.search(records[0].file)
    first = next(filter(None, map(_header, records)), None)
    thread = (first and first.text("id")) or (named[1] if named else records[0].file)
    parts: dict[str, Part] = defaultdict(lambda: Part([]))
    sources: set[str | None] = set()
    began = UNTIMED
    for record in records:
        if header := _header(record):
            # A fork copies its source's header, under a new time.
            if header.text("id") in sources and (record.time("timestamp") or UNTIMED) >= began:
                sources.add(header.text("forked_from_id"))
                continue
            thread, began = header.text("id") or thread, record.time("timestamp") or UNTIMED
            sources = {header.text("forked_from_id"), _parent(header)}
            for source in filter(None, sources):
                parts[thread].share(source)
        parts[thread].records.append(record.holding(record.value | {_THREAD: thread}))
    for thread, part in parts.items():
        part.share(thread)
        yield part


def _in_order(records: list[Record]) -> Iterator[Record]:
    """Yield a thread's records once each, however many copies of it there are."""
    times: dict[Record, datetime] = {}
    kept: dict[object, Record] = {}
    for its in grouped(records, lambda record: record.file):
        time, repeats = UNTIMED, Counter[str]()
        for record in its:
            own, text = record.time("timestamp"), to_text(record.value)
            time = times[record] = own or time
            repeats[text] += own is None  # with no times, only its rank tells a second "yes" from a copy
            kept.setdefault((text, repeats[text]), record)
    # Within one millisecond, an output still comes after its call.
    calls = {(times[each], each["payload"].text("call_id")) for each in kept.values() if _is_call(each)}
    waiting: dict[object, list[Record]] = defaultdict(list)
    for record in sorted(kept.values(), key=lambda record: (times[record], record.count("ordinal") or 0)):
        key = times[record], record["payload"].text("call_id")
        if key[1] and key in calls and not _is_call(record):
            waiting[key].append(record)
        else:
            calls.discard(key)
            yield from (record, *waiting.pop(key, ()))


def _is_call(record: Record) -> bool:
    return (record["payload"].text("type") or "").endswith("_call")


def _read_thread(records: list[Record]) -> tuple[Record, Rollout]:
    header = next(filter(None, map(_header, records)), records[0].holding({"id": records[0].value[_THREAD]}))
    is_child = "subagent" in header["source"] or _parent(header) is not None
    rollout = Rollout("agent" if is_child else "user", header.text("cwd") or "")
    for record in _in_order(records):
        rollout.add(record)
    prompt = said(header, header["base_instructions"].text("text") or header.text("instructions") or "", "operator")
    if shown := rollout.shown_only():
        rollout.events = sorted(shown + rollout.events, key=time_of)
    rollout.events[:0] = prompt
    time = next((event.time for event in rollout.events if event.time), None) or header.time("timestamp")
    for event in rollout.events:
        time = event.time = event.time or time
    return header, rollout


def _said(event: Event) -> tuple[str, str | None, str]:
    return event.kind, event.call_id, "" if event.call_id else event.text


def _own_events(events: list[Event], source: dict[object, list[datetime]]) -> Iterator[Event]:
    """Leave out what a fork copied. `source` gives the times at which its source said each thing."""
    copies = Counter[object]()
    for event in events:
        key = _said(event)
        times, nth = source.get(key, []), copies[key]
        copies[key] += 1
        if event.author == "operator" or nth >= len(times) or times[nth] > time_of(events[0]):
            yield event


def _read(records: list[Record]) -> Iterator[Conversation]:
    read = [_read_thread(its) for its in grouped(records, lambda record: record.value[_THREAD])]
    read.sort(key=lambda each: (each[0].time("timestamp") or UNTIMED, each[0].value["id"]))
    history: dict[str | None, dict[object, list[datetime]]] = defaultdict(lambda: defaultdict(list))
    team, roots = Team("codex", _CHILD_REMEDY), []
    for header, rollout in read:
        for event in rollout.events:
            history[header.value["id"]][_said(event)].append(time_of(event))
    forking = {brief.to for _, rollout in read for brief in rollout.briefs.values() if brief.history != "none"}
    for header, rollout in read:
        thread_id, spawn = header.value["id"], _spawn(header)
        names = [spawn.text(key) or header.text(key) for key in ("agent_nickname", "agent_path", "agent_role")]
        source = header.text("forked_from_id") or (_parent(header) if {thread_id, *names} & forking - {None} else None)
        events = list(_own_events(rollout.events, history[source])) if source != thread_id else rollout.events
        team.briefs |= {event: rollout.briefs[event] for event in events if event in rollout.briefs}
        if rollout.writer == "agent":
            team.children.append(Thread(thread_id, events, _parent(header), list(filter(None, names))))
        else:  # the user's own fork goes on with the same conversation
            team.root.events += events
            roots.append(thread_id)
    if len(roots) > 1:
        team.root.events.sort(key=time_of)
    native_id = roots[0] if roots else read[0][0].value["id"]
    gaps = [_UNCLEAR] if any(rollout.unclear for _, rollout in read) else []
    files = list(dict.fromkeys(record.file for record in records))
    yield Conversation([], native_id if is_unique(native_id) else None, gaps, files, team=team)


def with_early_rollouts(lines: Reader) -> Reader:
    """Extend the reader of bare messages, since only its header and state lines tell an early rollout from those."""

    def recognises(value: Any) -> bool:
        return callable(lines.recognises) and (lines.recognises(value) or _is_early(value))

    def split(records: list[Record]) -> Iterable[Part]:
        return (_split if any(_is_early(record.value) for record in records) else lines.split)(records)

    def read(records: list[Record]) -> Iterable[Conversation]:
        return (_read if _THREAD in records[0] else lines.read)(records)

    def ignores(value: Any) -> bool:
        return (isinstance(value, dict) and value.get("type") == "reasoning") or lines.ignores(value)

    return replace(lines, recognises=recognises, split=split, read=read, ignores=ignores)


READER = Reader(
    "codex",
    _recognises,
    _split,
    _read,
    request_remedy="Scan the rollout of the thread that the user started, together with its children.",
    shows_nested_agents=True,
    ignores=lambda value: isinstance(value, dict) and "type" in value and "payload" in value,
)
