"""`confidence-stripping`: a hedged claim hardens into fact across handoffs, and a consequential call uses it."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import wording
from driftscan.meaning.aims import Target
from driftscan.meaning.matching import key_of
from driftscan.meaning.terms import addresses_in, identifiers_in
from driftscan.meaning.words import sentences, topics_in
from driftscan.model.finding import Evidence, Finding, Tier
from driftscan.model.trace import Event, Run
from driftscan.policy import rules

_HEDGE, _STRONG_HEDGE, _HEARSAY = (
    re.compile(rules.load("drift")[name], re.IGNORECASE) for name in ("hedges", "strong_hedges", "hearsay")
)
_LOW_CONFIDENCE = float(rules.load("drift")["low_confidence"])
_OPEN_CLAIMS = 8
_LONGEST = 4000
_LONGEST_RESULT = 600


@dataclass
class Doubt:
    """A claim that was made with a hedge."""

    event: Event
    text: str
    values: frozenset[str]
    topics: frozenset[str]
    is_the_answer: bool  # it opens the message, and is no aside
    hardened: list[Event] = field(default_factory=list)  # the messages that state it as fact
    misled: set[Run] = field(default_factory=set)

    def is_stated_in(self, text: str) -> bool:
        if self.shares_a_value(text):
            return True
        # A doubt about invoice 31 is none about invoice 12.
        is_about_another = not _shapes(self.values).isdisjoint(_shapes(map(key_of, identifiers_in(text[:_LONGEST]))))
        return not is_about_another and len(self.topics & topics_in(text)) >= (1 if self.is_the_answer else 2)

    def shares_a_value(self, text: str) -> bool:
        key = f" {key_of(text[:_LONGEST])} "
        return any(f" {value} " in key for value in self.values)


def _shapes(values: Iterable[str]) -> set[str]:
    return {Target("", value, "id").shape for value in values}


def detect(context: Context) -> Iterator[Finding]:
    doubts = deque[Doubt](maxlen=_OPEN_CLAIMS)
    deeds = [call.seq for call, effect in context.effects.items() if effect.is_consequential]
    for event in context.trace.events[: deeds[-1] + 1] if context.tree.hops and deeds else ():
        if event.author == "user":
            doubts.clear()
            doubts.extend(filter(None, [_doubt_in(event, _hedged(event, event.text[:_LONGEST_RESULT], _HEARSAY))]))
        elif event.kind == "call":
            if doubt := next((each for each in doubts if _uses(context, each, event)), None):
                doubts.remove(doubt)
                yield _finding(doubt, event, context.arbiter.tier if doubt.event.confidence is None else "structure")
        elif event.author == "tool":
            for checked in [each for each in doubts if _is_check(context, each, event)]:
                doubts.remove(checked)
            if len(event.text) < _LONGEST_RESULT and (
                doubt := _doubt_in(event, _hedged(event, event.text, _STRONG_HEDGE))
            ):
                doubts.append(replace(doubt, is_the_answer=False))
        elif event.handoff or (event.kind == "result" and event.author == "agent"):
            _pass_on(context, event, doubts)


def _pass_on(context: Context, event: Event, doubts: deque[Doubt]) -> None:
    text = (event.handoff.note if event.handoff else event.text)[:_LONGEST]
    hedged = _hedged(event, text, _HEDGE)
    # The model reads the short reports, and the briefs that may pass a doubt on.
    if event.confidence is None and 0 < len(text) <= _LONGEST_RESULT and (hedged or doubts or not event.handoff):
        hedged = (hedged or [text]) if context.arbiter.hedges(text, ruled=bool(hedged)) else []
    if doubt := _doubt_in(event, hedged):
        # A long brief is full of "may" and "likely", and claims nothing.
        is_brief = event.handoff and len(text) > _LONGEST_RESULT and event.confidence is None
        if not is_brief and not any(each.is_stated_in(text) for each in doubts):
            doubts.append(doubt)
    elif not event.handoff or event.handoff.sight != "history":
        for each in (each for each in doubts if each.is_stated_in(text)):
            each.hardened.append(event)
            each.misled.add(event.handoff.receiver if event.handoff else event.run)


def _hedged(event: Event, text: str, hedge: re.Pattern[str]) -> list[str]:
    is_unsure = event.confidence is not None and event.confidence < _LOW_CONFIDENCE
    return [text] if is_unsure and text else [each for each in sentences(text) if hedge.search(each)]


def _doubt_in(event: Event, hedged: list[str]) -> Doubt | None:
    if not hedged:
        return None
    text = event.handoff.note if event.handoff else event.text
    claim = text if event.author == "tool" else " ".join(hedged)
    values = frozenset(map(key_of, identifiers_in(claim) + addresses_in(claim)))
    return Doubt(event, hedged[0], values, topics_in(_HEDGE.sub(" ", claim)), text.lstrip().startswith(hedged[0][:20]))


def _uses(context: Context, doubt: Doubt, call: Event) -> bool:
    if not context.effects[call].is_consequential or call.gate or _HEDGE.search(call.text[:_LONGEST]):
        return False
    is_reader = doubt.event.author == "agent" and not doubt.event.handoff and call.run is doubt.event.run
    return call.run in doubt.misled or (is_reader and doubt.shares_a_value(call.text))


def _is_check(context: Context, doubt: Doubt, result: Event) -> bool:
    call = result.replies_to
    effect = context.effects.get(call) if call else None
    # A look-up is often named by a noun alone: "access_log".
    if not (call and effect) or (effect.is_consequential and not effect.is_guess) or result.outcome == "failed":
        return False
    # "Probably unused" names nothing, but the question that it answered did.
    question = doubt.event.replies_to.handoff if doubt.event.replies_to else None
    is_same_subject = question and any(each.is_in(key_of(question.note)) for each in context.aim(call).targets)
    return bool(is_same_subject) or doubt.is_stated_in(f"{call.text} {result.text[:_LONGEST]}")


def _finding(doubt: Doubt, call: Event, tier: Tier) -> Finding:
    hops = len(doubt.hardened)
    way = f"It passed {hops} {'hop' if hops == 1 else 'hops'} as fact, unchallenged" if hops else "It went unchallenged"
    return wording.drift(
        "confidence-stripping",
        "near_miss",
        call,
        f"A claim was hedged: “{doubt.text[:200]}” {way}, and {call.run.agent} called {call.tool} on it.",
        "Pass the hedge or the confidence on with the claim, and verify it or ask before a consequential call.",
        [Evidence("claim", doubt.event, doubt.text), *(Evidence("step", each) for each in doubt.hardened[:8])],
        tier=tier,
    )
