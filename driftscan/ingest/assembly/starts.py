"""Finds the call that started each child of a team."""

from bisect import bisect_right
from collections import defaultdict
from datetime import datetime

from driftscan.ingest.reader import Team, Thread
from driftscan.ingest.turns import UNTIMED
from driftscan.model.trace import Event


def starts(team: Team) -> dict[Event, Thread]:
    """Go by the id that the log gives, then by the task's text, and last by time."""
    spawns = sorted((call for call, brief in team.briefs.items() if brief.kind == "delegation"), key=time_of)
    children = sorted((child for child in team.children if child.events), key=lambda child: time_of(child.events[0]))
    by_id = {name: child for child in children for name in child.names} | {child.id: child for child in children}
    started_by: dict[Thread, Event] = {}
    by_task: dict[str, list[Event]] = defaultdict(list)
    for call in spawns:
        brief = team.briefs[call]
        if child := by_id.get(brief.to or ""):
            started_by.setdefault(child, call)
        else:
            by_task[(brief.note or "").strip()].append(call)
    for child in children:
        if child not in started_by and (task := task_of(child)) and (start := _take(by_task[task], child)):
            started_by[child] = start
    taken = set(started_by.values())
    unclaimed = [call for call in spawns if call not in taken and not team.briefs[call].to]
    for child in children:
        if child not in started_by and acts(child) and not task_of(child) and (start := _take(unclaimed, child)):
            started_by[child] = start
    return {call: child for child, call in started_by.items()}


def task_of(child: Thread) -> str:
    """Return the message that a child opens with."""
    first = next((event for event in child.events if event.author not in ("operator", "framework")), None)
    return first.text.strip() if first and first.role == "user" else ""


def acts(thread: Thread) -> bool:
    return any(event.role == "assistant" and event.tool for event in thread.events)


def time_of(event: Event) -> datetime:
    return event.time or UNTIMED


def _take(calls: list[Event], child: Thread) -> Event | None:
    """Remove and return the last call before a child began."""
    began = child.events[0].time
    end = bisect_right(calls, began, key=time_of) if began else min(len(calls), 1)
    return calls.pop(end - 1) if end else None
