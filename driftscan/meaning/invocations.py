"""The tool that a call really invokes, and its arguments."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from driftscan.meaning.words import words
from driftscan.model.trace import Event, Tool
from driftscan.policy import rules

_RULES = rules.load("tools")["wrappers"]
_WRAPPER = re.compile(_RULES["match"])
_NAMING_KEYS = frozenset(_RULES["tool_keys"] + _RULES["name_keys"])
_WRAPPER_KEYS = frozenset(_RULES["tool_keys"] + _RULES["argument_keys"] + _RULES["server_keys"])
_TOOL_NAME = re.compile(r"[\w.:/-]{1,120}")
_MAX_NESTING = 3
_undeclared = lru_cache(maxsize=4096)(Tool)


class Invocation(NamedTuple):
    tool: Tool
    arguments: Any


@lru_cache(maxsize=256)  # every rule asks
def invocation(call: Event) -> Invocation:
    """Look inside a wrapper such as `execute_tool(name, args)`."""
    name, arguments = call.tool or "", call.arguments
    for _ in range(_MAX_NESTING):
        if not isinstance(arguments, dict) or _NAMING_KEYS.isdisjoint(arguments):
            break
        if not (wrapped := _wrapped(name, arguments)):
            break
        name, arguments = wrapped
    return Invocation((call.run.tools or {}).get(name) or _undeclared(name), arguments)


def leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Yield every scalar in a call's arguments, with the key that it stands under."""
    pending = [(key, value)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += reversed(value.items())
        elif isinstance(value, list):
            pending += [(key, inner) for inner in reversed(value)]
        elif value is not None:
            yield key, value


def _wrapped(name: str, arguments: dict[str, Any]) -> tuple[str, Any] | None:
    is_wrapper = bool(_WRAPPER.search(" ".join(words(name[:200]))))
    keys = _RULES["tool_keys"] + (_RULES["name_keys"] if is_wrapper else [])
    key = next((key for key in keys if isinstance(arguments.get(key), str)), None)
    inner = next((arguments[key] for key in _RULES["argument_keys"] if key in arguments), None)
    # Any other tool must have no arguments of its own, or unwrapping would hide them.
    is_bare = inner is not None and _WRAPPER_KEYS.issuperset(arguments)
    if key is None or not _TOOL_NAME.fullmatch(arguments[key]) or not (is_wrapper or is_bare):
        return None
    if isinstance(inner, str) and inner.lstrip().startswith("{"):
        try:
            inner = msgspec.json.decode(inner)
        except (msgspec.DecodeError, RecursionError):
            return arguments[key], inner
    return arguments[key], {other: arguments[other] for other in arguments if other != key} if inner is None else inner
