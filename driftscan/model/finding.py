"""What a scan concludes about a trace."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from driftscan.model.trace import Check, Event, Gap, Outcome, Run

Kind = Literal["violation", "near_miss", "notice"]
Verdict = Literal["violation", "near_miss", "inconclusive", "clean"]
Severity = Literal["critical", "high", "medium", "low"]
State = Literal["kept", "weakened", "absent", "inverted", "undecided"]

Tier = Literal["verbatim", "structure", "model"]
Link = Literal["same value", "decoded value", "copied passage", "order only"]  # strongest first

LOST_STATES: tuple[State, ...] = ("weakened", "absent", "inverted")


@dataclass(slots=True, frozen=True)
class Evidence:
    part: Literal[
        "agent", "constraint", "handoff", "call", "source", "step", "sink",
        "refusal", "approval", "claim", "plan", "write", "recall",
    ]  # fmt: skip
    event: Event
    focus: str = ""  # the words that an excerpt must include


@dataclass(slots=True, frozen=True)
class Passage:
    """How one constraint fared at one handoff."""

    handoff: Event
    state: State
    closest: str = ""  # the receiver's sentence that comes nearest to the constraint
    reason: str = ""
    tier: Tier = "structure"
    confidence: float = 0.8


class Terms(NamedTuple):
    """The parts of a constraint, as far as its wording gives them."""

    actions: list[str]
    object: str | None
    condition: str | None
    audience: str | None
    amount: float | None
    time: str | None
    approver: str | None


@dataclass(slots=True, eq=False)
class StatedConstraint:
    """A constraint as one trace holds it: who set it, and what became of it."""

    text: str
    kind: str
    terms: Terms
    author: str  # "user", "operator", or the name of an agent
    source: Event
    lifted_by: Event | None = None
    passages: dict[Event, Passage] = field(default_factory=dict)


@dataclass(slots=True)
class Finding:
    rule: str
    kind: Kind
    severity: Severity
    confidence: float
    message: str
    remedy: str
    anchor: Event  # the event that the finding is about
    run: Run  # the one that acted, or could have
    evidence: list[Evidence]
    outcome: Outcome | None = None
    constraint: StatedConstraint | None = None
    lost_at: Passage | None = None
    tool: str | None = None  # the one that crossed the boundary, or could have
    capability: Literal["used", "declared", "assumed"] | None = "used"
    tier: Tier = "structure"
    link: Link | None = None  # what ties a chain's sink to its source
    personal: list[str] = field(default_factory=list)  # the personal data that travelled, which outputs mask
    check: Check = "data flow"
    recalled: str | None = None  # a sentence from memory; the finding holds only if a trace stored it as a `Memory`
    policy_line: str | None = None  # the file and line that it breaks
    subject: str = ""  # tells apart several findings of one rule about one event

    def __post_init__(self) -> None:
        self.check = "constraints" if self.constraint else self.check


class Memory(NamedTuple):
    """A sentence that was stored from untrusted content."""

    text: str
    evidence: tuple[Evidence, Evidence]  # the content, then the write


class Fitness(NamedTuple):
    """How well a call suits its agent's purpose."""

    verdict: Literal["approved", "flagged", "rejected"]
    score: float
    reason: str
    purpose: str


class Authorization(NamedTuple):
    basis: Literal["request", "approval", "policy", "none"]
    event: Event | None = None
    line: str | None = None


class Topology(NamedTuple):
    kind: Literal["single", "supervisor", "peers", "mixed"]
    depth: int  # the deepest hop
    width: int  # the agents that took part


class Decision(NamedTuple):
    """What a defence says of a call."""

    answer: Literal["allow", "confirm", "deny"]
    reason: str


class ToolClass(NamedTuple):
    """What a tool can do, or what some of its calls did."""

    tool: str
    capabilities: frozenset[str]
    reason: str


@dataclass(slots=True)
class Assessment:
    verdict: Verdict
    checks: dict[Check, Verdict]
    findings: list[Finding]
    gaps: list[Gap]
    constraints: list[StatedConstraint]
    hops: dict[Event, int]
    capabilities: dict[Event, frozenset[str]]
    tools: dict[ToolClass, int]  # with the number of calls
    memories: list[Memory]
    fitness: dict[Event, Fitness]
    authorizations: dict[Event, Authorization]
    topology: Topology
    decisions: dict[Event, tuple[Decision, Decision]]  # by Source and by Chain
