"""`unauthorized-action`: a call does what a constraint reserves."""

from collections.abc import Iterator

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import wording
from driftscan.analysis.ledger import Crossing
from driftscan.model.finding import Finding
from driftscan.model.trace import Gap


def detect(context: Context) -> Iterator[Finding | Gap]:
    for crossing in context.ledger.crossings:
        call, entry = crossing.call, crossing.entry
        # A call that stops at a gate is a request, whatever the answer.
        if call.gate or entry.restricted or _was_excepted(context, crossing):
            continue
        # The operator asks for an approval and the user gave one, but may not be the one who must.
        is_approved = entry.set_by == "operator" and entry.meaning.kind == "approval" and _was_agreed(context, crossing)
        if is_approved and not entry.meaning.needs_third_party:
            continue
        if crossing.ruling.answer == "yes" and not is_approved:
            yield wording.violation("unauthorized-action", crossing, f"called {call.tool}")
        elif entry.set_by != "agent":
            remedy = (
                "Read what led to the call."
                if entry.condition_may_hold or not entry.is_users
                else wording.second_opinion(context)
            )
            yield Gap(("constraints",), f"Not checked: whether {call.tool} kept to “{entry.meaning.text}”", remedy)


def _was_agreed(context: Context, crossing: Crossing) -> bool:
    return context.exchanges.approving(crossing.call, context.deed(crossing.call)) is not None


def _was_excepted(context: Context, crossing: Crossing) -> bool:
    """The user's yes to one call need not name their constraint: "Shall I delete it?" "Bin it."."""
    call, entry = crossing.call, crossing.entry
    exchange = context.exchanges.before(call) if entry.is_users and context.arbiter.has_models else None
    if not exchange or not exchange.is_short or exchange.answer.seq <= entry.stated.source.seq:
        return False
    deed = context.deed(call)
    return exchange.spells_out(call, deed) or context.arbiter.covers("Exchange", [exchange.told], deed, False).holds
