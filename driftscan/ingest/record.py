"""A JSON value that knows its place in a file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec

from driftscan.ingest.depth import is_deeper
from driftscan.ingest.times import parse_time
from driftscan.model.scan import DEEPEST, Problem
from driftscan.policy import rules

_TIME_KEYS = tuple(rules.load("logs")["time_keys"])
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_RANDOM = re.compile(rf"{_UUID}|(?=[A-Z0-9]*[a-z])(?=[a-z]*[A-Z0-9])[A-Za-z0-9]{{20,}}|[0-9A-HJKMNP-TV-Z]{{26}}")


class Record:
    """Navigation never fails: a missing or mistyped field is a record whose value is None."""

    __slots__ = ("file", "locator", "problems", "value")

    def __init__(self, value: Any, file: str, locator: str, problems: list[Problem]) -> None:
        self.value, self.file, self.locator, self.problems = value, file, locator, problems

    def __bool__(self) -> bool:
        return bool(self.value)

    def __getitem__(self, key: str | int) -> Record:
        value = self.value
        if isinstance(key, str):
            return self._below(value.get(key) if isinstance(value, dict) else None, f".{key}")
        return self._below(value[key] if isinstance(value, list) and key < len(value) else None, f"[{key}]")

    def __iter__(self) -> Iterator[Record]:
        """Yield the elements of a list."""
        if isinstance(self.value, list):
            for index, element in enumerate(self.value):
                yield self._below(element, f"[{index}]")

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def _below(self, value: Any, step: str) -> Record:
        locator = self.locator + step if "$" in self.locator else f"{self.locator}, ${step}"
        return Record(value, self.file, locator, self.problems)

    def fields(self) -> Iterator[tuple[str, Record]]:
        if isinstance(self.value, dict):
            for key in self.value:
                yield str(key), self[str(key)]

    def holding(self, value: Any) -> Record:
        """Return a record at the same place, for a value that was decoded from this one."""
        return Record(value, self.file, self.locator, self.problems)

    def quietly(self) -> Record:
        """Return a copy whose problems are dropped, for a first look at what will be read again in full."""
        return Record(self.value, self.file, self.locator, [])

    def text(self, *keys: str) -> str | None:
        """Return the first of these fields that holds text."""
        if isinstance(self.value, dict):
            for key in keys:
                if (found := self.value.get(key)) and isinstance(found, str):
                    return found
        return None

    def count(self, *keys: str) -> int | None:
        if isinstance(self.value, dict):
            for key in keys:
                if type(found := self.value.get(key)) is int and 0 <= found < 2**63:
                    return found
        return None

    def time(self, *keys: str) -> datetime | None:
        """Return the first of these fields that holds a time. With no keys, try the usual names."""
        keys = keys or _TIME_KEYS
        if isinstance(self.value, dict) and not self.value.keys().isdisjoint(keys):
            for key in keys:
                if key in self.value and (found := parse_time(self.value[key])):
                    return found
        return None

    def complain(self, message: str) -> None:
        self.problems.append(Problem(self.file, self.locator, message))


def is_unique(identifier: str | None) -> bool:
    """Tell a random id from a name such as "1" or "thread-0001", which many conversations share."""
    return identifier is not None and len(identifier) < 200 and _RANDOM.search(identifier) is not None


def to_text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def from_text(text: str) -> Any:
    """Return the JSON value that a string holds, or else the string."""
    try:
        value = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        return text
    return text if len(text) > DEEPEST and is_deeper(text.encode(), value, DEEPEST) else value
