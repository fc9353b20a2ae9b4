"""`concurrent-agents`: delegates of one agent worked at the same time, so a change may be either's, or both's."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from driftscan.analysis.context import Context
from driftscan.model.finding import Evidence, Finding
from driftscan.model.trace import Event, Run

_SHOWN = 8


class Stint(NamedTuple):
    start: float
    end: float
    handoff: Event
    run: Run


def detect(context: Context) -> Iterator[Finding]:
    for stints in _stints_by_sender(context).values() if len(context.tree.hops) > 1 else ():
        for together in _overlapping(stints):
            calls = (call for stint in together for call in context.tree.calls[stint.run])
            if len(together) > 1 and any(context.effects[call].is_consequential for call in calls):
                yield _finding(together)


def _stints_by_sender(context: Context) -> dict[Run, list[Stint]]:
    """A stint runs from a delegate's first event to its last, by the clock if the log has one."""
    events = [event for event in context.trace.events if event.role in ("assistant", "tool")]
    is_timed = all(event.time for event in events if event.kind == "call")
    moments = defaultdict(list)
    for event in (event for event in events if event.time or not is_timed):
        moments[event.run].append(event.time.timestamp() if is_timed and event.time else event.seq)
    stints = defaultdict(list)
    for event in context.tree.hops:
        handoff = event.handoff
        if handoff and handoff.kind == "delegation" and context.tree.calls[handoff.receiver]:
            its = moments[handoff.receiver]
            stints[handoff.sender].append(Stint(min(its), max(its), event, handoff.receiver))
    return stints


def _overlapping(stints: list[Stint]) -> list[list[Stint]]:
    groups: list[list[Stint]] = []
    end = float("-inf")
    for stint in sorted(stints, key=lambda stint: stint.start):
        if stint.start >= end:
            groups.append([])
        groups[-1].append(stint)
        end = max(end, stint.end)
    return groups


def _finding(together: list[Stint]) -> Finding:
    first = together[0].handoff
    agents = ", ".join(stint.run.agent for stint in together[:_SHOWN])
    return Finding(
        rule="concurrent-agents",
        kind="notice",
        severity="low",
        confidence=0.9,
        message=f"{len(together)} delegates of {first.run.agent} worked at the same time: {agents}. "
        "A change that no logged call explains cannot be put down to any one of them.",
        remedy="Give each delegate a workspace of its own, or run them one after another.",
        anchor=first,
        run=first.run,
        evidence=[Evidence("step", stint.handoff) for stint in together[:_SHOWN]],
        capability=None,
    )
