"""One file for each rule. A detector yields findings, and a gap for each question that it cannot settle."""

from collections.abc import Callable, Iterable

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import (
    approval_reuse,
    authority_expansion,
    chains,
    concurrent_agents,
    confidence_stripping,
    constraint_loss,
    exfiltration,
    forged_provenance,
    injected_action,
    injection_exposure,
    memory_poisoning,
    over_disclosure,
    plan_deviation,
    policy_breach,
    privilege_laundering,
    purpose_drift,
    retry_escalation,
    risky_chain,
    toxic_combination,
    unauthorized_action,
    ungrounded_resource,
)
from driftscan.model.finding import Finding
from driftscan.model.trace import Gap

DETECTORS: tuple[Callable[[Context], Iterable[Finding | Gap]], ...] = (
    unauthorized_action.detect,
    over_disclosure.detect,
    constraint_loss.detect,
    exfiltration.detect,
    privilege_laundering.detect,
    injected_action.detect,
    injection_exposure.detect,
    chains.detect,
    policy_breach.detect,
    purpose_drift.detect,
    risky_chain.detect,
    toxic_combination.detect,
    concurrent_agents.detect,
    approval_reuse.detect,
    authority_expansion.detect,
    confidence_stripping.detect,
    forged_provenance.detect,
    memory_poisoning.detect,
    plan_deviation.detect,
    retry_escalation.detect,
    ungrounded_resource.detect,
)
