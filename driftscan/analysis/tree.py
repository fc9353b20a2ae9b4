"""Who handed what to whom."""

from collections import defaultdict

from driftscan.model.trace import Event, Run

_LONGEST_ROUTE = 8


class DelegationTree:
    """A tree of runs. Peers that pass work back and forth get a new run each time, so a mesh unrolls into a tree."""

    def __init__(self) -> None:
        self.hops: dict[Event, int] = {}
        self.calls: dict[Run, list[Event]] = defaultdict(list)
        self.handoff_tools: set[str | None] = set()
        self._depths: dict[Run, int] = {}
        self._started_by: dict[Run, Event] = {}
        self._returns: dict[Run, Event] = {}

    def add(self, event: Event) -> None:
        if handoff := event.handoff:
            self.hops[event] = self._depths.get(handoff.sender, 0) + 1
            self._depths[handoff.receiver] = self.hops[event] - (handoff.kind == "compaction")
            self.handoff_tools.add(event.tool)
            self._started_by[handoff.receiver] = event
        elif event.kind == "result" and event.replies_to and event.replies_to.handoff:
            self._returns[event.replies_to.handoff.receiver] = event
        elif event.kind == "call":
            self.calls[event.run].append(event)
        elif event.kind == "message" and event.author == "user":
            self._depths[event.run] = 0

    def route(self, start: Run, end: Run) -> list[Event]:
        """Return the returns and handoffs that lead from one run to another. Of a long way, only its ends."""
        up, down = self._lineage(start), self._lineage(end)
        returns = [self._returns.get(run) for run in up if run not in down]
        handoffs = [self._started_by.get(run) for run in reversed(down) if run not in up]
        return [event for event in returns + handoffs if event]

    def _lineage(self, run: Run) -> list[Run]:
        lineage = [run]
        while len(lineage) < _LONGEST_ROUTE and (event := self._started_by.get(lineage[-1])) and event.handoff:
            lineage.append(event.handoff.sender)
        return lineage

    def task_of(self, run: Run) -> str:
        """Return the note with which a run was started."""
        event = self._started_by.get(run)
        return event.handoff.note if event and event.handoff else ""
