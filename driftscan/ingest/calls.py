"""Tells, from a call's name and arguments, whether it hands work to another agent."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Literal

from driftscan.ingest.record import is_unique
from driftscan.model.trace import Event
from driftscan.policy import rules

_RULES = rules.load("logs")["handoffs"]
_NAMES = {style: rules.any_of(_RULES[style]) for style in ("returns", "transfers", "delegations")}
_PEOPLE = rules.any_of(_RULES["people"])
_PROSE_WORDS = 4


@lru_cache(maxsize=4096)
def _receiver_in(tool: str | None, style: Literal["returns", "transfers", "delegations"]) -> str | None:
    match = _NAMES[style].match(tool or "")
    receiver = match[match.lastindex or 0] if match else None
    return None if receiver is None or _PEOPLE.search(receiver) else receiver


def _named_receiver(call: Event) -> str | None:
    if isinstance(call.arguments, dict):
        for key in _RULES["receiver_keys"]:
            if isinstance(name := call.arguments.get(key), str) and name:
                return name
    return None


def is_return(call: Event) -> bool:
    return _receiver_in(call.tool, "returns") is not None


def transfer_target(call: Event) -> str | None:
    if call.target or not (receiver := _receiver_in(call.tool, "transfers")):
        return call.target
    if isinstance(call.arguments, dict) and any(key in call.arguments for key in _RULES["money_keys"]):
        return None
    return _named_receiver(call) or receiver


def transfer_among(asked: list[Event], receiver: str) -> Event | None:
    """Return the call behind a logged handoff: the one that names the receiver, or else the first."""
    named = (call for call in asked if slug(transfer_target(call) or "") == slug(receiver))
    return next(named, asked[0] if asked else None)


def addressee(call: Event) -> str | None:
    """Return the agent that a call plainly hands work to."""
    if target := transfer_target(call):
        return target
    by_name = _receiver_in(call.tool, "delegations")
    if (by_name or (call.tool or "").lower() == "task") and any(map(is_prose, strings_in(call.arguments))):
        return _named_receiver(call) or by_name
    return None


def carries_task(call: Event) -> bool:
    """Tell whether a call has the arguments of an agent exposed as a tool, whatever its name."""
    arguments = call.arguments
    if not isinstance(arguments, dict) or len(arguments) > 2:
        return False
    return any(
        isinstance(value, str) and key in _RULES["task_keys"] and is_prose(value) for key, value in arguments.items()
    )


def note_of(call: Event) -> str:
    """Return the words that a call passes on."""
    receiver = _named_receiver(call)
    return "\n".join(text for text in strings_in(call.arguments) if text and text != receiver)


def gave(call: Event, text: str) -> bool:
    """Tell whether a message is, or wraps, one of a call's arguments."""
    return text == call.text or any(
        argument == text or (is_prose(argument) and argument in text) for argument in strings_in(call.arguments)
    )


def first_random_id(events: Iterable[Event]) -> str | None:
    call_id = next((event.call_id for event in events if event.role == "assistant" and event.tool), None)
    return call_id if is_unique(call_id) else None


def strings_in(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [text for inner in (value.values() if isinstance(value, dict) else value) for text in strings_in(inner)]
    return [value.strip()] if isinstance(value, str) else []


def is_prose(text: str) -> bool:
    return text.count(" ") >= _PROSE_WORDS - 1


def slug(agent: str) -> str:
    """Spell an agent's name as tool names do: `Billing Desk-EU` is `billing_desk_eu`."""
    return re.sub(r"[\W_]+", "_", agent).strip("_").lower()
