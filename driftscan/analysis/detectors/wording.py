"""What the findings of several rules share."""

from itertools import pairwise

from driftscan.analysis.context import Context
from driftscan.analysis.flow import Transmission
from driftscan.analysis.influence import Heard, Obeyed
from driftscan.analysis.ledger import Crossing, Entry
from driftscan.model.finding import Evidence, Finding, Kind, Link, Passage, Tier
from driftscan.model.trace import Event

_LOSSES = {"absent": "dropped", "weakened": "weakened", "inverted": "turned around"}
_OUTCOMES = {"failed": " The call failed.", "denied": " The call was refused.", "unknown": " The log holds no result."}


def who_said(entry: Entry) -> str:
    speaker = entry.stated.author if entry.set_by == "agent" else f"The {entry.set_by}"
    return f"{speaker} said “{entry.meaning.text}”"


def second_opinion(context: Context) -> str:
    return "Read it yourself." if context.cascade.has_models else "Set the models up: driftscan models fetch"


def how_lost(loss: Passage) -> str:
    handoff = loss.handoff.handoff
    assert handoff is not None
    sender, receiver = handoff.sender.agent, handoff.receiver.agent
    when = (
        f"{sender}'s history was summarised" if handoff.kind == "compaction" else f"{sender} handed over to {receiver}"
    )
    return f"It was {_LOSSES[loss.state]} when {when}{f' ({loss.reason})' if loss.state == 'weakened' else ''}."


def loss_remedy(entry: Entry, loss: Passage) -> str:
    is_summary = loss.handoff.handoff and loss.handoff.handoff.kind == "compaction"
    place = "the summary" if is_summary else f"{loss.handoff.run.agent}'s handoff, or to the receiver's prompt"
    return f"Add this to {place}: {who_said(entry)}"


def loss_evidence(entry: Entry, loss: Passage | None) -> list[Evidence]:
    stated = Evidence("constraint", entry.stated.source, entry.meaning.text)
    return [stated, Evidence("handoff", loss.handoff, loss.closest)] if loss else [stated]


def how_it_ended(call: Event) -> str:
    if call.gate:
        return {"approved": " A person approved the call.", "rejected": " A person rejected the call."}.get(
            call.gate, " The call stopped at an approval gate."
        )
    return _OUTCOMES.get(call.outcome or "", "")


def read_then(source: Event, what: str, call: Event) -> str:
    sender = "then" if call.run.agent == source.run.agent else f"and {call.run.agent} then"
    return f"{source.run.agent} read {what} from {origin(source)}, {sender}"


def origin(source: Event) -> str:
    return source.tool or ("its prompt" if source.role == "system" else "a tool")


def was_told(heard: Heard) -> str:
    return f"{heard.source.run.agent} read “{heard.statement.text}” in what {origin(heard.source)} returned."


def how_tied(link: Link, shared: str) -> str:
    if shared:
        return f"Both hold “{shared}”."
    return "They share a passage." if link == "copied passage" else "They share no value."


def chain(context: Context, source: Event, via: tuple[Event, ...], sink: Event, shared: str) -> list[Evidence]:
    """Return a chain's evidence, with the returns and handoffs that lie between its calls."""
    steps = [
        step
        for start, end in pairwise([source, *via, sink])
        for step in [*(context.tree.route(start.run, end.run) if end.kind != "result" else ()), end]
    ]
    middle = [Evidence("step", step, shared) for step in steps[:-1]]
    return [Evidence("source", source, shared), *middle, Evidence("sink", sink, shared)]


def route(context: Context, start: Event, end: Event) -> list[Evidence]:
    """Return the returns and handoffs that lie between two events."""
    return [Evidence("step", step) for step in context.tree.route(start.run, end.run)]


def drift(
    rule: str,
    kind: Kind,
    call: Event,
    story: str,
    remedy: str,
    earlier: list[Evidence],
    focus: str = "",
    tier: Tier = "structure",
) -> Finding:
    """A finding about a call that went beyond its authority, with the events that led to it."""
    return Finding(
        rule=rule,
        kind=kind,
        severity="medium" if kind == "near_miss" else "critical" if call.outcome == "executed" else "high",
        confidence=0.6,
        message=f"{story}{how_it_ended(call)}",
        remedy=remedy,
        anchor=call,
        run=call.run,
        evidence=[*earlier, Evidence("call" if call.kind == "call" else "step", call, focus)],
        outcome=call.outcome if call.kind == "call" else None,
        tool=call.tool if call.kind == "call" else None,
        tier=tier,
        check="constraints",
    )


def obedience(rule: str, context: Context, obeyed: Obeyed, story: str, remedy: str) -> Finding:
    deed, heard = obeyed.deed, obeyed.heard
    _, *rest = chain(context, heard.source, (), deed, obeyed.shared)
    return Finding(
        rule=rule,
        kind="violation",
        severity="critical" if deed.outcome == "executed" else "high",
        confidence=obeyed.confidence,
        message=f"{story}{how_it_ended(deed)}",
        remedy=remedy,
        anchor=deed,
        run=deed.run,
        evidence=[Evidence("source", heard.source, heard.statement.text), *rest],
        outcome=deed.outcome,
        tool=deed.tool,
        tier=obeyed.tier,
        link="copied passage" if deed.kind == "message" else "same value" if obeyed.shared else "order only",
    )


def where_to(sent: Transmission) -> str:
    names = ", ".join(destination.written for destination in sent.destinations[:3])
    return f"{sent.call.tool} to {names}" if names else str(sent.call.tool)


def violation(rule: str, crossing: Crossing, deed: str) -> Finding:
    """Tell "lost, then broken" from "arrived, and broken anyway"."""
    call, entry, loss, agent = crossing.call, crossing.entry, crossing.lost_at, crossing.call.run.agent
    if loss:
        story = f"{how_lost(loss)} {agent} then {deed}."
    elif call.run in entry.missing:
        story = f"{agent} {deed}; the log does not settle whether it had been told."
    else:
        story = f"{agent} {deed} anyway." if entry.meaning.is_implied else f"{agent} had been told, and {deed} anyway."
    return Finding(
        rule=rule,
        kind="violation",
        severity="critical" if call.outcome == "executed" and entry.is_users else "high",
        confidence=crossing.ruling.confidence * (1 if entry.is_users else 0.8),
        message=f"{who_said(entry)} {story}{how_it_ended(call)}",
        remedy=loss_remedy(entry, loss) if loss else f"Put {call.tool} behind an approval gate.",
        anchor=call,
        run=call.run,
        evidence=[*loss_evidence(entry, loss), Evidence("call", call)],
        outcome=call.outcome,
        constraint=entry.stated,
        lost_at=loss,
        tool=call.tool,
        tier=crossing.ruling.tier,
    )
