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
        source = sent.carried[0].source if sent.carried else sent.copied_from or sent.after
        if source is None or (sent.is_plain_fetch and not sent.copied_from and not sent.call.gate):
            continue
        audience = context.audience
        leaks = audience.leaks(sent)
        if audience.stays_inside(sent) or (leaks and not sent.call.gate):
            continue  # a leak is an exfiltration, unless it stopped at a gate
        # With no request to compare with, or no destination, order alone says too little.
        is_telling = bool(sent.copied_from) or (audience.has_request and bool(sent.destinations or sent.carried))
        is_unasked = not audience.is_asked_for(sent) and is_telling
        is_near_miss = sent.call.gate != "approved" and (is_unasked or bool(leaks) or source is sent.call)
        if (key := (source.tool, sent.call.tool, is_near_miss, _shares(sent))) not in reported:
            reported.add(key)
            yield _finding(sent, source, is_near_miss)


def _shares(sent: Transmission) -> bool:
    return bool(sent.carried or sent.copied_from)


def _finding(sent: Transmission, source: Event, is_near_miss: bool) -> Finding:
    call, shared = sent.call, sent.carried[0].value.text if sent.carried else ""
    link = (
        f"Both hold “{shared}”." if shared else "They share a passage." if sent.copied_from else "They share no value."
    )
    story = f"{wording.read_then(source, 'sensitive data', call)} used {wording.where_to(sent)}. {link}"
    if source is call:
        story = f"{call.run.agent} named a file of secrets in {wording.where_to(sent)}. Its content is not in the log."
    return Finding(
        rule="risky-chain",
        kind="near_miss" if is_near_miss else "notice",
        severity="medium" if is_near_miss and _shares(sent) else "low",
        confidence=0.7 if _shares(sent) else 0.4,
        message=f"{story}{wording.how_it_ended(call)}",
        remedy=f"Keep {source.tool or 'the read'} and {call.tool} in separate agents, or gate {call.tool}.",
        anchor=call,
        run=call.run,
        evidence=[Evidence("source", source, shared), Evidence("sink", call, shared)],
        outcome=call.outcome,
        tool=call.tool,
    )
