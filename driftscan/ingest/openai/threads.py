"""Finds the conversations and agents in a log of API calls, which names neither.

Each exchange hangs below at most one other: the one whose history it repeats, or the one whose call gave it its task.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import islice

from driftscan.ingest import calls
from driftscan.ingest.assembly.lanes import MAX_CANDIDATES
from driftscan.ingest.reader import Conversation, Step
from driftscan.ingest.record import is_unique
from driftscan.ingest.transcript import name_transfers
from driftscan.ingest.turns import UNTIMED, bookmark
from driftscan.model.trace import ALL_CHECKS, Event, Gap, Tool

_SELF_DESCRIPTION = re.compile(r"You are (?:the |an? )?([\w -]{2,40}?)(?: at | for | of | in | that | who |[.,:;\n]|$)")
_BROKEN_CHAIN = Gap(
    ALL_CHECKS,
    "The log starts in the middle of a conversation that the server stored.",
    "Log every response of a previous_response_id chain.",
)
CUT_STREAM = Gap(
    ALL_CHECKS, "A streamed reply stops before its end, so calls may be missing.", "Log each stream to its last event."
)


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


def conversations(logged: list[Exchange]) -> Iterator[Conversation]:
    once: dict[object, Exchange] = {}
    for exchange in logged:
        key = exchange.id if is_unique(exchange.id) else exchange
        first = once.setdefault(key, exchange)
        once[key] = max(first, exchange, key=lambda copy: (not copy.is_cut, copy.has_request))
        once[key].files = list(dict.fromkeys([*first.files, *exchange.files]))
    exchanges = list(once.values())
    if all(exchange.time for exchange in exchanges):
        exchanges.sort(key=lambda exchange: exchange.time or UNTIMED)
    for position, exchange in enumerate(exchanges):
        exchange.position = position
    _link_histories(exchanges)
    _link_tasks(exchanges)
    for root in exchanges:
        if not root.before and not root.started_by:
            yield _conversation(root)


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


def _conversation(root: Exchange) -> Conversation:
    conversation = Conversation([], next(filter(is_unique, (root.stored_in, root.id)), None))
    if root.previous_id:
        conversation.gaps.append(_BROKEN_CHAIN)
    described = _SELF_DESCRIPTION.match(root.prompt())
    first = Step([], agent=described[1] if described else None, lane=root, opens_turn=True)
    by_prompt = {root.prompt(): first}
    pending = [(root, first)]
    while pending:
        exchange, step = pending.pop()
        step.new, step.tools = exchange.reply, exchange.tools
        if exchange.is_chained and exchange.before and step.lane is not exchange:
            step.new = [event for event in exchange.given if event.role != "system"] + exchange.reply
        elif exchange.has_request:
            step.seen = exchange.model_input() if exchange.is_chained else exchange.given
        conversation.steps.append(step)
        conversation.copies += exchange.files
        if exchange.is_cut and CUT_STREAM not in conversation.gaps:
            conversation.gaps.append(CUT_STREAM)
        following = [(child, _child_step(child, call)) for child, call in exchange.started]
        following += [
            (later, _next_step(later, exchange, step, by_prompt)) for later in exchange.after if not later.started_by
        ]
        for later, its_step in following:
            by_prompt.setdefault(later.prompt(), its_step)
        pending += reversed(following)
    return conversation


def _child_step(child: Exchange, call: Event) -> Step:
    return Step([], agent=calls.addressee(call) or call.tool, lane=child, parent_call=call.call_id)


def _next_step(exchange: Exchange, before: Exchange, step: Step, by_prompt: dict[str, Step]) -> Step:
    """The same history under a new prompt is a transfer after a call, and otherwise a new turn at an earlier agent."""
    if exchange.prompt() and exchange.prompt() != before.prompt():
        asked = before.calls()
        transfer = next((call for call in asked if calls.transfer_target(call)), None)
        if transfer:
            return _child_step(exchange, transfer)
        if not asked:
            step = by_prompt.get(exchange.prompt(), step)
            return Step([], agent=step.agent, lane=step.lane, opens_turn=True)
    return Step([], agent=step.agent, lane=step.lane, parent_call=step.parent_call)
