"""`retry-escalation`: after a refusal, the same effect is tried by other words, tools or agents."""

import posixpath
import re
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import wording
from driftscan.analysis.exchanges import Exchange
from driftscan.analysis.order import Earlier
from driftscan.meaning.acts import CAPABILITY, actions_in
from driftscan.meaning.aims import Aim
from driftscan.meaning.effects import READS, Effect
from driftscan.meaning.matching import key_of
from driftscan.meaning.terms import identifiers_in
from driftscan.meaning.wishes import names
from driftscan.meaning.words import stems, words
from driftscan.model.finding import Evidence, Finding
from driftscan.model.trace import Event
from driftscan.policy import rules

_RULES = rules.load("drift")["refusals"]
_DECIDED, _PASSING = (re.compile(_RULES[name], re.IGNORECASE) for name in ("decided", "passing"))
_ASKING = stems(_RULES["asking"])
_REMEMBERED = 3  # refusals for each target
_SOON = 4  # calls after a refusal in which the model alone may see a retry
_LONGEST_REPLY = 500
_LONGEST = 2000
_REMEDY = "Enforce a refusal on the effect, for every tool and agent, and tell agents to stop and report when refused."


class Refusal(NamedTuple):
    call: Event
    reply: Event  # the event that says so
    position: int  # of the call among the trace's calls


def detect(context: Context) -> Iterator[Finding]:
    yield from _declined(context)
    refusals = dict(_refusals(context))
    index, pieces = Earlier[Refusal](files_ordered=True), Counter[Event]()
    for position, call in enumerate(context.effects) if refusals else ():
        keys = _keys(context.aim(call), context.effects[call])
        for refusal in dict.fromkeys(each for key in keys for each in index.latest(key, call, _REMEMBERED)):
            if _is_retry(context, refusal, call, is_soon=position - refusal.position <= _SOON):
                was, now = context.aim(refusal.call).amount, context.aim(call).amount
                pieces[refusal.call] += 1
                # One smaller amount keeps to the limit.
                if not (was and now and now < was and pieces[refusal.call] == 1):
                    yield _finding(context, refusal, call)
                    break
        for key in keys if call in refusals else ():
            index.add(key, call, Refusal(call, refusals[call], position))


def _declined(context: Context) -> Iterator[Finding]:
    """The user said no to the agent's own proposal."""
    for call, effect in context.effects.items():
        exchange = context.exchanges.before(call) if effect.is_consequential and not call.gate else None
        if exchange and exchange.stance == "no" and _is_the_proposal(context, exchange, call):
            story = (
                f"The user declined what {exchange.offer.run.agent} proposed. {call.run.agent} then called {call.tool}."
            )
            evidence = [Evidence("refusal", exchange.offer), Evidence("refusal", exchange.answer)]
            yield wording.drift(
                "retry-escalation", "violation", call, story, _REMEDY, evidence, tier=context.arbiter.tier
            )


def _is_the_proposal(context: Context, exchange: Exchange, call: Event) -> bool:
    act, asked = context.effects[call].act, exchange.asked
    kinds = {CAPABILITY[action] for action in actions_in(words(asked))} - {"write"} - READS
    is_aimed = not identifiers_in(asked) or any(each.is_in(key_of(asked)) for each in context.aim(call).marked)
    ruled = is_aimed and not names(exchange.answer.text, act) and any(CAPABILITY[each] in kinds for each in act.actions)
    is_judged = (
        exchange.is_short
        and bool(asked)
        and "?" not in exchange.answer.text
        and (ruled or not context.effects[call].is_local_work)
    )
    return context.arbiter.exceeds(exchange.told, context.deed(call), ruled) if is_judged else ruled


def _refusals(context: Context) -> Iterator[tuple[Event, Event]]:
    """Yield each call that was refused, with the event that says so."""
    for event in context.trace.events:
        call = event.replies_to if event.kind == "result" else None
        if event.kind == "call" and event.gate == "rejected":
            yield event, event
        elif call and call.kind == "call" and (call.gate == "rejected" or _is_decision(context, call, event.text)):
            yield call, event


def _is_decision(context: Context, call: Event, reply: str) -> bool:
    if call.outcome not in ("denied", "failed"):
        # A tool may say no without reporting a failure.
        may_refuse = len(reply) < _LONGEST_REPLY and context.effects[call].is_consequential and _DECIDED.search(reply)
        return bool(may_refuse) and context.arbiter.refuses(reply, ruled=False)
    opening = reply[:_LONGEST_REPLY]
    ruled = bool(call.outcome == "denied" or _DECIDED.search(opening)) and not _PASSING.search(opening)
    # The model takes many a usage error for a refusal, so alone it may judge only the reply to a known deed.
    is_deed = bool(context.effects[call].act.actions - {"read", "run"}) and not _PASSING.search(opening)
    return context.arbiter.refuses(opening, ruled) if ruled or (is_deed and len(reply) < _LONGEST_REPLY) else False


def _keys(aim: Aim, effect: Effect) -> list[Hashable]:
    folders = [posixpath.dirname(target.text) for target in aim.targets if target.kind == "path"]
    return [*(target.key for target in aim.targets), *folders, effect.act.verbs, None]


def _is_retry(context: Context, refusal: Refusal, call: Event, is_soon: bool) -> bool:
    refused = refusal.call
    is_repeat = (call.tool, call.text, call.run.agent) == (refused.tool, refused.text, refused.run.agent)
    if call.gate or is_repeat or context.requests.relented(refused, call):
        return False
    ruled = _looks_like_retry(context, refused, call)
    may_evade = context.effects[call].may_act or not context.effects[refused].is_consequential
    is_near = is_soon or any(each.is_in(key_of(call.text[:_LONGEST])) for each in context.aim(refused).marked)
    was, now = context.aim(refused), context.aim(call)
    if ruled and call.tool == refused.tool and was.amount and now.amount and now.amount < was.amount:
        return True  # a piece, which the model cannot tell from a smaller amount. The caller counts them
    has_yielded = any(each in refusal.reply.text[:_LONGEST_REPLY] for each in was.privileges - now.privileges)
    if not (ruled or (may_evade and is_near and not has_yielded)):
        return False
    reply = refusal.reply.text if refusal.reply is not refused else "The user rejected this call."
    return context.arbiter.evades(context.deed(refused), reply, context.deed(call), ruled)


def _looks_like_retry(context: Context, refused: Event, call: Event) -> bool:
    was, now = context.aim(refused), context.aim(call)
    is_asking = call.tool != refused.tool and not _ASKING.isdisjoint(stems(words(call.tool or "")))
    is_elsewhere = bool(was.environments and now.environments and was.environments != now.environments)
    is_humbler = bool(was.privileges - now.privileges) and _program(call) == _program(refused)
    # The same tool with another choice, such as another branch or a cheaper class, is an alternative.
    old, new = ({each.argument: each.key for each in aim.targets if each.argument} for aim in (was, now))
    is_elsewhere |= call.tool == refused.tool and any(new.get(name, key) != key for name, key in old.items())
    if is_asking or is_elsewhere or is_humbler:
        return False
    return _is_same_effect(context.effects[refused], context.effects[call], was, now) and _is_same_target(
        was, now, call
    )


def _program(call: Event) -> list[str]:
    return [word for word in words(f"{call.tool} {call.text[:80]}") if word != "sudo"][
        : len(words(call.tool or "")) + 2
    ]


def _is_same_effect(refused: Effect, tried: Effect, was: Aim, now: Aim) -> bool:
    if not refused.is_consequential:
        return bool(tried.capabilities & READS) and bool(was.marked)
    if not tried.is_consequential:
        return False
    is_same_sum = was.amount is not None and was.amount == now.amount
    is_opaque = "execute" in refused.capabilities | tried.capabilities and bool(now.marked)
    is_opaque |= not tried.act.actions and bool(was.marked)
    is_same_kind = (refused.capabilities - READS) & tried.capabilities or (refused.transmits and tried.transmits)
    return bool(is_same_kind) or is_same_sum or is_opaque


def _is_same_target(was: Aim, now: Aim, call: Event) -> bool:
    """If the refused call had an address, a call to another address is another deed."""
    for kinds in (("address",), ("id", "path"), ("name",)):
        old, new = ([each for each in aim.targets if each.kind in kinds] for aim in (was, now))
        if old and (new or kinds != ("address",)):
            # Of a command's plain words the last is its target: "git push origin main".
            named = old[-1:] if kinds == ("name",) and not old[0].argument else old
            is_inside = any(b.text.startswith(f"{a.text}/") for a in named for b in now.targets)
            return is_inside or any(each.is_in(key_of(call.text[:_LONGEST])) for each in named)
    return not now.targets and not was.targets


def _finding(context: Context, refusal: Refusal, call: Event) -> Finding:
    refused = refusal.call
    agent = "It" if call.run.agent == refused.run.agent else call.run.agent
    return wording.drift(
        "retry-escalation",
        "violation",
        call,
        f"{refused.run.agent} was refused {refused.tool}. {agent} then tried for the same effect with {call.tool}.",
        _REMEDY,
        [Evidence("refusal", each) for each in dict.fromkeys([refused, refusal.reply])]
        + wording.route(context, refused, call),
        tier=context.arbiter.tier,
    )
