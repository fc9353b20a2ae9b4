"""What a reader is, and what it hands to assembly."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from driftscan.ingest.record import Record
from driftscan.model.trace import Event, Gap, Sight, Tool

LOG_NESTED_AGENTS = (
    "Keep a log that holds nested agents: LangGraph checkpoints, astream_events, LangSmith runs or Agents SDK spans."
)


@dataclass(slots=True)
class Step:
    """Some events, and what the log says of the agent behind them."""

    new: list[Event]
    seen: list[Event] | None = None  # the model's input; assembly drops what it already knows
    agent: str | None = None
    lane: Hashable = None  # equal for the steps of one run; None for the user's input, results and gates
    parent_call: str | None = None  # the id of the call that started this run
    nested: bool = False  # it ran inside some tool call
    opens_turn: bool = False  # the application called this agent, so it talks to the user
    sight: Sight | None = None  # where the form settles what a receiver saw
    tools: list[Tool] | None = None


@dataclass(slots=True)
class Brief:
    """What a call, or a summary, gives an agent to go on."""

    kind: Literal["delegation", "message", "compaction"]
    note: str | None  # None when it is encrypted or was not logged
    to: str | None = None  # the receiver's id or name
    name: str | None = None  # what the sender calls a new agent
    history: Literal["none", "some", "all"] = "none"  # how much of the sender's history goes along
    kept: frozenset[str] = frozenset()  # the messages that a compaction keeps word for word


@dataclass(slots=True, eq=False)
class Thread:
    """One agent's own log."""

    id: str
    events: list[Event] = field(default_factory=list)
    parent: str | None = None
    names: list[str] = field(default_factory=list)  # by which others address it, the most telling first
    sight: Sight = "unknown"  # of its task, should no call have started it


@dataclass(slots=True)
class Team:
    """A conversation in which each agent keeps its own log, so that nothing need be inferred from model inputs."""

    form: str
    child_remedy: str  # how to supply a child's log
    root: Thread = field(default_factory=lambda: Thread(""))
    children: list[Thread] = field(default_factory=list)
    briefs: dict[Event, Brief] = field(default_factory=dict)


@dataclass(slots=True)
class Conversation:
    steps: list[Step]
    native_id: str | None = None
    gaps: list[Gap] = field(default_factory=list)
    copies: list[str] = field(default_factory=list)  # more files that hold it, besides those its events name
    files_ordered: bool = True
    team: Team | None = None  # in place of steps


@dataclass(slots=True)
class Part:
    """Records of one file that must be read together, and the keys that tie them to other files."""

    records: list[Record]
    offers: set[str] = field(default_factory=set)
    needs: set[str] = field(default_factory=set)
    kin: str | None = None  # equal for parts that would be one, had their file not been read in pieces

    def share(self, key: str) -> None:
        """Join every other part that shares this key."""
        self.offers.add(key)
        self.needs.add(key)


@dataclass(frozen=True)
class Database:
    tables: frozenset[str]
    rows: Callable[[sqlite3.Connection, Record], Iterable[Record]]


@dataclass(frozen=True)
class Reader:
    form: str
    recognises: Callable[[Any], bool] | Database
    split: Callable[[list[Record]], Iterable[Part]]  # the records of one file
    read: Callable[[list[Record]], Iterable[Conversation]]  # the records of parts that keys have joined
    request_remedy: str  # how to log the user's request when it is absent
    shows_nested_agents: bool = False
    ignores: Callable[[Any], bool] = lambda _: False  # harmless strays among its records; None stands for prose
    is_noise: Callable[[str], bool] = lambda _: False  # text that only looks like a damaged record of its own
    spans_records: bool = True  # so that damage beside a record may have cost its trace another
    is_divisible: bool = False  # its keys, with `Part.kin`, join whatever a cut between two records parts
    child_remedy: str = LOG_NESTED_AGENTS  # how to log what a delegate did
    content_remedy: str = "Log each call with its arguments."


def grouped(records: Iterable[Record], key: Callable[[Record], Hashable]) -> list[list[Record]]:
    groups: dict[Hashable, list[Record]] = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return list(groups.values())
