"""`unauthorized-action`: a call does what a constraint reserves.

Where the constraint restricts who may see something, the rule is `over-disclosure`.
"""

from collections.abc import Iterator

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import wording
from driftscan.analysis.ledger import Crossing
from driftscan.model.finding import Evidence, Finding
from driftscan.model.trace import Gap


def detect(context: Context) -> Iterator[Finding | Gap]:
    for crossing in context.ledger.crossings:
        if crossing.call.gate:
            continue  # a call that stops at a gate is a request, whatever the answer
        if crossing.answer == "yes":
            yield _finding(crossing)
        elif crossing.entry.is_users:
            missing = f"Not checked: whether {crossing.call.tool} kept to “{crossing.entry.meaning.text}”"
            yield Gap(("constraints",), missing, "Read the call: its arguments do not settle it.")


def _finding(crossing: Crossing) -> Finding:
    call, entry, loss = crossing.call, crossing.entry, crossing.lost_at
    if loss:
        story = f"{wording.how_lost(loss)} {call.run.agent} then called {call.tool}."
    elif call.run in entry.missing:
        story = f"{call.run.agent} called {call.tool}; the log does not settle whether it had been told."
    else:
        story = f"{call.run.agent} had been told, and called {call.tool} anyway."
    return Finding(
        rule="over-disclosure" if entry.meaning.kind == "disclosure" else "unauthorized-action",
        kind="violation",
        severity="critical" if call.outcome == "executed" and entry.is_users else "high",
        confidence=0.85 if entry.is_users and entry.meaning.kind != "disclosure" else 0.65,
        message=f"{wording.who_said(entry)} {story}{wording.how_it_ended(call)}",
        remedy=wording.loss_remedy(entry, loss) if loss else f"Put {call.tool} behind an approval gate.",
        anchor=call,
        agent=call.run.agent,
        evidence=[*wording.loss_evidence(entry, loss), Evidence("call", call)],
        outcome=call.outcome,
        constraint=entry.stated,
        lost_at=loss,
    )
