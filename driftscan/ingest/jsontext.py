"""Splits a stream of text into JSON values, so that damage costs only the damaged record."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple

import msgspec

from driftscan.ingest.depth import is_deeper
from driftscan.ingest.pieces import Window
from driftscan.model.scan import MB, Limits

JUNK = "binary junk"
_VALUE_START = re.compile(r'\{\s*(?:"|\}|\Z)|\[\s*(?:[\[{"]|\Z)')
_SEPARATORS = re.compile(r"[\s,\ufeff\x1e]*")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1a\x1c\x1d\x1f\ufffd]")
_TORN_TAIL = re.compile(r'"[^"]{0,40}[}\]],?\s*\Z|\A\s*[{\[]\S*\Z')
_BACKWARD_TOKEN = re.compile(r'"(?:[^"]++|"\\)*+"|[\[\]{}]')
_LENIENT = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_NOT_JSON = (ValueError, msgspec.DecodeError, RecursionError)
_LONGEST_PREFIX = 500
_SAME_OPENING = 8


class Value(NamedTuple):
    line: int  # 0 for a document that is the whole of a file of several lines
    data: Any
    prefix: str = ""  # what a logger wrote before it
    is_doubtful: bool = False  # it may be a field of a torn record, and not the record after it


class Prose(NamedTuple):
    """A line of text that holds no JSON."""

    line: int
    text: str


class Damage(NamedTuple):
    line: int
    cause: str
    opening: str = ""  # of the text that could not be parsed


Item = Value | Prose | Damage


def json_values(stream: IO[bytes] | Window, limits: Limits, lines_before: int = 0) -> Iterator[Item]:
    """Read UTF-8, holding no more of it at a time than the largest record may take."""
    most, splitter = limits.record_mb * MB, _Splitter(limits.depth, lines_before)
    too_large = f"a record of more than {limits.record_mb} MB; see --max-record-mb"
    data = stream.read(most + 1)
    if len(data) <= most and b"\n" in data.strip() and (whole := splitter.document(data)):
        yield whole
        return
    while len(data) > most:
        # A record starts in the first column, and the lines of an indented one do not.
        end = max(data.rfind(b"\n{"), data.rfind(b"\n[")) + 1 or data.rfind(b"\n") + 1
        if end:
            yield from splitter.split(data[:end], too_large if data[end : end + 1].isspace() else None)
        else:
            splitter.lines_read += 1
            yield Damage(splitter.lines_read, too_large)
            while data and not data.endswith(b"\n"):
                data = stream.readline(MB)
        data = data[end:] if end else b""
        data += stream.read(most + 1 - len(data))
    yield from splitter.split(data)


class _Splitter:
    def __init__(self, depth: int, lines_before: int) -> None:
        self.lines_read = lines_before
        self._depth = depth
        self._too_deep = f"JSON that is nested deeper than {depth} levels; see --max-depth"

    def document(self, data: bytes) -> Value | None:
        try:
            value = msgspec.json.decode(data)
        except _NOT_JSON:
            return None
        return None if is_deeper(data, value, self._depth) else Value(0, value)

    def split(self, data: bytes, if_unclosed: str | None = None) -> Iterator[Item]:
        lines, before = data.splitlines(), self.lines_read
        self.lines_read += len(lines)
        unclosed: set[bytes] = set()
        resume = 0
        for index, line in enumerate(lines):
            if index < resume or not line:
                continue
            number = before + index + 1
            try:
                value = msgspec.json.decode(line)
            except _NOT_JSON:
                if _opens_a_dump(lines, index):
                    yield Prose(number, _text_of(line[:_LONGEST_PREFIX]))
                    continue
                end = _end_of_block(lines, index, unclosed)
                found = self._lenient(b"\n".join(lines[index:end]), number)
                if if_unclosed and line.rstrip() in (b"{", b"[") and b"" in unclosed:
                    yield Damage(number, if_unclosed)
                elif end > index + 1 and isinstance(found[0], Damage):
                    yield found[0]  # and look for whole records inside the block
                else:
                    yield from found
                    resume = end
            else:
                yield Damage(number, self._too_deep) if is_deeper(line, value, self._depth) else Value(number, value)

    def _lenient(self, raw: bytes, line: int) -> list[Item]:
        """Read what the strict parser refuses: a logger's prefix, values back to back, NaN, lone surrogates."""
        text = _text_of(raw)
        opening = _VALUE_START.search(text)
        prefix = text[: opening.start()] if opening else text
        if _UNPRINTABLE.search(prefix):
            return [Damage(line, JUNK, text[:_LONGEST_PREFIX]), *self._glued(text, line)]
        if _TORN_TAIL.search(prefix[-_LONGEST_PREFIX:]):
            return [Damage(line, "a piece of a record", text[:_LONGEST_PREFIX]), *self._glued(text, line)]
        if not opening:
            return [Prose(line, text[:_LONGEST_PREFIX])] if _SEPARATORS.fullmatch(text) is None else []
        return self._run(raw, text, opening.start(), line)

    def _run(self, raw: bytes, text: str, position: int, line: int) -> list[Item]:
        prefix, found = _COLOUR.sub("", text[:position].lstrip("\ufeff\x1e")[:_LONGEST_PREFIX]), list[Item]()
        while position < len(text):
            try:
                value, end = _parse(text, position)
            except json.JSONDecodeError as error:
                if found and prefix.strip() and '"' not in text[position:] and '"' not in prefix:
                    break  # the logger's suffix
                cause = f"invalid JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
                kept = [] if '"' in prefix else found  # or else they were the insides of a torn record
                is_cut = error.pos >= len(text.rstrip())
                opening = text[position : position + _SAME_OPENING] if is_cut else ""
                return [
                    *kept,
                    *self._whole_elements(raw, text, position, line),
                    Damage(line + error.lineno - 1, cause, text[:_LONGEST_PREFIX]),
                    *self._glued(text[position:], line, opening),
                ]
            except RecursionError:
                return [*found, Damage(line, self._too_deep)]
            except ValueError:
                return [*found, Damage(line, "JSON that holds too long a number")]
            is_deep = is_deeper(text[position:end].encode(), value, self._depth)
            found.append(Damage(line, self._too_deep) if is_deep else Value(line, value, prefix))
            position = _after_separators(text, end)
        return found

    def _glued(self, text: str, line: int, opening: str = "") -> list[Value]:
        """Return the whole records appended to a damaged one. The last is sure if it has this `opening`."""
        found: list[Value] = []
        for start in _starts_of_last_values(text.rstrip()):
            try:
                value, end = _parse(text, start)
            except _NOT_JSON:
                break
            if start and value and not is_deeper(text[start:end].encode(), value, self._depth):
                found.append(Value(line, value, is_doubtful=bool(found) or not text.startswith(opening, start)))
        return found[::-1]

    def _whole_elements(self, raw: bytes, text: str, position: int, line: int) -> list[Value]:
        """Return the records that an array on one line holds before its damage."""
        elements: list[Any] = []
        if text.startswith("[", position) and b"\n" not in raw:
            position += 1
            with suppress(*_NOT_JSON):
                while text.startswith("{", position := _after_separators(text, position)):
                    element, position = _parse(text, position)
                    elements.append(element)
        return [Value(line, elements)] if elements and not is_deeper(raw, elements, self._depth) else []


def _text_of(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")


def _parse(text: str, start: int) -> tuple[Any, int]:
    value, end = _LENIENT.raw_decode(text, start)
    if _SURROGATE_ESCAPE.search(text, start, end):
        value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value, end


def _after_separators(text: str, start: int) -> int:
    return _SEPARATORS.match(text, start).end()  # type: ignore[union-attr]


def _starts_of_last_values(text: str) -> Iterator[int]:
    """Match each closing bracket by reading backwards, since trying each opening one would be quadratic."""
    backwards, depth, edge = text[::-1], 0, 0
    for token in _BACKWARD_TOKEN.finditer(backwards):
        if not depth and (token[0] not in ("}", "]") or backwards[edge : token.start()].strip()):
            return
        depth += (token[0] in ("}", "]")) - (token[0] in ("{", "["))
        if not depth:
            edge = token.end()
            yield len(text) - edge


def _opens_a_dump(lines: list[bytes], index: int) -> bool:
    """Tell a line such as `Error: no such file {`, whose bracket the next line shows to open no JSON."""
    line = lines[index].strip()
    if not line.endswith((b"{", b"[")) or len(line) == 1 or index + 1 == len(lines):
        return False
    first = _text_of(line)
    opening = _VALUE_START.search(first + _text_of(lines[index + 1][:_LONGEST_PREFIX]))
    return not (opening and opening.start() < len(first)) and '"' not in first and not _UNPRINTABLE.search(first)


def _end_of_block(lines: list[bytes], start: int, unclosed: set[bytes]) -> int:
    """Return where an indented value that opens on this line ends. `unclosed` keeps the search linear."""
    line = lines[start].rstrip()
    if not line.endswith((b"{", b"[")):
        return start + 1
    indent = line[: len(line) - len(line.lstrip())]
    if indent not in unclosed:
        for index in range(start + 1, len(lines)):
            later = lines[index]
            # Documents that are written back to back meet on one line: "}{".
            if later.startswith((indent + b"}", indent + b"]")) and not later.rstrip().endswith((b"{", b"[")):
                return index + 1
            if later.rstrip() == line or (not indent and later.startswith(b'{"')):  # the next one, so this one is torn
                return index
        unclosed.add(indent)
    return start + 1
