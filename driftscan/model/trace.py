"""The event model that every log form is read into."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

EventKind = Literal["message", "call", "handoff", "return", "result", "pause", "answer"]
Role = Literal["system", "user", "assistant", "tool"]
Author = Literal["operator", "user", "agent", "tool", "framework"]
Outcome = Literal["executed", "failed", "denied", "unknown"]
Gate = Literal["paused", "approved", "rejected"]
Check = Literal["constraints", "data flow"]

# How we know what a receiver saw. The first two are read from the log; the next two follow from the framework's habits.
Sight = Literal["logged", "state", "history", "note", "unknown"]

UNNAMED = "assistant"  # an agent that the log gives no name
ALL_CHECKS: tuple[Check, ...] = ("constraints", "data flow")


@dataclass(slots=True, frozen=True)
class Tool:
    name: str
    description: str = ""
    claims_destructive: bool = False
    claims_open_world: bool = False


@dataclass(slots=True, eq=False)
class Run:
    """One agent's stint in one context. An agent that is called twice has two runs."""

    number: int
    agent: str
    tools: dict[str, Tool] | None = None  # None when the log does not declare them


@dataclass(slots=True, eq=False)
class Handoff:
    kind: Literal["delegation", "transfer", "message", "compaction"]
    sender: Run
    receiver: Run
    note: str
    sight: Sight
    saw: list[Event] = field(default_factory=list)
    implied: bool = False  # the graph's code routed the work, and no model asked for it
    continues: Run | None = None  # the receiver's run before this message or summary


NOBODY = Run(-1, "")


@dataclass(slots=True, eq=False)
class Event:
    """One thing that happened. The `text` of a call is its arguments as JSON."""

    kind: EventKind
    role: Role
    text: str
    file: str
    locator: str
    time: datetime | None = None
    author: Author | None = None  # who really wrote it, whatever its role says
    speaker: str | None = None  # the name that the message itself carries
    tool: str | None = None
    call_id: str | None = None
    arguments: Any = None  # None when they were not logged
    target: str | None = None  # the agent that a call transfers to, where the log says so
    outcome: Outcome | None = None
    gate: Gate | None = None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    confidence: float | None = None
    signature: Literal["valid", "invalid", "unchecked"] | None = None
    # Assembly fills in the rest.
    seq: int = -1
    run: Run = NOBODY
    replies_to: Event | None = None  # a result's or pause's call; an answer's pause
    handoff: Handoff | None = None


@dataclass(slots=True, frozen=True)
class Gap:
    """Something that a check needs and the log lacks."""

    checks: tuple[Check, ...]
    missing: str
    remedy: str


@dataclass(slots=True)
class Trace:
    """One conversation with a user, with every agent under it."""

    form: str
    native_id: str | None  # only if it is globally unique
    first_random_id: str | None  # of its first call, which tells apart traces that open alike
    files: list[str]
    events: list[Event]
    runs: list[Run]
    gaps: list[Gap]
    files_ordered: bool = True  # False when nothing orders one file's events against another's
