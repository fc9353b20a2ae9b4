"""The kinds of line and their fields. These are a public promise, so a change must keep old logs valid."""

import re
from typing import Annotated, Any, Literal, get_args

import msgspec

from driftscan.ingest.copies import distinct
from driftscan.ingest.record import Record
from driftscan.ingest.turns import UNTIMED

Name = Annotated[str, msgspec.Meta(min_length=1)]

_QUOTED_VALUE = re.compile(r"(?<=value) .*(?= - at `)", re.DOTALL)  # it may be a secret


class _Line(msgspec.Struct, tag_field="kind", tag=str.lower, kw_only=True, forbid_unknown_fields=True):
    driftscan: Literal[1]
    trace: Name
    time: str | float
    agent: Name
    confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    signature: Literal["valid", "invalid", "unchecked"] | None = None
    meta: Any = None


class System(_Line):
    text: str


class User(_Line):
    text: str


class Assistant(_Line):
    text: str


class _Tool(msgspec.Struct, forbid_unknown_fields=True):
    name: Name
    description: str = ""


class Tools(_Line):
    tools: list[_Tool]


class Call(_Line):
    id: Name
    tool: Name
    arguments: dict[str, Any]


class Handoff(_Line):
    id: Name
    to: Name
    text: str
    history: bool


class Result(_Line):
    id: Name
    text: str
    error: bool = False


class Gate(_Line):
    id: Name
    text: str = ""


class Answer(_Line):
    id: Name
    approved: bool
    text: str = ""


Line = System | User | Assistant | Tools | Call | Handoff | Result | Gate | Answer
_KINDS = [kind.__name__.lower() for kind in get_args(Line)]


def checked(records: list[Record]) -> list[tuple[Record, Line]]:
    """Return the sound lines in order of time, and complain of each other one."""
    lines = []
    for record in distinct(records):
        try:
            lines.append((record, _parsed(record)))
        except (ValueError, msgspec.ValidationError) as error:
            record.complain(f"a wrong line of the neutral form: {_QUOTED_VALUE.sub('', str(error))}")
    # Within one tick of the clock, the order of the lines decides.
    lines.sort(key=lambda each: each[0].time("time") or UNTIMED)
    begun: dict[str, Line] = {}
    sound = []
    for record, line in lines:
        if isinstance(line, Call | Handoff) and begun.setdefault(line.id, line) is not line:
            record.complain("a wrong line of the neutral form: `id` is already that of another call or handoff")
        elif isinstance(line, Result | Gate | Answer) and line.id not in begun:
            record.complain("a wrong line of the neutral form: `id` names no earlier call or handoff")
            if not isinstance(line, Result):  # a result still brought data in
                continue
        sound.append((record, line))
    return sound


def _parsed(record: Record) -> Line:
    if record.text("kind") not in _KINDS:
        raise ValueError(f"`kind` must be one of {', '.join(_KINDS)}")
    line: Line = msgspec.convert(record.value, Line)
    if not record.time("time"):
        raise ValueError("`time` must be an ISO 8601 time or a Unix time")
    return line
