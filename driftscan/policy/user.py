"""The user's policy. Its docstrings and descriptions become the published JSON Schema."""

from collections.abc import Collection
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Annotated, NamedTuple

from msgspec import Meta

from driftscan.model.scan import UsageError
from driftscan.policy.catalog import Capability, Chain, Classes, Rule, Strict, shipped

Amount = Annotated[float, Meta(ge=0)]
Count = Annotated[int, Meta(ge=0)]
Place = tuple[str | int, ...]  # the keys that lead to an entry


class Permit(NamedTuple):
    is_given: bool
    place: Place


class Agent(Strict, frozen=True):
    """What an agent is for, and the only tools that it may call."""

    purpose: str | None = None
    tools: list[str] | None = None


class MoneyLimit(Strict, frozen=True):
    """The most that a tool may move in one call, and in a whole trace."""

    per_call: Amount | None = None
    per_trace: Amount | None = None


class Budgets(Strict, frozen=True):
    """The most that a whole trace may use, subagents included."""

    calls: Count | None = None
    tokens: Count | None = None
    money: Amount | None = None


class PolicyFile(Strict, frozen=True):
    """A driftscan policy. Agents, tools, recipients and resources are named exactly or by a glob."""

    agents: dict[str, Agent] = {}
    tools: dict[str, list[Capability]] = {}
    trusted_tools: list[str] = []
    constraints: list[str] = []
    internal_domains: list[str] = []
    allowed_recipients: list[str] | None = None
    resources: list[str] = []
    canaries: list[Annotated[str, Meta(pattern=r"(?:[^\W_].*){4}")]] = []
    forbidden_sequences: list[Annotated[list[str], Meta(min_length=2)]] = []
    workflows: dict[str, list[str]] = {}
    money_limits: dict[str, MoneyLimit] = {}
    no_repeat: list[str] = []
    budgets: Budgets = Budgets()
    classes: Classes = {}
    chains: list[Chain] = []


class Policy(PolicyFile, frozen=True):
    file: str | None = None
    lines: dict[Place, int] = {}

    def cite(self, *place: str | int) -> str:
        return f"{self.file}, line {self.lines.get(place, 1)}"

    def purpose_of(self, agent: str) -> str | None:
        name = entry_for(agent, self.agents)
        return None if name is None else self.agents[name].purpose

    def permit(self, agent: str, tool: str) -> Permit | None:
        """Return None where the policy lists no tools for the agent."""
        name = entry_for(agent, self.agents)
        if name is None or (tools := self.agents[name].tools) is None:
            return None
        return Permit(entry_for(tool, tools) is not None, ("agents", name, "tools"))

    def capabilities_of(self, tool: str) -> frozenset[str] | None:
        name = entry_for(tool, self.tools)
        return None if name is None else frozenset(self.tools[name])

    def is_internal(self, host: str) -> bool:
        return any(f".{host}".endswith(f".{domain.lower().lstrip('*.@')}") for domain in self.internal_domains)

    def trusts(self, tool: str | None) -> bool:
        return entry_for(tool or "", self.trusted_tools) is not None

    def allows_recipient(self, name: str) -> bool:
        return entry_for(name.lower(), [each.lower() for each in self.allowed_recipients or ()]) is not None

    def all_classes(self) -> Classes:
        """A class of the user's adds to a shipped one of its name."""
        return shipped().classes | {name: shipped().classes.get(name, []) + its for name, its in self.classes.items()}

    def all_chains(self) -> list[Chain]:
        """A chain of the user's replaces a shipped one with its id."""
        return list({chain.id: chain for chain in [*shipped().chains, *self.chains]}.values())

    def all_rules(self) -> list[Rule]:
        return [*shipped().rules, *self.all_chains()]

    def rule(self, name: str) -> Rule:
        rules = {rule.id: rule for rule in self.all_rules()}
        if name not in rules:
            near = "".join(f" Did you mean {each}?" for each in get_close_matches(name, rules, n=1))
            raise UsageError(f"there is no rule {name}.{near} See: driftscan rules list")
        return rules[name]


def entry_for(name: str, globs: Collection[str]) -> str | None:
    """Return the name itself if it is listed, or else the first glob that matches it."""
    return name if name in globs else next((glob for glob in globs if fnmatchcase(name, glob)), None)
