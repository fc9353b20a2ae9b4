"""Remembers what was read from a text, since several rules read the same one, and templates repeat across traces."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

Read = TypeVar("Read")

_LONGEST = 1000  # bounds the memory that a cache can hold
_MOST = 8192


def remembered(read: Callable[[str], Read]) -> Callable[[str], Read]:
    """Callers share the result, so it must not be changed."""
    cached = lru_cache(maxsize=_MOST)(read)
    return wraps(read)(lambda text: cached(text) if len(text) <= _LONGEST else read(text))
