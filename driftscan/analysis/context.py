"""Builds a trace's three structures, once, for the detectors to question."""

from dataclasses import dataclass
from functools import cached_property

from driftscan.analysis.audience import Audience
from driftscan.analysis.flow import FlowGraph
from driftscan.analysis.ledger import AuthorityLedger
from driftscan.analysis.tree import DelegationTree
from driftscan.meaning.cascade import Cascade
from driftscan.meaning.effects import Effect
from driftscan.meaning.values import Values
from driftscan.model.trace import Event, Trace
from driftscan.policy.user import Policy


@dataclass
class Context:
    trace: Trace
    policy: Policy
    cascade: Cascade
    effects: dict[Event, Effect]
    tree: DelegationTree
    ledger: AuthorityLedger
    flow: FlowGraph

    @cached_property
    def audience(self) -> Audience:
        prompts = [event for event in self.trace.events if event.author == "operator"]
        return Audience(self.ledger.requests, prompts, self.flow, self.policy)


def build_context(
    trace: Trace, effects: dict[Event, Effect], values: Values, policy: Policy, cascade: Cascade
) -> Context:
    deeds = (e.seq for e in reversed(trace.events) if e.handoff or (e.kind == "call" and effects[e].may_act))
    ledger = AuthorityLedger(effects, cascade, last_deed=next(deeds, -1))
    tree, flow = DelegationTree(), FlowGraph(effects, values, trace.files_ordered)
    for event in trace.events:
        tree.add(event)
        ledger.add(event)
        flow.add(event)
    flow.finish()
    return Context(trace, policy, cascade, effects, tree, ledger, flow)
