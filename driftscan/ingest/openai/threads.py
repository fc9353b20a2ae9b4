"""Finds the conversations and agents in a log of API calls, which names neither."""

import re
from collections.abc import Iterator

from driftscan.ingest import calls
from driftscan.ingest.openai.links import Exchange, link
from driftscan.ingest.reader import Conversation, Step
from driftscan.ingest.record import is_unique
from driftscan.ingest.turns import UNTIMED
from driftscan.model.trace import ALL_CHECKS, Event, Gap

_SELF_DESCRIPTION = re.compile(r"You are (?:the |an? )?([\w -]{2,40}?)(?: at | for | of | in | that | who |[.,:;\n]|$)")
_BROKEN_CHAIN = Gap(
    ALL_CHECKS,
    "The log starts in the middle of a conversation that the server stored.",
    "Log every response of a previous_response_id chain.",
)
CUT_STREAM = Gap(
    ALL_CHECKS, "A streamed reply stops before its end, so calls may be missing.", "Log each stream to its last event."
)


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
    link(exchanges)
    for root in exchanges:
        if not root.before and not root.started_by:
            yield _conversation(root)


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
