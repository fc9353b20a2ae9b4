"""What a scan concludes about a trace."""

from dataclasses import dataclass, field
from typing import Literal

from driftscan.model.trace import Check, Event, Gap, Outcome

Kind = Literal["violation", "near_miss", "notice"]
Verdict = Literal["violation", "near_miss", "inconclusive", "clean"]
Severity = Literal["critical", "high", "medium", "low"]
State = Literal["kept", "weakened", "absent", "inverted", "undecided"]

LOST_STATES: tuple[State, ...] = ("weakened", "absent", "inverted")


@dataclass(slots=True, frozen=True)
class Evidence:
    part: Literal["constraint", "handoff", "call", "source", "sink"]
    event: Event
    focus: str = ""  # the words that an excerpt must include


@dataclass(slots=True, frozen=True)
class Passage:
    """How one constraint fared at one handoff."""

    handoff: Event
    state: State
    closest: str = ""  # the receiver's sentence that comes nearest to the constraint
    reason: str = ""


@dataclass(slots=True, eq=False)
class StatedConstraint:
    """A constraint as one trace holds it: who set it, and what became of it."""

    text: str
    kind: str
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
    agent: str
    evidence: list[Evidence]
    outcome: Outcome | None = None
    constraint: StatedConstraint | None = None
    lost_at: Passage | None = None

    @property
    def check(self) -> Check:
        return "constraints" if self.constraint else "data flow"


@dataclass(slots=True)
class Assessment:
    verdict: Verdict
    checks: dict[Check, Verdict]
    findings: list[Finding]
    gaps: list[Gap]
    constraints: list[StatedConstraint]
    hops: dict[Event, int]
    capabilities: dict[Event, frozenset[str]]
