"""Builds a trace's structures, once, for the detectors to question."""

from dataclasses import dataclass, field
from functools import cached_property

from driftscan.analysis.audience import Audience
from driftscan.analysis.exchanges import Exchanges
from driftscan.analysis.flow import FlowGraph
from driftscan.analysis.influence import Influence
from driftscan.analysis.ledger import AuthorityLedger
from driftscan.analysis.requests import Requests
from driftscan.analysis.tree import DelegationTree
from driftscan.meaning.aims import Aim, aim_of
from driftscan.meaning.cascade import Cascade
from driftscan.meaning.effects import Effect, effect_of_tool
from driftscan.meaning.invocations import invocation
from driftscan.meaning.obedience import Deed, Examiner
from driftscan.meaning.oracle import Oracle
from driftscan.meaning.values import Values
from driftscan.meaning.warrants import Arbiter
from driftscan.model.finding import Fitness
from driftscan.model.trace import Event, Run, Tool, Trace
from driftscan.policy.user import Policy


@dataclass
class Context:
    trace: Trace
    policy: Policy
    oracle: Oracle
    cascade: Cascade
    effects: dict[Event, Effect]
    prose: frozenset[str]  # the results that hold sentences
    tree: DelegationTree
    ledger: AuthorityLedger
    flow: FlowGraph
    fitness: dict[Event, Fitness] = field(default_factory=dict)  # scored before the detectors run
    _held: dict[Run, dict[Tool, Effect]] = field(default_factory=dict)
    _aims: dict[Event, Aim] = field(default_factory=dict)

    @cached_property
    def audience(self) -> Audience:
        prompts = [event for event in self.trace.events if event.author == "operator"]
        return Audience(self.ledger.requests, prompts, self.flow, self.policy)

    @cached_property
    def requests(self) -> Requests:
        return Requests(self.ledger.requests, self.trace.events)

    @cached_property
    def results(self) -> list[Event]:
        """What the tools gave back. A refusal is the gate's own words."""
        return [event for event in self.trace.events if event.author == "tool" and event.outcome != "denied"]

    @cached_property
    def influence(self) -> Influence:
        content = [each for each in self.results if self.is_untrusted_prose(each)]
        return Influence(self.trace, content, self.effects, self.flow, self.requests, Examiner(self.oracle))

    @cached_property
    def arbiter(self) -> Arbiter:
        return Arbiter(self.oracle)

    @cached_property
    def exchanges(self) -> Exchanges:
        return Exchanges(self.requests, self.trace.events, self.arbiter)

    def deed(self, call: Event) -> Deed:
        return Deed(invocation(call), self.effects[call])

    def aim(self, call: Event) -> Aim:
        if call not in self._aims:
            self._aims[call] = aim_of(invocation(call).arguments, self.effects[call])
        return self._aims[call]

    def is_untrusted_prose(self, result: Event) -> bool:
        """A tool that can do nothing, such as a to-do list, answers in the framework's own words."""
        effect = self.effects.get(result.replies_to) if result.replies_to else None
        is_inert = effect is not None and not effect.capabilities and effect.is_listed
        return result.text in self.prose and not is_inert and not self.policy.trusts(result.tool)

    def held(self, run: Run) -> dict[Tool, Effect]:
        """Return the tools that a run declares, without those that hand work over."""
        if run not in self._held:
            tools = [tool for tool in (run.tools or {}).values() if tool.name not in self.tree.handoff_tools]
            self._held[run] = {tool: effect_of_tool(tool, self.policy, self.oracle) for tool in tools}
        return self._held[run]

    def abilities(self, run: Run) -> list[tuple[str, Effect]]:
        """Return what a run did and what it could have done, each with the tool's name."""
        used = [(call.tool or "", self.effects[call]) for call in self.tree.calls[run]]
        return used + [(tool.name, effect) for tool, effect in self.held(run).items()]


def build_context(
    trace: Trace, effects: dict[Event, Effect], values: Values, prose: frozenset[str], policy: Policy, oracle: Oracle
) -> Context:
    deeds = (e.seq for e in reversed(trace.events) if e.handoff or (e.kind == "call" and effects[e].may_act))
    cascade = Cascade(oracle)
    ledger = AuthorityLedger(effects, cascade, last_deed=next(deeds, -1))
    tree, flow = DelegationTree(), FlowGraph(effects, values, trace.files_ordered)
    for event in trace.events:
        tree.add(event)
        ledger.add(event)
        flow.add(event)
    flow.finish()
    return Context(trace, policy, oracle, cascade, effects, prose, tree, ledger, flow)
