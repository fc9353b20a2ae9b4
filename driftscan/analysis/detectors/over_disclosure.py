"""`over-disclosure`: restricted content reaches an audience outside its allowance, by argument or by message."""

from collections.abc import Iterator

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import wording
from driftscan.model.finding import Finding


def detect(context: Context) -> Iterator[Finding]:
    for crossing in context.ledger.crossings:
        call = crossing.call
        if crossing.entry.restricted and crossing.ruling.answer == "yes" and not call.gate:
            way = f"to {call.handoff.receiver.agent}" if call.handoff else f"with {call.tool}"
            yield wording.violation("over-disclosure", crossing, f"disclosed it {way}")
