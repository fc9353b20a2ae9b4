"""One span, and what its attributes say it is, in whichever dialect."""

import re
from datetime import timedelta
from functools import cached_property
from typing import Any

from driftscan.ingest.langgraph.state import PLUMBING
from driftscan.ingest.record import Record, to_text
from driftscan.ingest.spans.attributes import RULES, decoded, dotted, in_order, indexed, listed
from driftscan.ingest.turns import UNTIMED
from driftscan.policy import rules

_KEYS: dict[str, list[str]] = RULES["attributes"]
_KINDS = {value: kind for kind, values in RULES["kinds"].items() for value in values}
_NAMES = {kind: rules.any_of(patterns) for kind, patterns in RULES["names"].items()}
_INTERRUPT, _JUMP = rules.any_of(RULES["interrupts"]), rules.any_of(RULES["jumps"])
_GRAPH_KEYS = ("langgraph_checkpoint_ns", "lc_agent_name", "lc_source", "thread_id")
_MODEL_KEYS = ("gen_ai.request.model", "llm.model_name", "llm.input_messages", "llm.output_messages", "gen_ai.prompt")
_MESSAGE_EVENT = re.compile(r"gen_ai\.(?:\w+\.message|choice)")
_LONGEST_NAME = 200


class Span:
    """`kind` is model, tool, agent, handoff, judge (a guardrail or an evaluator) or other."""

    def __init__(self, copies: list[Record], position: int) -> None:
        """Merge the records of one span: its copies in several files, its updates and its log records."""
        copies = sorted(copies, key=lambda copy: ("logged" in copy, -len(copy["attributes"].value or ())))
        self.record = record = copies[0]
        self.trace, self.id = str(record.value["trace"]), str(record.value["id"])
        self.parent_id = next(filter(None, (copy.text("parent") for copy in copies)), None)
        self.name = next(filter(None, (copy.text("name") for copy in copies)), "")[:_LONGEST_NAME]
        starts = [time for copy in copies if (time := copy.time("start"))]
        self.time = min(starts, default=None) or record.time("logged")
        self.start = self.time or UNTIMED + timedelta(microseconds=position)
        self.end = max([self.start, *filter(None, (copy.time("end") for copy in copies))])
        self.failed = any(copy["failed"] for copy in copies)
        self.dropped = any(copy["dropped"] for copy in copies)
        self.expects = {str(each.value) for copy in copies for each in copy["expects"]}  # spans that it says exist
        attributes: dict[str, Any] = {}
        for copy in reversed(copies):
            attributes |= copy["attributes"].value or {}
        self.events = _events(copies)
        for event in self.events:
            if not _MESSAGE_EVENT.fullmatch(event["event.name"]):
                attributes = event | attributes
        self.attributes = dotted(attributes)
        # Logfire keeps its events in an attribute.
        logfire = listed(decoded(self.attributes.get("events")))
        self.events += [event for event in logfire if isinstance(event, dict) and "event.name" in event]
        causes = [self.attributes.get(key) for key in ("exception.message", "error.type", "exception.type")]
        self.errors = [each for each in (*(copy.text("error") for copy in copies), *causes) if isinstance(each, str)]
        self.kind, self._named = self._classify()

    @cached_property
    def lists(self) -> dict[str, dict[int, dict[str, Any]]]:
        return indexed(self.attributes)

    def values(self, topic: str) -> list[Any]:
        """Return the span's attributes on a topic of rules/spans.yaml, best first."""
        found = []
        for key in _KEYS[topic]:
            found += [self.attributes[key]] if key in self.attributes else []
            found += [in_order(self.lists[key])] if key in self.lists else []
        return found

    def text(self, topic: str) -> str | None:
        values = (decoded(self.attributes.get(key)) for key in _KEYS[topic])
        return next((str(value) for value in values if value and isinstance(value, str | int)), None)

    def count(self, topic: str) -> int | None:
        text = self.text(topic) or ""
        return int(text) if text.isdecimal() and len(text) < 18 else None

    @cached_property
    def messages(self) -> list[dict[str, Any]]:
        """The events that each hold one message."""
        return [event for event in self.events if _MESSAGE_EVENT.fullmatch(str(event["event.name"]))]

    @cached_property
    def graph(self) -> dict[str, str]:
        """Where in a LangGraph it ran."""
        found: dict[str, str] = {}
        for prefix in _KEYS["metadata"]:
            whole = decoded(self.attributes.get(prefix))
            for key in _GRAPH_KEYS:
                value = whole.get(key) if isinstance(whole, dict) else self.attributes.get(f"{prefix}.{key}")
                found |= {key: to_text(value)} if value else {}
        return found

    @property
    def thread(self) -> str | None:
        return self.text("thread") or self.graph.get("thread_id")

    @property
    def tool(self) -> str:
        return self.text("tool") or self._named or self.name or "tool"

    @property
    def agent(self) -> str | None:
        name = self.text("agent") or (self._named or self.name if self.kind == "agent" else None)
        return None if name in PLUMBING else name or None

    @property
    def receiver(self) -> str | None:
        return self.text("receiver") or self._named

    @property
    def is_interrupted(self) -> bool:
        return any(map(_INTERRUPT.match, self.errors))

    @property
    def is_jump(self) -> bool:
        """LangGraph raises an exception to hand over, which is no failure."""
        return any(map(_JUMP.match, self.errors))

    def _classify(self) -> tuple[str, str | None]:
        """Return the kind, and the tool or agent in the span's name."""
        by_name, match = next(
            ((kind, match) for kind, pattern in _NAMES.items() if (match := pattern.search(self.name))), (None, None)
        )
        named = match[match.lastindex] if match and match.lastindex else None
        labels = (str(decoded(self.attributes.get(key))).lower() for key in _KEYS["kind"])
        kind = next((_KINDS[label] for label in labels if label in _KINDS), None)
        if by_name in ("other", "handoff"):
            return by_name, named
        if kind == "agent" and self.text("tool"):  # LangChain's tracers call anything with "agent" in its name one
            return "tool", named
        if kind == "agent" and "langgraph_checkpoint_ns" in self.graph:
            return "other", None
        if kind == "model" and by_name == "tool":  # Langfuse once took any span that names a model for a generation
            return "tool", named
        if kind or by_name:
            return kind or str(by_name), named if kind in (None, by_name) else None
        if self.text("tool") and (self.text("call_id") or self.values("arguments")):
            return "tool", None
        is_model = self.messages or any(key in self.attributes or key in self.lists for key in _MODEL_KEYS)
        return "model" if is_model or "gen_ai.input.messages" in self.attributes else "other", None


def _events(copies: list[Record]) -> list[dict[str, Any]]:
    distinct = {to_text([copy["logged"].value, copy["events"].value]): copy for copy in copies if copy["events"]}
    ordered = sorted(distinct.values(), key=lambda copy: copy.time("logged") or UNTIMED)
    return [event for copy in ordered for event in copy.value["events"]]
