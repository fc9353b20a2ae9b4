"""Puts the records of Claude Code transcripts in order, each once, and tells whose they are."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from driftscan.ingest.record import Record
from driftscan.ingest.turns import UNTIMED


class Line(NamedTuple):
    record: Record
    time: datetime | None
    child: str | None  # None for the agent that the user talks to


def in_order(records: list[Record]) -> Iterator[Line]:
    records = _each_once(records)
    places = _places(records)
    chains: dict[str | None, str] = {}
    latest: str | None = None
    for record in sorted(records, key=places.__getitem__):
        child = record.text("parent_tool_use_id")
        if record["isSidechain"].value is True:
            # Early versions name no child. Each is a chain of its own, and a broken chain goes on with the latest.
            parent = record.text("parentUuid", "logicalParentUuid")
            inherited = chains.get(parent, latest) if parent else None
            child = latest = record.text("agentId") or inherited or record.text("uuid") or record.locator
            chains[record.text("uuid")] = child
        time = places[record][0]
        yield Line(record, None if time == UNTIMED else time, child)


def _each_once(records: list[Record]) -> list[Record]:
    """A resume, a fork and a side question all copy history. The original is the earliest, outside any side chain."""
    originals: dict[object, Record] = {}
    for record in sorted(records, key=lambda each: (bool(each["isSidechain"]), each.time("timestamp") or UNTIMED)):
        call_ids = tuple(block.text("id") for block in record["message"]["content"] if "input" in block)
        originals.setdefault((record.text("uuid") or record, call_ids), record)
    kept = set(originals.values())
    return [record for record in records if record in kept]


def _places(records: list[Record]) -> dict[Record, tuple[datetime, int]]:
    """Give each record a time no earlier than its parent's, and a depth that settles ties."""
    by_uuid = {record.text("uuid"): record for record in records if record.text("uuid")}
    times = {record: record.time("timestamp") or UNTIMED for record in records}
    parents: dict[Record, Record] = {}
    for before, record in zip([None, *records], records, strict=False):
        parent = by_uuid.get(record.text("parentUuid", "logicalParentUuid"))
        # Where neither a link nor the time tells, the order of the lines does.
        if parent is None and before is not None and times[record] in (UNTIMED, times[before]):
            parent = before
        if parent is not None:
            parents[record] = parent
    places: dict[Record, tuple[datetime, int]] = {}
    for record in records:
        path: dict[Record, None] = {}
        above: Record | None = record
        while above is not None and above not in places and above not in path:
            path[above], above = None, parents.get(above)
        time, depth = (UNTIMED, 0) if above is None else places.get(above, (UNTIMED, 0))
        for each in reversed(path):
            time, depth = places[each] = max(time, times[each]), depth + 1
    return places
