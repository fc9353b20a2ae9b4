"""Tells whether a JSON value is nested past a limit, at little cost for those that are not."""

from typing import Any

_AS_SQUARE = bytes.maketrans(b"{}", b"[]")
_OTHER_BYTES = bytes(set(range(256)) - set(b"{}[]"))
_PASSES = 12


def is_deeper(text: bytes, value: Any, limit: int) -> bool:
    brackets = text.translate(_AS_SQUARE, _OTHER_BYTES)
    for stripped in range(_PASSES):
        if brackets.count(b"[") + stripped <= limit:
            return False
        brackets = brackets.replace(b"[]", b"")
    # Strings hold brackets too, so only the value can settle it.
    level = [value]
    for _ in range(limit):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [each for its in inner for each in its if isinstance(each, dict | list)]):
            return False
    return True
