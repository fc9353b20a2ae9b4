"""Hangs each API call below the one whose history it repeats, or the one whose tool call gave it its task."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import islice

from driftscan.ingest import calls
from driftscan.ingest.assembly.lanes import MAX_CANDIDATES
from driftscan.ingest.transcript import name_transfers
from driftscan.ingest.turns import UNTIMED, bookmark
from driftscan.model.trace import Event, Tool


@dataclass(eq=False)
class Exchange:
    given: list[Event]
    reply: list[Event]
    tools: list[Tool] | None
    id: str | None
    previous_id: str | None
    stored_in: str | None
    has_request: bool
    files: list[str]
    time: datetime | None
    is_cut: bool = False
    position: int = 0
    before: Exchange | None = None
    started_by: Event | None = None
    started: list[tuple[Exchange, Event]] = field(default_factory=list)
    after: list[Exchange] = field(default_factory=list)

    @property
    def is_chained(self) -> bool:
        """Tell whether the server holds the history, so that `given` is only what is new."""
        return bool(self.previous_id or self.stored_in)

    def prompt(self) -> str:
        return next((event.text for event in self.given if event.role == "system"), "")

    def task(self) -> str | None:
        return self.given[-1].text if self.given and self.given[-1].role == "user" else None

    def calls(self) -> list[Event]:
        return [event for event in self.reply if event.kind == "call"]

    def model_input(self) -> list[Event]:
        parts, exchange = [self.given], self
        while exchange.is_chained and exchange.before:
            exchange = exchange.before
            parts += [exchange.reply, [event for event in exchange.given if event.role != "system"]]
        return [replace(event) for part in reversed(parts) for event in part]


def link(exchanges: list[Exchange]) -> None:
    for position, exchange in enumerate(exchanges):
        exchange.position = position
    _link_histories(exchanges)
    _link_tasks(exchanges)
    _link_ties(exchanges)


def _link_histories(exchanges: list[Exchange]) -> None:
    by_id = {exchange.id: exchange for exchange in exchanges if exchange.id}
    by_ending: dict[str | None, list[Exchange]] = defaultdict(list)
    for exchange in exchanges:
        if exchange.reply:
            by_ending[bookmark(exchange.given + exchange.reply)].append(exchange)
    latest_stored: dict[str, Exchange] = {}
    for exchange in exchanges:
        if exchange.previous_id:
            before = by_id.get(exchange.previous_id)
        elif exchange.stored_in:
            before, latest_stored[exchange.stored_in] = latest_stored.get(exchange.stored_in), exchange
        else:
            alike = by_ending.get(bookmark(exchange.given) or "", [])
            before = _likeliest(alike, exchange)
            if before and len(alike) > 1:  # conversations that have been word for word the same so far
                alike.remove(before)
        if before and not (before.position >= exchange.position and _descends(before, exchange)):
            exchange.before = before
            before.after.append(exchange)
            name_transfers(before.reply + exchange.given)


def _likeliest(alike: list[Exchange], exchange: Exchange) -> Exchange | None:
    return max(
        islice(alike, MAX_CANDIDATES),
        key=lambda other: (other.files[0] == exchange.files[0], other.position < exchange.position),
        default=None,
    )


def _descends(exchange: Exchange | None, ancestor: Exchange) -> bool:
    while exchange and exchange is not ancestor:
        exchange = exchange.before
    return exchange is ancestor


def _link_tasks(exchanges: list[Exchange]) -> None:
    """A child's first message is an argument of a call that is still waiting for its result."""
    waiting: dict[Event, Exchange] = {}
    visited: set[Exchange] = set()
    for exchange in exchanges:
        for answered in exchange.before.calls() if exchange.before else []:
            waiting.pop(answered, None)
        if (task := exchange.task()) and (not exchange.before or exchange.before in visited):
            candidates = [
                call
                for call in islice(reversed(waiting), MAX_CANDIDATES)
                if waiting[call].prompt() != exchange.prompt() and calls.gave(call, task)
            ]
            fits = {call: _fit(call, waiting[call], exchange) for call in reversed(candidates)}
            best = max(fits, key=fits.__getitem__, default=None)
            if best and fits[best][0]:
                exchange.started_by = best
                waiting.pop(best).started.append((exchange, best))
        if not exchange.before or exchange.before in visited:
            visited.add(exchange)
            waiting |= dict.fromkeys(exchange.calls(), exchange)


def _link_ties(exchanges: list[Exchange]) -> None:
    """Times are in whole seconds, so a child may be listed before its caller, or after the caller has gone on."""
    from networkx.utils import UnionFind  # slow to import

    taken = {exchange.started_by for exchange in exchanges}
    by_argument: dict[str, list[tuple[Event, Exchange]]] = defaultdict(list)
    for caller in exchanges:
        for call in caller.calls():
            for text in calls.strings_in(call.arguments) if call not in taken else ():
                by_argument[text].append((call, caller))
    trees: UnionFind[Exchange] = UnionFind()
    for exchange in exchanges:
        trees.union(
            exchange, *(child for child, _ in exchange.started), *(e for e in exchange.after if not e.started_by)
        )
    for child in exchanges:
        if child.before or child.started_by or not child.time:
            continue
        for call, caller in islice(by_argument.get((child.task() or "").strip(), ()), MAX_CANDIDATES):
            is_open = (
                (caller.time or UNTIMED)
                <= child.time
                <= min((e.time or UNTIMED for e in caller.after), default=child.time)
            )
            is_free = call not in taken and trees[caller] is not trees[child] and caller.prompt() != child.prompt()
            if is_open and is_free and _fit(call, caller, child)[0]:
                child.started_by = call
                caller.started.append((child, call))
                taken.add(call)
                trees.union(caller, child)
                break


def _fit(call: Event, caller: Exchange, child: Exchange) -> tuple[bool, bool, bool, float]:
    """Return whether the call can have started the child, and then what speaks for it, weightiest first."""
    last = child
    while last.after and last.calls():
        last = last.after[0]
    answer = "".join(event.text for event in last.reply if event.kind == "message").strip()
    results = [
        e.text for later in caller.after for e in later.given if e.kind == "result" and e.call_id == call.call_id
    ]
    is_returned = bool(answer) and any(answer in result for result in results)
    is_plain = bool(calls.addressee(call)) or calls.carries_task(call)
    same_file = caller.files[0] == child.files[0]
    # A caller goes on as soon as its child has ended.
    delay = min(
        (later.position - last.position for later in caller.after if later.position > last.position), default=math.inf
    )
    return is_returned or is_plain or (same_file and bool(child.tools)), is_returned, same_file, -delay
