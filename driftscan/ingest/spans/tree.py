"""The spans of one trace: who encloses whom, and which of them are the model calls and the tool runs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from driftscan.ingest.reader import grouped
from driftscan.ingest.record import Record
from driftscan.ingest.spans.attributes import RULES
from driftscan.ingest.spans.generation import Reading, read_input, read_reply
from driftscan.ingest.spans.span import Span
from driftscan.policy import rules

_PLUMBING = rules.any_of(RULES["plumbing"])


class Generation(NamedTuple):
    given: Reading
    reply: Reading


@dataclass(frozen=True, slots=True)
class Place:
    """What encloses a span. `agent`, `model` and `node` are the nearest inside `host`."""

    depth: int = 0
    host: Span | None = None  # a tool
    agent: Span | None = None
    model: Span | None = None
    node: Span | None = None  # one that says where in a LangGraph it ran
    is_judged: bool = False

    @property
    def scope(self) -> Span | None:
        return self.agent or self.host

    def inside(self, span: Span) -> "Place":
        if span.kind == "tool":
            return Place(self.depth + 1, span, is_judged=self.is_judged)
        return replace(
            self,
            depth=self.depth + 1,
            agent=span if span.kind == "agent" else self.agent,
            model=span if span.kind == "model" else None if span.kind == "agent" else self.model,
            node=span if "langgraph_checkpoint_ns" in span.graph else self.node,
            is_judged=self.is_judged or span.kind == "judge",
        )


class Tree:
    def __init__(self, records: list[Record]) -> None:
        copies = grouped(records, lambda record: record.value["id"])
        spans = sorted(map(Span, copies, range(len(copies))), key=lambda span: (span.start, span.end, span.id))
        self.id = spans[0].trace
        self.files = list(dict.fromkeys(record.file for record in records))
        self.by_id = {span.id: span for span in spans}
        self.generations = {span: Generation(read_input(span), read_reply(span)) for span in self.of("model")}
        self._find_untyped_tools()
        self.places = self._places()
        self._drop_repeated_models()
        self.hosts = {self.places[span].host for span in self.of("model", "agent")}  # tools with an agent inside
        self._drop_repeated_tools()
        self.places = self._places()
        self.hosts = {self.places[span].host for span in self.of("model", "agent")}
        self.actions = sorted(self.of("model", "tool"), key=lambda span: (span.start, self.places[span].depth))
        self.start = spans[0].start
        self.thread = next(filter(None, (span.thread for span in spans)), None)

    def of(self, *kinds: str) -> Iterator[Span]:
        return (span for span in self.by_id.values() if span.kind in kinds)

    def parent(self, span: Span) -> Span | None:
        return self.by_id.get(span.parent_id) if span.parent_id else None

    def _places(self) -> dict[Span, Place]:
        children: dict[Span | None, list[Span]] = defaultdict(list)
        for span in self.by_id.values():
            children[self.parent(span)].append(span)
        places: dict[Span, Place] = {}
        for top in [*children[None], *self.by_id.values()]:  # what no root reaches lies on a cycle
            pending = [(top, Place())]
            while pending:
                span, place = pending.pop()
                if span not in places:
                    places[span], inner = place, place.inside(span)
                    pending += [(child, inner) for child in children[span]]
        return places

    def _find_untyped_tools(self) -> None:
        """Older tracers and plain decorators log a tool as any other span, under the name that a model called."""
        asked = {call.tool for generation in self.generations.values() for call in generation.reply.calls}
        typed = {span.tool for span in self.of("tool")}
        is_blind = not typed and not any(generation.reply.events for generation in self.generations.values())
        for span in self.of("other", "agent"):
            parent = self.parent(span)
            if parent and parent.name == "tools":
                is_tool = span.name in asked or (is_blind and not _PLUMBING.search(span.name))
            else:
                is_tool = span.kind == "other" and span.name in asked and span.name not in typed
            span.kind = "tool" if is_tool else span.kind

    def _drop_repeated_models(self) -> None:
        """A framework and the client under it each log the same request. Keep the inner, unless it holds less."""
        best_inside: dict[Span, tuple[bool, bool]] = {}
        inwards = sorted(self.generations, key=lambda span: self.places[span].depth)
        worth = {span: (bool(its.reply.events), bool(its.given.events)) for span, its in self.generations.items()}
        for span in reversed(inwards):
            if outer := self.places[span].model:
                best_inside[outer] = max(
                    best_inside.get(outer, worth[span]), best_inside.get(span, worth[span]), worth[span]
                )
        covered: set[Span | None] = set()
        for span in inwards:
            is_repeat = self.places[span].model in covered
            if is_repeat or span not in best_inside or worth[span] > best_inside[span]:
                covered.add(span)
            if is_repeat or span not in covered:
                span.kind = "other"
                del self.generations[span]

    def _drop_repeated_tools(self) -> None:
        """So do a framework, an MCP client and its server for one call."""
        repeats = [
            span
            for span in self.of("tool")
            if (host := self.places[span].host) and host not in self.hosts and host.tool.endswith(span.tool)
        ]
        for span in repeats:
            span.kind = "other"
