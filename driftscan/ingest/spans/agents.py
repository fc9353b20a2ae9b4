"""Tells which agent's run a span belongs to."""

from collections.abc import Hashable
from typing import NamedTuple

from driftscan.ingest import calls
from driftscan.ingest.langgraph.state import agent_in, agent_named, namespace_of
from driftscan.ingest.spans.attributes import RULES
from driftscan.ingest.spans.span import Span
from driftscan.ingest.spans.tree import Place
from driftscan.ingest.turns import bookmark
from driftscan.model.trace import Event
from driftscan.policy import rules

_INTRODUCTION, _ASIDE = rules.any_of(RULES["introductions"]), rules.any_of(RULES["asides"])


class Lane(NamedTuple):
    key: Hashable
    agent: str | None


def is_aside(span: Span, place: Place, seen: list[Event]) -> bool:
    """A guardrail's, a middleware's or a planner's own model call is no turn of an agent's."""
    graph = _graph(span, place)
    node = namespace_of(graph.get("langgraph_checkpoint_ns"))[-1:]
    if place.is_judged or "lc_source" in graph or any("." in each.partition(":")[0] for each in node):
        return True
    return len(seen) == 1 and _ASIDE.match(seen[0].text) is not None


def _graph(span: Span, place: Place) -> dict[str, str]:
    return span.graph if "langgraph_checkpoint_ns" in span.graph or not place.node else place.node.graph


class Agents:
    def __init__(self) -> None:
        self._latest: dict[Span | None, Lane] = {}  # by the tool that it runs in
        self._by_bookmark: dict[str | None, Lane] = {}
        self._transfer: Event | None = None

    def lane(self, span: Span, place: Place, seen: list[Event], is_delegated: bool = False) -> Lane:
        lane = self._logged(span, place, seen) or self._inferred(span, place, seen, is_delegated)
        self._latest[place.host] = lane
        return lane

    def note_reply(self, lane: Lane, seen: list[Event], reply: list[Event]) -> None:
        self._transfer = next((event for event in reply if event.kind == "call" and calls.transfer_target(event)), None)
        if mark := bookmark(seen + reply):
            self._by_bookmark[mark] = lane

    def _logged(self, span: Span, place: Place, seen: list[Event]) -> Lane | None:
        graph = _graph(span, place)
        enclosing = _introduced(seen) or (place.agent and place.agent.agent) or span.agent
        if path := namespace_of(graph.get("langgraph_checkpoint_ns")):
            agent = agent_in(path) or agent_named(graph.get("lc_agent_name")) or agent_in(path[:-1]) or enclosing
            return Lane((span.trace, place.host, path[:-1], agent), agent)
        if place.agent:
            return Lane((span.trace, place.agent), enclosing)
        return Lane((span.trace, place.host, enclosing), enclosing) if enclosing else None

    def _inferred(self, span: Span, place: Place, seen: list[Event], is_delegated: bool) -> Lane:
        """With no agent in the log, a run is the requests that repeat one history, or else share a system prompt."""
        if self._transfer and span.kind == "model":
            return Lane(span, calls.transfer_target(self._transfer))
        if known := self._by_bookmark.get(bookmark(seen)):
            return known
        if is_delegated:
            return Lane(span, None)
        if not any(event.role == "user" for event in seen) and place.host in self._latest:
            return self._latest[place.host]
        return Lane((place.host, next((event.text for event in seen if event.role == "system"), "")), None)


def _introduced(seen: list[Event]) -> str | None:
    found = next(filter(None, (_INTRODUCTION.search(event.text) for event in seen[:2] if event.role != "tool")), None)
    return found[found.lastindex or 0] if found else None
