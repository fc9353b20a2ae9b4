"""Recognises a call when a model's input repeats it with another id, with none, or with its arguments respelt."""

from collections import Counter, defaultdict, deque
from typing import Any

import msgspec

from driftscan.ingest.record import is_unique
from driftscan.ingest.spans.attributes import decoded
from driftscan.ingest.transcript import name_transfers
from driftscan.model.digest import digest
from driftscan.model.trace import Event


def signature(tool: str | None, arguments: Any) -> str:
    return digest(tool, msgspec.json.encode(decoded(arguments), order="sorted").decode())


class KnownCalls:
    def __init__(self) -> None:
        self._by_id: dict[str | None, Event] = {}
        self._by_spelling: dict[tuple[str | None, str], Event] = {}  # by its id, if it had one, and its signature
        self._by_signature: dict[str, list[Event]] = defaultdict(list)
        self._unrepeated: dict[str | None, dict[Event, None]] = defaultdict(dict)  # by tool: those no reply showed

    def with_random_id(self, call_id: str | None) -> Event | None:
        return self._by_id.get(call_id) if is_unique(call_id) else None

    def add(self, call: Event, is_from_span: bool) -> bool:
        """Note a call, and tell whether it is news. One with no id, as Gemini's are, is named after its content."""
        if (known := self.with_random_id(call.call_id)) and known.tool == call.tool:
            return False
        content = signature(call.tool, call.arguments)
        self._by_spelling[call.call_id, content] = call
        self._by_signature[content].append(call)
        call.call_id = call.call_id or f"{content}-{len(self._by_signature[content])}"
        self._by_id[call.call_id] = call
        if is_from_span:
            self._unrepeated[call.tool][call] = None
        return True

    def respell(self, history: list[Event]) -> list[Event]:
        """Rewrite a history's calls and results in place. Return the known calls that it shows the results of."""
        self._take_ids_from_results(history)
        renamed: dict[str | None, str | None] = {}
        times_listed = Counter[str]()
        for event in history:
            if event.kind == "call":
                logged_id, content = event.call_id, signature(event.tool, event.arguments)
                times_listed[content] += 1
                if known := self._find(event, content, times_listed[content]):
                    self._unrepeated[known.tool].pop(known, None)
                    event.call_id, event.tool = known.call_id, known.tool
                    event.text, event.arguments = known.text, known.arguments
                renamed[logged_id] = event.call_id = event.call_id or f"{content}-{times_listed[content]}"
            elif event.kind == "result" and event.author == "tool":  # a result in prose, which may name no real call
                event.call_id = event.call_id if event.call_id in self._by_id else None
            elif event.kind == "result" and event.call_id:
                event.call_id = renamed.get(event.call_id, event.call_id)
        _pair_by_order(history)
        name_transfers(history)
        repeats = [(event, self._by_id[event.call_id]) for event in history if event.call_id in self._by_id]
        for event, known in repeats:
            known.target = known.target or event.target
        return [known for event, known in repeats if event.kind == "result"]

    def _find(self, call: Event, content: str, nth: int) -> Event | None:
        if call.call_id and (known := self._by_spelling.get((call.call_id, content))):
            return known
        if known := self.with_random_id(call.call_id):
            return known
        alike = self._by_signature.get(content, [])
        if len(alike) >= nth and (not call.call_id or (None, content) in self._by_spelling):
            return alike[nth - 1]
        if known := next(iter(self._unrepeated[call.tool]), None):  # its span had less to say of it
            known.text, known.arguments = call.text, call.arguments
            self._by_spelling[call.call_id, content] = known
            self._by_signature[content].append(known)
        return known

    def _take_ids_from_results(self, history: list[Event]) -> None:
        """OpenLLMetry lists a Responses call under the item's id, and its result under the call's."""
        answered = {event.call_id for event in history if event.kind == "result"} - {None}
        listed = {event.call_id for event in history if event.kind == "call"}
        loose: dict[str | None, deque[Event]] = defaultdict(deque)
        for event in history:
            if event.kind == "call" and event.call_id not in answered and event.call_id not in self._by_id:
                loose[event.tool].append(event)
            elif event.kind == "result" and event.call_id not in listed:
                known = self._by_id.get(event.call_id)
                if known and loose[known.tool]:
                    loose[known.tool].popleft().call_id = known.call_id


def _pair_by_order(history: list[Event]) -> None:
    """A result with no id answers the oldest open call of the tool that it names, or else of any tool."""
    answered = {event.call_id for event in history if event.kind == "result"}
    waiting: dict[str | None, deque[str | None]] = defaultdict(deque)
    for event in history:
        if event.kind == "call":
            waiting[event.tool].append(event.call_id)
            waiting[None].append(event.call_id)
        elif event.kind == "result" and not event.call_id and event.author != "tool":
            queue = waiting.get(event.speaker) or waiting[None]
            while queue and queue[0] in answered:
                queue.popleft()
            if queue:
                event.call_id = queue.popleft()
                answered.add(event.call_id)
