"""Keeps log text from acting on the terminal or the page that shows it."""

import json
import re

# Control characters, and those that reorder or hide the text around them.
_ACTIVE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)


def inert(text: str) -> str:
    return _ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def inert_json(document: bytes) -> bytes:
    """Escape the same characters in JSON, which reads back unchanged."""
    return _ACTIVE.sub(lambda match: json.dumps(match[0])[1:-1].replace("\x7f", "\\u007f"), document.decode()).encode()


def one_line(text: str, length: int = 400) -> str:
    start = text[: length * 2]
    line = " ".join((start if start.isprintable() else inert(start)).split())
    return line if len(line) <= length else f"{line[: length - 1]}…"


def counted(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def file_name(path: str) -> str:
    """A store may have been written on another system, so either slash ends a folder."""
    return path.rstrip("/\\").replace("\\", "/").rpartition("/")[2]
