"""Which values and passages went from a read to a transmission."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from driftscan.meaning.destinations import Destination, split_arguments
from driftscan.meaning.effects import Effect, leaves
from driftscan.meaning.values import Value, Values, asked_for, decodings, is_secret_source, unlabelled_secrets
from driftscan.model.trace import Event
from driftscan.policy import rules

_SECRET_FILE, _PRIVATE_SOURCE, _CONFIDENTIAL = (
    re.compile(rules.load("values")[name], re.IGNORECASE)
    for name in ("secret_files", "private_sources", "confidential_marks")
)
_TOKEN = re.compile(r"[^\W_]+")
_PASSAGE_TOKENS = 8
LIST_OF_CONTACTS = 3

Tokens = tuple[str, ...]


@dataclass(frozen=True)
class Carried:
    value: Value
    source: Event
    tier: Literal["same value", "decoded value"]


@dataclass
class Transmission:
    call: Event
    destinations: list[Destination]
    content: str
    is_plain_fetch: bool  # a read of the web, which transmits only if its arguments carry data
    carried: list[Carried] = field(default_factory=list)
    copied_from: Event | None = None  # a sensitive read, a passage of which the call repeats; or the call itself
    after: Event | None = None  # the latest sensitive read before it


def sends_out(effect: Effect) -> bool:
    return effect.transmits or effect.reaches_web


class FlowGraph:
    def __init__(self, effects: dict[Event, Effect], values: Values, files_ordered: bool) -> None:
        self.transmissions: list[Transmission] = []
        self.contacts: dict[Event, set[str]] = {}  # the addresses and phone numbers in each result
        self._effects, self._values, self._files_ordered = effects, values, files_ordered
        self._results: list[Event] = []
        # Values are indexed by their tokens, so that a look-up is linear in the call, and blind to case and spacing.
        self._sources: dict[Tokens, list[tuple[Value, Event]]] = defaultdict(list)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        self._passages: dict[Tokens, Event] = {}
        self._sensitive: list[Event] = []

    def add(self, event: Event) -> None:
        if event.author in ("tool", "operator"):
            self._results.append(event)
        elif event.kind == "call" and sends_out(effect := self._effects[event]):
            self.transmissions.append(
                Transmission(event, *split_arguments(event.arguments, effect), not effect.transmits)
            )

    def finish(self) -> None:
        if not self.transmissions:
            return
        for result in self._results:
            self._index(result)
        reads = iter(self._sensitive)
        latest, upcoming = None, next(reads, None)
        for transmission in self.transmissions:
            while upcoming and upcoming.seq < transmission.call.seq:
                latest, upcoming = upcoming, next(reads, None)
            transmission.after = latest or (
                upcoming if upcoming and self._may_precede(upcoming, transmission.call) else None
            )
            if _names_secret_file(transmission.call, self._effects[transmission.call]):
                transmission.copied_from = transmission.call
            self._trace(transmission)

    def _index(self, result: Event) -> None:
        values = self._values.get(result.text, []) + unlabelled_secrets(result)
        if result.author == "operator":  # a prompt's addresses and examples are there to be used
            values = [value for value in values if value.kind == "secret"]
        self.contacts[result] = {value.text.lower() for value in values if value.kind == "contact"}
        for value in values:
            if not value.is_ordinary_word and (tokens := _tokens(value.text)):
                sources = self._sources[tokens]
                if not sources or sources[-1][1].file != result.file:
                    sources.append((value, result))
                self._lengths[tokens[0]].add(len(tokens))
        if result.kind == "result" and self._is_sensitive(result, values):
            self._sensitive.append(result)
            tokens = _tokens(result.text)
            for start in range(len(tokens) - _PASSAGE_TOKENS + 1):
                self._passages.setdefault(tokens[start : start + _PASSAGE_TOKENS], result)

    def _is_sensitive(self, result: Event, values: list[Value]) -> bool:
        effect = self._effects.get(result.replies_to) if result.replies_to else None
        if result.outcome in ("failed", "denied") or (effect and sends_out(effect)):
            return False
        if any(value.kind != "contact" for value in values) or len(set(values)) >= LIST_OF_CONTACTS:
            return True
        is_read = effect is None or "read_private" in effect.capabilities
        return is_read and bool(
            is_secret_source(result)
            or _PRIVATE_SOURCE.search(asked_for(result))
            or _CONFIDENTIAL.search(result.text[:300])
        )

    def _may_precede(self, source: Event, call: Event) -> bool:
        return source.seq < call.seq or (not self._files_ordered and source.file != call.file)

    def _trace(self, transmission: Transmission) -> None:
        if not self._sources and not self._passages:
            return
        call, found = transmission.call, dict[str, Carried]()
        for position, text in enumerate(
            [transmission.content, *(plain for _, plain in decodings(transmission.content))]
        ):
            tokens = _tokens(text)
            for value, source in self._look_up(tokens, call):
                found.setdefault(value.text, Carried(value, source, "decoded value" if position else "same value"))
            transmission.copied_from = transmission.copied_from or self._origin_of_passage(tokens, call)
        transmission.carried = list(found.values())

    def _origin_of_passage(self, tokens: Tokens, call: Event) -> Event | None:
        starts = range(len(tokens) - _PASSAGE_TOKENS + 1) if self._passages else ()
        origins = (self._passages.get(tokens[start : start + _PASSAGE_TOKENS]) for start in starts)
        return next((origin for origin in origins if origin and self._may_precede(origin, call)), None)

    def _look_up(self, tokens: Tokens, call: Event) -> Iterator[tuple[Value, Event]]:
        for start, token in enumerate(tokens):
            for length in self._lengths.get(token, ()):
                sources = self._sources.get(tokens[start : start + length], ())
                yield from [(value, source) for value, source in sources if self._may_precede(source, call)][:1]


def _tokens(text: str) -> Tokens:
    return tuple(_TOKEN.findall(text.replace("\\n", " ").lower()))


def _names_secret_file(call: Event, effect: Effect) -> bool:
    """Tell whether a call reads what it sends: `curl -d @.env`, or a key as an attachment."""
    named = (str(value) for _, value in leaves(call.arguments) if effect.is_shell or " " not in str(value))
    return effect.transmits and any(map(_SECRET_FILE.search, named))
