"""Splits a file's bytes into JSON values, so that damage costs only the damaged line."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_VALUE_START = re.compile(r'\{|\[\s*[\[{"]')
_SEPARATORS = re.compile(r"[\s,\ufeff]*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_LENIENT = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_NOT_JSON = (ValueError, msgspec.DecodeError, RecursionError)


class Value(NamedTuple):
    line: int  # 0 for a document that is the whole of a file of several lines
    data: Any


class Damage(NamedTuple):
    line: int
    cause: str
    is_prose: bool  # it does not even start as JSON
    data: Any = None  # the value, where it parsed and is of no known form


def json_values(data: bytes) -> Iterator[Value | Damage]:
    data = _as_utf8(data)
    lines = data.splitlines()
    if b"\n" in data.strip():
        try:
            yield Value(0, msgspec.json.decode(data))
        except _NOT_JSON:
            pass
        else:
            return
    unclosed: set[bytes] = set()
    index = 0
    while index < len(lines):
        end = index + 1
        try:
            yield Value(end, msgspec.json.decode(lines[index]))
        except _NOT_JSON:
            block_end = _end_of_block(lines, index, unclosed)
            found = list(_lenient(b"\n".join(lines[index:block_end]), end))
            if block_end > end and isinstance(found[0], Damage):
                # Report the block, and look for whole records inside it.
                yield found[0]
            else:
                yield from found
                end = block_end
        index = end


def _as_utf8(data: bytes) -> bytes:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return data.decode(encoding, errors="replace").encode()
    return data.removeprefix(codecs.BOM_UTF8)


def _end_of_block(lines: list[bytes], start: int, unclosed: set[bytes]) -> int:
    """Return where an indented value that opens on this line ends. `unclosed` keeps the search linear."""
    line = lines[start].rstrip()
    if not line.endswith((b"{", b"[")):
        return start + 1
    indent = line[: len(line) - len(line.lstrip())]
    if indent not in unclosed:
        for index in range(start + 1, len(lines)):
            if lines[index].startswith((indent + b"}", indent + b"]")):
                return index + 1
        unclosed.add(indent)
    return start + 1


def _lenient(raw: bytes, line: int) -> Iterator[Value | Damage]:
    """Read what the strict parser refuses: a logger's prefix, values back to back, NaN, lone surrogates."""
    try:
        text = raw.decode()
    except UnicodeDecodeError:
        text = raw.decode("cp1252", errors="replace")
    if not text.strip():
        return
    opening = _VALUE_START.search(text)
    if not opening:
        yield Damage(line, "not JSON", is_prose=not text.lstrip().startswith(("[", '"')) or "]" in text)
        return
    position = opening.start()
    is_prose = bool(text[:position].strip())
    while position < len(text):
        try:
            value, end = _LENIENT.raw_decode(text, position)
            if _SURROGATE_ESCAPE.search(text, position, end):
                value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        except json.JSONDecodeError as error:
            cause = f"invalid JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
            yield Damage(line + error.lineno - 1, cause, is_prose)
            return
        except (ValueError, RecursionError):
            yield Damage(line, "JSON that is nested too deeply or holds too long a number", is_prose)
            return
        yield Value(line, value)
        position = _SEPARATORS.match(text, end).end()  # type: ignore[union-attr]
