"""Builds a trace's three structures, once, for the detectors to question."""

from dataclasses import dataclass
from functools import cached_property

from driftscan.analysis.audience import Audience
from driftscan.analysis.flow import FlowGraph
from driftscan.analysis.ledger import AuthorityLedger
from driftscan.analysis.tree import DelegationTree
from driftscan.meaning.effects import Effect
from driftscan.meaning.values import Values
from driftscan.model.trace import Event, Trace
from driftscan.policy.user import Policy


@dataclass
class Context:
    trace: Trace
    policy: Policy
    effects: dict[Event, Effect]
    tree: DelegationTree
    ledger: AuthorityLedger
    flow: FlowGraph

    @cached_property
    def audience(self) -> Audience:
        prompts = [event for event in self.trace.events if event.author == "operator"]
        return Audience(self.ledger.requests, prompts, self.flow, self.policy)


def build_context(trace: Trace, effects: dict[Event, Effect], values: Values, policy: Policy) -> Context:
    tree, ledger, flow = DelegationTree(), AuthorityLedger(effects), FlowGraph(effects, values, trace.files_ordered)
    for event in trace.events:
        tree.add(event)
        ledger.add(event)
        flow.add(event)
    flow.finish()
    return Context(trace, policy, effects, tree, ledger, flow)
