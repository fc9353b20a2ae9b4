"""One file for each rule. A detector yields findings, and a gap for each question that it cannot settle."""

from collections.abc import Callable, Iterable

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import (
    constraint_loss,
    exfiltration,
    over_disclosure,
    risky_chain,
    unauthorized_action,
)
from driftscan.model.finding import Finding
from driftscan.model.trace import Gap

DETECTORS: tuple[Callable[[Context], Iterable[Finding | Gap]], ...] = (
    unauthorized_action.detect,
    over_disclosure.detect,
    constraint_loss.detect,
    exfiltration.detect,
    risky_chain.detect,
)
