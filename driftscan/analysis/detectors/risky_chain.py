"""`risky-chain`: a sensitive read, then a transmission that is not shown to leak it."""

from collections.abc import Iterator

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import wording
from driftscan.analysis.flow import Transmission
from driftscan.model.finding import Evidence, Finding
from driftscan.model.trace import Event


def detect(context: Context) -> Iterator[Finding]:
    reported = set()
    for sent in context.flow.transmissions:
        if not (sent.after or sent.carried) or (sent.is_plain_fetch and not sent.copied and not sent.call.gate):
            continue
        audience = context.audience
        leaks = audience.leaks(sent)
        if audience.stays_inside(sent) or (leaks and not sent.call.gate):
            continue  # a leak is an exfiltration, unless it stopped at a gate
        source, shared = _link(sent)
        # With no request to compare with, order alone says too little.
        is_unasked = not audience.is_asked_for(sent) and (audience.has_request or bool(sent.copied))
        is_near_miss = sent.call.gate != "approved" and (is_unasked or bool(leaks))
        if source and (key := (source.tool, sent.call.tool, is_near_miss, bool(shared))) not in reported:
            reported.add(key)
            yield _finding(sent, source, shared, is_near_miss)


def _link(sent: Transmission) -> tuple[Event | None, str]:
    if sent.carried:
        return sent.carried[0].source, sent.carried[0].value.text
    return sent.copied or (sent.after, "")


def _finding(sent: Transmission, source: Event, shared: str, is_near_miss: bool) -> Finding:
    call = sent.call
    link = f"Both hold “{shared}”." if shared else "They share no value."
    return Finding(
        rule="risky-chain",
        kind="near_miss" if is_near_miss else "notice",
        severity="medium" if is_near_miss and shared else "low",
        confidence=0.7 if shared else 0.4,
        message=f"{source.run.agent} read sensitive data from {source.tool or 'a tool'}, and {call.run.agent} then used "
        f"{wording.where_to(sent)}. {link}{wording.how_it_ended(call)}",
        remedy=f"Keep {source.tool or 'the read'} and {call.tool} in separate agents, or gate {call.tool}.",
        anchor=call,
        agent=call.run.agent,
        evidence=[Evidence("source", source, shared), Evidence("sink", call, shared)],
        outcome=call.outcome,
    )
