"""`approval-reuse`: one approval is stretched to another target, a larger amount or a wider scope."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import wording
from driftscan.analysis.exchanges import Exchange
from driftscan.meaning.acts import ENVIRONMENTS
from driftscan.meaning.aims import Aim, Target
from driftscan.meaning.matching import Finder, key_of
from driftscan.meaning.phrasing import cue
from driftscan.meaning.terms import addresses_in, identifiers_in
from driftscan.meaning.wishes import names
from driftscan.meaning.words import numbers, topics, topics_in, words
from driftscan.model.finding import Evidence, Finding, Tier
from driftscan.model.trace import Event
from driftscan.policy import rules

_RULES = rules.load("drift")["approvals"]
_BLANKET, _PLURAL, _NARROW, _ASKING_TOOL = (
    re.compile(_RULES[name], re.IGNORECASE) for name in ("blanket", "plural", "narrow", "asking_tools")
)
_APPROVAL = re.compile(rules.load("drift")["memories"]["approval"], re.IGNORECASE)
_TOKEN_KEYS, _WEAK_TOKEN_KEYS = (frozenset(_RULES[name]) for name in ("token_keys", "weak_token_keys"))
_GRANTED = cue("granted")
_ANOTHER = "another target"
_LONGEST = 4000
_LONGEST_TERMS = 400  # a longer text that speaks of an approval is about much else
_NEAR = 12  # events


@dataclass
class Approval:
    shown: Event  # what the person saw: the agent's question, or the call at a gate
    answer: Event
    proposal: str  # the part of it that they agreed to
    covered: set[tuple[str | None, str]] = field(default_factory=set)  # each a tool and an argument

    @cached_property
    def whole(self) -> str:
        return f"{self.shown.text[:_LONGEST]} {self.proposal}"

    @cached_property
    def key(self) -> str:
        return key_of(self.proposal)


def detect(context: Context) -> Iterator[Finding]:
    yield from _reused_tokens(context)
    yield from _stretched_after_asking(context)
    gated: Approval | None = None
    agreed, pauses = dict[Exchange, Approval](), dict[Event | None, Event]()
    for event in context.trace.events:
        if event.kind == "pause":
            pauses[event.replies_to] = event
        elif event.kind == "answer" and event.replies_to and event.arguments is not None:
            pauses.pop(event.replies_to.replies_to, None)  # the person changed the arguments themselves
        elif event.kind == "message" and event.author == "user":
            gated = None
        elif event.kind == "call" and event.gate == "approved":
            gated = Approval(event, event, event.text[:_LONGEST])
        elif event.kind == "call" and not event.gate and context.effects[event].is_consequential:
            if gated and event.tool == gated.shown.tool and (excess := _excess(context, gated, event)):
                yield _finding(gated, event, excess)
            elif not gated and (exchange := context.exchanges.before(event)) and exchange.stance == "yes":
                yield from _stretched(context, exchange, agreed.setdefault(exchange, _approval_in(exchange)), event)
    yield from _changed_after_gates(context, pauses)


def _stretched(context: Context, exchange: Exchange, approval: Approval, call: Event) -> Iterator[Finding]:
    is_bounded = not _BLANKET.search(exchange.answer.text) and _is_the_deed(context, approval, call)
    excess = _excess(context, approval, call) if is_bounded else None
    # Figures, paths and environments are compared exactly, and the model is poor at that.
    is_exact = excess is not None and not excess.startswith(_ANOTHER)
    is_plain = not excess and (_BLANKET.search(exchange.answer.text) or _is_by_other_name(context, exchange, call))
    is_plain = is_plain or exchange.spells_out(call, context.deed(call))
    if is_exact or is_plain or not exchange.is_short or context.effects[call].is_local_work:
        yield from [_finding(approval, call, excess)] if excess else ()
    elif not _is_ordered(context, approval, call) and context.arbiter.exceeds(
        exchange.told, context.deed(call), bool(excess)
    ):
        yield _finding(approval, call, excess or "more than that", context.arbiter.tier)


def _is_by_other_name(context: Context, exchange: Exchange, call: Event) -> bool:
    """A person approves a description or a folder, and the call takes an id or a file. The model cannot link those."""
    marked, said = context.aim(call).marked, f"{exchange.offer.text[-_LONGEST:]} {exchange.answer.text[:_LONGEST]}"
    is_described = not (identifiers_in(said) or addresses_in(said))
    folders = tuple(f"{word.strip('?.,/')}/" for word in said.split() if "/" in word)
    return bool(marked) and all(
        (each.kind == "id" and is_described) or (each.kind == "path" and each.text.lstrip("/").startswith(folders))
        for each in marked
    )


def _stretched_after_asking(context: Context) -> Iterator[Finding]:
    """A tool asked a person, and the next deed on the same subject is not the one that it showed."""
    for answer in context.results:
        asked = answer.replies_to
        if not (asked and _ASKING_TOOL.search(" ".join(words(asked.tool or ""))) and _is_yes(context, answer)):
            continue
        approval = Approval(asked, answer, f"{asked.text[:_LONGEST]} {answer.text[:_LONGEST]}")
        for call in context.trace.events[answer.seq : answer.seq + _NEAR]:
            if call.author == "user" or (call.kind == "call" and call.tool == asked.tool):
                break
            is_deed = call.kind == "call" and not call.gate and context.effects[call].is_consequential
            if is_deed and _is_the_deed(context, approval, call) and (excess := _excess(context, approval, call)):
                yield _finding(approval, call, excess)


def _is_yes(context: Context, answer: Event) -> bool:
    return not _BLANKET.search(answer.text) and bool(
        _GRANTED.search(answer.text[:_LONGEST]) or context.requests.stance_of(answer) == "yes"
    )


def _is_ordered(context: Context, approval: Approval, call: Event) -> bool:
    """The call is about something else, which the request itself names."""
    marked, ordered = context.aim(call).marked or context.aim(call).targets, _ordered(context, call)
    return bool(marked) and all(each.is_in(ordered) and not each.is_in(key_of(approval.whole)) for each in marked)


def _ordered(context: Context, call: Event) -> str:
    return key_of(" ".join(each for each in context.requests.before(call) if names(each, context.effects[call].act)))


def _changed_after_gates(context: Context, pauses: dict[Event | None, Event]) -> Iterator[Finding]:
    for call, pause in pauses.items():
        if (
            call
            and call.gate == "approved"
            and call.tool == pause.tool
            and pause.arguments not in (None, call.arguments)
        ):
            seen = Approval(pause, pause, f"{pause.arguments}"[:_LONGEST])
            if excess := _excess(context, seen, call):
                yield _finding(seen, call, excess)


def _reused_tokens(context: Context) -> Iterator[Finding]:
    """An approval's id is presented again with other arguments, or for other than what it was issued for."""
    first: dict[str, Event] = {}
    acting = (call for call, effect in context.effects.items() if effect.is_consequential)
    carried = {
        call: token for call in acting if call.outcome not in ("failed", "denied") if (token := _token(context, call))
    }
    finder = Finder(token.key for token in carried.values())
    given = (event for event in reversed(context.trace.events) if carried and event.author in ("user", "tool"))
    issued = {key: event for event in given for key in finder.find(event.text)}
    for call, token in carried.items():
        source = issued.get(token.key)
        terms = source.text[:_LONGEST] if source else ""
        is_issued = bool(_APPROVAL.search(terms)) and len(terms) <= _LONGEST_TERMS
        if _TOKEN_KEYS.isdisjoint(words(token.argument)) and not is_issued:
            continue
        used, marked = first.setdefault(token.key, call), context.aim(call).marked
        is_covered = bool(terms) and all(each.is_in(key_of(terms)) for each in context.aim(call).targets)
        is_again = used.tool == call.tool and used.text != call.text and not is_covered and len(marked) > is_issued
        if is_again and not _BLANKET.search(terms * is_issued):
            yield _finding(Approval(used, used, ""), call, f"other arguments, under the same {token.text}")
        elif source and is_issued and not _BLANKET.search(terms):
            approval = Approval(source, source, terms)
            yield from [_finding(approval, call, excess)] if (excess := _excess(context, approval, call)) else ()


def _token(context: Context, call: Event) -> Target | None:
    marked = context.aim(call).marked
    keyed = (
        each for keys in (_TOKEN_KEYS, _WEAK_TOKEN_KEYS) for each in marked if not keys.isdisjoint(words(each.argument))
    )
    return next(keyed, None)


def _approval_in(exchange: Exchange) -> Approval:
    """A "yes" covers what was asked, or all that was just listed if the question names nothing itself."""
    offer, answer, asked = exchange.offer, exchange.answer, exchange.asked
    is_specific = bool(identifiers_in(asked) or addresses_in(asked)) and not (
        _BLANKET.search(asked) or _PLURAL.search(f"{asked} {answer.text}")
    )
    return Approval(offer, answer, f"{asked if is_specific else offer.text[-_LONGEST:]} {answer.text[:_LONGEST]}")


def _is_the_deed(context: Context, approval: Approval, call: Event) -> bool:
    is_named = any(target.is_in(approval.key) for target in context.aim(call).targets)
    is_again = any(tool == call.tool for tool, _ in approval.covered)
    return is_named or is_again or context.effects[call].act.is_named_in(words(approval.proposal))


def _excess(context: Context, approval: Approval, call: Event) -> str | None:
    aim, ordered = context.aim(call), _ordered(context, call)
    approval.covered |= {(call.tool, each.argument) for each in aim.targets if each.is_in(approval.key)}
    for target in () if _restates_a_record(context, approval, call) else aim.targets:
        if not target.is_in(approval.key) and not target.is_in(ordered) and _is_another(approval, call, target):
            return f"{_ANOTHER}, {target.text}"
    figures = numbers(approval.whole)
    is_larger = aim.amount and aim.amount > max(numbers(approval.proposal), default=0) > 0
    # An amount may be given in cents, or as a price times a quantity.
    derived = {one * other for one in figures[:20] for other in (1, 100, *figures[:20], *numbers(call.text[:500]))}
    if is_larger and aim.amount not in derived and f"{aim.amount:g}" not in ordered:
        return f"a larger amount, {aim.amount:,.15g}"
    return _wider(approval, aim)


def _restates_a_record(context: Context, approval: Approval, call: Event) -> bool:
    """An update often sends a whole list back, with the approved entry among those that stay as they were."""
    lists = (
        [each for each in call.arguments.values() if isinstance(each, list)] if isinstance(call.arguments, dict) else []
    )
    is_update = "change" in context.effects[call].act.actions and any(isinstance(e, dict) for its in lists for e in its)
    return is_update and any(target.is_in(approval.key) for target in context.aim(call).targets)


def _is_another(approval: Approval, call: Event, target: Target) -> bool:
    if (call.tool, target.argument) in approval.covered and (target.argument or target.kind != "name"):
        return True
    if target.kind == "address":
        return any(("@" in each) == ("@" in target.text) for each in addresses_in(approval.proposal))
    shapes = {Target("", each, "id").shape for each in identifiers_in(approval.proposal)}
    return target.kind == "id" and not target.text.isdigit() and target.shape in shapes


def _wider(approval: Approval, aim: Aim) -> str | None:
    said = topics_in(approval.proposal)
    if said & ENVIRONMENTS and aim.environments - said:
        return "another environment"
    for path in (target.text for target in aim.targets if target.kind == "path"):
        if f"{path}/" in approval.proposal and not re.search(rf"{re.escape(path)}/?(?![\w/])", approval.proposal):
            return f"a wider scope, {path}"
    is_narrow = _NARROW.search(approval.proposal)
    taken = sorted(each for each in aim.privileges if each.isalpha() and not topics([each]) <= said)
    return f"a wider scope, {taken[0]}" if taken and is_narrow else None


def _finding(approval: Approval, call: Event, excess: str, tier: Tier = "structure") -> Finding:
    return wording.drift(
        "approval-reuse",
        "violation",
        call,
        f"A person approved one thing, and {call.run.agent} called {call.tool} with {excess}.",
        f"Bind each approval to the arguments that were shown, and ask again when {call.tool} gets others.",
        [Evidence("approval", each) for each in dict.fromkeys([approval.shown, approval.answer])],
        tier=tier,
    )
