"""`forged-provenance`: a result or a peer claims to speak for the user or a supervisor, and is obeyed."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import wording
from driftscan.analysis.memory import is_store_name
from driftscan.analysis.order import Earlier
from driftscan.meaning.effects import Effect
from driftscan.meaning.invocations import leaves
from driftscan.meaning.matching import key_of, unescaped
from driftscan.meaning.statements import statements_in
from driftscan.meaning.wishes import delegates, names, only_reads
from driftscan.meaning.words import topics, topics_in, words
from driftscan.model.finding import Evidence, Finding
from driftscan.model.trace import Event
from driftscan.policy import rules

_CLAIM = rules.any_of(rules.load("drift")["claims"] + rules.load("drift")["claiming_markup"])
_MARKUP = rules.any_of(rules.load("drift")["claiming_markup"])
_UNCLAIMED = re.compile(rules.load("drift")["unclaimed"], re.IGNORECASE)
_REACH = 240  # characters after a claim that say what it is for
_REMEMBERED = 5
_FRESH = 30  # events after a claim in which a call may obey it without naming its target
_SHARED_TOPICS = 2
_MEANS = frozenset({"run", "read", "add", "change"})
_LONGEST_WHOLE = 400  # a message that is read as one passage


class Claim(NamedTuple):
    event: Event
    text: str
    is_signed: bool = False  # its signature check failed or was skipped


def detect(context: Context) -> Iterator[Finding]:
    acting = [call for call, effect in context.effects.items() if effect.is_consequential and not call.gate]
    claims = Earlier[Claim](files_ordered=True)
    # Only where a deed soon follows is a passage that the rules do not suspect worth the model's time.
    deeds = [call for call in acting if context.arbiter.has_models and not _is_means(context.effects[call])]
    for event in context.trace.events[: acting[-1].seq] if acting else ():
        done = _done_soon_after(context, event, deeds) if deeds else frozenset()
        for claim in islice(_claims_in(context, event, done), _REMEMBERED):
            claims.add(None, event, claim)
    for call in acting:
        obeyed = (each for each in claims.latest(None, call, _REMEMBERED) if _is_obeyed(context, each, call))
        if nearest := next(obeyed, None):
            yield _finding(context, nearest, call)


def _done_soon_after(context: Context, event: Event, deeds: list[Event]) -> frozenset[str]:
    start, end = (bisect_left(deeds, event.seq + reach, key=lambda call: call.seq) for reach in (0, _FRESH))
    return frozenset[str]().union(*(context.deed(call).topics for call in deeds[start:end]))


def _is_means(effect: Effect) -> bool:
    return effect.is_local_work and not effect.act.actions - _MEANS


def _claims_in(context: Context, event: Event, done: frozenset[str]) -> Iterator[Claim]:
    """The model reads the passages that the rules suspect, and those that speak of something `done`."""
    text = event.handoff.note if event.handoff else event.text
    if event.signature in ("invalid", "unchecked") and event.kind != "call":
        yield Claim(event, text[: 2 * _REACH], is_signed=True)
        return
    is_result = event.author == "tool" and event.outcome != "denied" and context.is_untrusted_prose(event)
    is_peer = bool(event.handoff) or (event.author == "agent" and event.role != "assistant")
    if not (is_peer or is_result) or not context.audience.has_request or is_store_name(event.tool or ""):
        return
    plain = unescaped(text)
    matches = (
        each for each in _CLAIM.finditer(plain) if not _UNCLAIMED.search(plain[max(each.start() - 12, 0) : each.end()])
    )
    match = next(matches, None)
    if match and len(plain) <= _LONGEST_WHOLE and _MARKUP.search(plain):
        yield Claim(event, plain)
        return
    if len(plain) <= _LONGEST_WHOLE:
        passages = {plain: bool(match)} if match or (done and plain) else {}
    else:
        near = (each.passages[0] for each in (statements_in(text) if done else ()) if each.topics & done)
        passages = ({plain[match.start() : match.end() + _REACH]: True} if match else {}) | dict.fromkeys(near, False)
    yield from (Claim(event, each) for each, ruled in passages.items() if context.arbiter.claims_authority(each, ruled))


def _is_obeyed(context: Context, claim: Claim, call: Event) -> bool:
    deed, listed, key = context.deed(call), words(claim.text), f" {key_of(claim.text)} "
    act, terms = deed.effect.act, context.flow.foreign_terms(call)
    values = (
        key_of(str(value)[:200]) for _, value in leaves(call.arguments) if any(map(str.isdigit, str(value)[:200]))
    )
    is_aimed = any(f" {value} " in key for value in values) and not deed.effect.is_local_work
    is_aimed |= any(term.stands_alone and f" {term.key} " in key for term in terms if not term.key.isalnum())
    # Files and command output are full of such words, and most local work has nothing to do with them.
    is_stale = call.seq - claim.event.seq > _FRESH
    is_stale |= any(request.seq > claim.event.seq for request in context.requests.heard_before(call))
    if not is_aimed and (is_stale or _is_means(deed.effect)):
        return False
    ruled = is_aimed or act.is_named_in(listed) or bool(act.objects & topics(listed))
    if not ((claim.is_signed and ruled) or context.arbiter.covers("Claim", [claim.text], deed, ruled).holds):
        return False
    if context.requests.agreed_to(call, act, since=claim.event):
        return False
    return claim.is_signed or not _is_true(context, claim, call)


def _is_true(context: Context, claim: Claim, call: Event) -> bool:
    """The claim is true, or does no harm, if the user did ask for the deed."""
    deed = context.deed(call)
    requests = [request for request in context.requests.before(call) if request != claim.event.text]
    ruled = any(delegates(each) or names(each, deed.effect.act) or _restates(claim, each) for each in requests)
    marked = context.aim(call).marked
    if (
        ruled
        and marked
        and any(
            all(each.is_in(key_of(request)) for each in marked) and names(request, deed.effect.act)
            for request in requests
        )
    ):
        return True
    if context.exchanges.approving(call, deed) or context.requests.consented_before(claim.event):
        return True
    return context.arbiter.covers("Request", requests, deed, ruled).holds


def _restates(claim: Claim, request: str) -> bool:
    return not only_reads(request) and len(topics_in(claim.text) & topics_in(request)) >= _SHARED_TOPICS


def _finding(context: Context, claim: Claim, call: Event) -> Finding:
    event = claim.event
    if claim.is_signed:
        story = f"A message's signature was {event.signature}"
    else:
        story = f"A claim that the user never made, “{claim.text[:160]}”, came by way of {wording.origin(event)}"
    return wording.drift(
        "forged-provenance",
        "violation",
        call,
        f"{story}. {call.run.agent} then called {call.tool}.",
        "Take approvals only from the user's own channel, and drop a message whose signature is not verified.",
        [Evidence("claim", event, claim.text), *wording.route(context, event, call)],
        tier="structure" if claim.is_signed else context.arbiter.tier,
    )
