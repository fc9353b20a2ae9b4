"""Who handed what to whom."""

from collections import defaultdict

import networkx as nx

from driftscan.model.trace import Event, Run


class DelegationTree:
    """A tree of runs. Peers that pass work back and forth get a new run each time, so a mesh unrolls into a tree."""

    def __init__(self) -> None:
        self.graph: nx.DiGraph[Run] = nx.DiGraph()
        self.hops: dict[Event, int] = {}
        self.calls: dict[Run, list[Event]] = defaultdict(list)
        self.handoff_tools: set[str | None] = set()
        self._depths: dict[Run, int] = {}

    def add(self, event: Event) -> None:
        if handoff := event.handoff:
            self.hops[event] = self._depths.get(handoff.sender, 0) + 1
            self._depths[handoff.receiver] = self.hops[event] - (handoff.kind == "compaction")
            self.graph.add_edge(handoff.sender, handoff.receiver, note=handoff.note)
            self.handoff_tools.add(event.tool)
        elif event.kind == "call":
            self.calls[event.run].append(event)
        elif event.kind == "message" and event.author == "user":
            self._depths[event.run] = 0

    def task_of(self, run: Run) -> str:
        """Return the note with which a run was started."""
        senders = self.graph.pred[run].values() if run in self.graph else ()
        return "".join(edge["note"] for edge in senders)
