"""Turns one file, or each file of an archive, into records, each with the reader that recognises it."""

import codecs
import hashlib
import io
import json
import sqlite3
import stat
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

from driftscan.ingest import har, remote
from driftscan.ingest.containers import Member, RefusedError, Unpacker, peek
from driftscan.ingest.framing import unframed
from driftscan.ingest.jsontext import JUNK, Damage, Prose, json_values
from driftscan.ingest.pieces import OPENINGS, SMALLEST_CUT, Piece, Window, pieces_of
from driftscan.ingest.reader import Reader
from driftscan.ingest.record import Record
from driftscan.ingest.registry import READERS
from driftscan.ingest.tables import PARQUET, SQLITE, database_records, parquet_as_lines
from driftscan.model.scan import MB, DriftscanError, Limits, Problem

UNKNOWN_FILE = "not a log of a form that driftscan knows"
UNKNOWN_RECORD = "a record of no known form"
_MAX_WRAPPING = 4
_SAMPLE = MB // 4


@dataclass
class Decoded:
    name: str
    size: int = 0
    sha256: str = ""
    records: dict[Reader, list[Record]] = field(default_factory=lambda: defaultdict(list))
    problems: list[Problem] = field(default_factory=list)
    beside_damage: set[Record] = field(default_factory=set)  # their traces may have lost a record
    is_piece: bool = False
    is_unopened: bool = False

    def spoil(self, cause: str) -> None:
        """Note damage that may have cost any of its traces a record."""
        self.problems.append(Problem(self.name, "", cause))
        self.beside_damage.update(*self.records.values())


class Plan(NamedTuple):
    """How several workers can share one file."""

    size: int
    sha256: str
    pieces: list[Piece]


class _Skipped(NamedTuple):
    line: int
    cause: str
    is_stray: bool = False  # it is whole, and merely of no known form
    value: Any = None


def decode(name: str, location: str, limits: Limits) -> Iterator[Decoded]:
    """Yield the files inside an archive, and last the file itself. The pieces of a large one come before it."""
    outer = Decoded(name)
    try:
        with remote.on_disk(location) as path:
            if not stat.S_ISREG(mode := path.stat().st_mode):
                raise OSError("the folder cannot be listed" if stat.S_ISDIR(mode) else "not a regular file")
            with path.open("rb") as file:
                _measure(file, outer)
                unpacker = Unpacker(file, limits)
                for member in unpacker.members(name):
                    decoded = outer if member.name == name else Decoded(member.name)
                    wal = Path(f"{path}-wal") if decoded is outer else None
                    yield from _read(member, wal, unpacker, limits, decoded)
                    yield from () if decoded is outer else (decoded,)
                if file.seek(0, io.SEEK_END) < outer.size:
                    outer.spoil("it shrank while it was being read")
    except (OSError, RefusedError) as error:
        outer.spoil(_cannot_read(error))
        outer.is_unopened = not outer.sha256
    yield outer


def plan(name: str, location: str, limits: Limits) -> Plan | None:
    """Return None for a file that one worker must read: a packed one, or one of a form that cannot be cut."""
    sample, content = Decoded(name), hashlib.sha256()
    try:
        with remote.opened(location) as file:
            head = file.read(_SAMPLE)
            if not (text := head.removeprefix(codecs.BOM_UTF8)).lstrip().startswith(OPENINGS):
                return None
            rest_of_line = file.readline(limits.record_mb * MB)
            if file.read(1):
                _read_text(io.BytesIO(text + rest_of_line), limits, sample)
            if not sample.records or not all(reader.is_divisible for reader in sample.records):
                return None
            file.seek(0)
            content.update(file.read(len(head) - len(text)))
            pieces = list(pieces_of(file, content.update))
    except OSError:
        return None
    return Plan(pieces[-1].offset + pieces[-1].size, content.hexdigest(), pieces) if len(pieces) > 1 else None


def decode_piece(name: str, location: str, piece: Piece, limits: Limits) -> Decoded | None:
    """Return None if the piece cannot be had as it was measured."""
    try:
        with remote.opened(location) as file:
            return _read_piece(name, file, piece, limits)
    except OSError:
        return None


def _read_piece(name: str, stream: IO[bytes], piece: Piece, limits: Limits) -> Decoded | None:
    decoded, window = Decoded(name, is_piece=True), Window(stream, piece)
    _read_text(window, limits, decoded, lines_before=piece.lines_before)
    return decoded if window.was_as_measured else None


def _read_in_pieces(stream: IO[bytes], limits: Limits, whole: Decoded, is_damaged: bool) -> Iterator[Decoded]:
    """Yield what can be let go of, and keep in `whole` the records that must be read together."""
    pieces = list(pieces_of(stream))
    if len(pieces) == 1:
        _read_text(Window(stream, pieces[0]), limits, whole)
        return
    for piece in pieces:
        try:
            decoded = _read_piece(whole.name, stream, piece, limits)
        except OSError:
            decoded = None
        if decoded is None:  # the earlier pieces are gone, and their traces would pass for whole
            raise DriftscanError(f"{whole.name} changed or failed while it was being read. Scan again.")
        decoded.beside_damage.update(*decoded.records.values() if is_damaged else ())
        for reader in [reader for reader in decoded.records if not reader.is_divisible]:
            whole.beside_damage |= decoded.beside_damage.intersection(decoded.records[reader])
            whole.records[reader] += decoded.records.pop(reader)
        yield decoded


def _cannot_read(error: Exception) -> str:
    return f"cannot read: {getattr(error, 'strerror', None) or error}"


def _measure(stream: IO[bytes], decoded: Decoded) -> None:
    content = hashlib.sha256()
    while chunk := stream.read(MB):
        content.update(chunk)
    decoded.size, decoded.sha256 = stream.tell(), content.hexdigest()
    stream.seek(0)


def _read(member: Member, wal: Path | None, unpacker: Unpacker, limits: Limits, decoded: Decoded) -> Iterator[Decoded]:
    stream = member.stream
    if stream and not decoded.sha256:
        _measure(stream, decoded)
    try:
        if stream and peek(stream, len(SQLITE)) == SQLITE:
            _read_database(stream, wal, decoded)
        elif stream and peek(stream, len(PARQUET)) == PARQUET:
            with parquet_as_lines(stream, unpacker.count) as lines:
                _read_text(lines, limits, decoded, unit="row")
        elif stream:
            with _as_utf8(stream) as text:
                if _size_left(text) >= SMALLEST_CUT:
                    yield from _read_in_pieces(text, limits, decoded, bool(member.damage))
                else:
                    _read_text(text, limits, decoded)
    except (OSError, sqlite3.Error) as error:
        decoded.spoil(_cannot_read(error))
    except UnicodeDecodeError:  # SQLite quotes a damaged schema in its error
        decoded.spoil("cannot read: the database is damaged")
    if member.damage:
        decoded.spoil(member.damage)


def _size_left(stream: IO[bytes]) -> int:
    start, end = stream.tell(), stream.seek(0, io.SEEK_END)
    return end - stream.seek(start)


@contextmanager
def _as_utf8(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    head = peek(stream, 4)
    # Zeros at the start are damage, and no sign of UTF-32.
    encoding = json.detect_encoding(head) if head.strip(b"\0") else "utf-8"
    if encoding.startswith("utf-8"):
        stream.seek(len(codecs.BOM_UTF8) if encoding == "utf-8-sig" else 0)
        yield stream
        return
    with TemporaryFile() as recoded:
        pieces = codecs.iterdecode(iter(lambda: stream.read(MB), b""), encoding, errors="replace")
        recoded.writelines(piece.encode() for piece in pieces)
        recoded.seek(0)
        yield recoded


def _read_database(stream: IO[bytes], wal: Path | None, decoded: Decoded) -> None:
    file = Record(None, decoded.name, "", decoded.problems)
    for reader, record in database_records(stream, wal, file, READERS):
        decoded.records[reader].append(record)
    if decoded.problems:
        decoded.beside_damage.update(*decoded.records.values())
    elif not decoded.records:
        file.complain(f"a SQLite database, but empty or {UNKNOWN_FILE}")


def _read_text(
    stream: IO[bytes] | Window, limits: Limits, decoded: Decoded, unit: str = "line", lines_before: int = 0
) -> None:
    skipped: list[_Skipped] = []
    read: list[tuple[Reader, Record]] = []
    damages: list[tuple[int, Damage]] = []  # each with the number of records before it
    sure: set[Reader] = set()
    for item in unframed(json_values(stream, limits, lines_before)):
        if isinstance(item, Prose):
            skipped.append(_Skipped(item.line, "not JSON", is_stray=True))
        elif isinstance(item, Damage):
            damages.append((len(read), item))
        else:
            record = Record(item.data, decoded.name, f"{unit} {item.line}" if item.line else "$", decoded.problems)
            found = list(_recognised(record, 0 if item.is_doubtful else _MAX_WRAPPING))
            if not found and record and not item.is_doubtful:
                skipped.append(_Skipped(item.line, UNKNOWN_RECORD, is_stray=True, value=item.data))
            read += found
            sure.update(() if item.is_doubtful else (reader for reader, _ in found))
    # What follows a tear is a record, and no field of the torn one, if the file has others of its form.
    kept = [number for number, (reader, _) in enumerate(read) if reader in sure]
    for reader, record in map(read.__getitem__, kept):
        decoded.records[reader].append(record)
    for before, damage in damages:
        if not _is_noise(damage, sure):
            skipped.append(_Skipped(damage.line, damage.cause))
            place = bisect_left(kept, before)
            decoded.beside_damage.update(read[number][1] for number in kept[max(place - 1, 0) : place + 1])
    _report(skipped, decoded, unit)


def _is_noise(damage: Damage, readers: set[Reader]) -> bool:
    is_text = bool(damage.opening) and "\0" not in damage.opening
    return is_text and bool(readers) and all(reader.is_noise(damage.opening) for reader in readers)


def _recognised(record: Record, depth: int) -> Iterator[tuple[Reader, Record]]:
    """Yield a record, or else the records that an array, an archive or an envelope holds."""
    for reader in READERS:
        if callable(reader.recognises) and reader.recognises(record.value):
            yield reader, record
            return
    if not depth:
        return
    if har.is_archive(record):
        for exchange in har.exchanges(record):
            yield from _recognised(exchange, 0)
        return
    for _, inner in record.fields():
        if isinstance(inner.value, dict | list):
            yield from _recognised(inner, depth - 1)
    elements = [(element, list(_recognised(element, depth - 1))) for element in record]
    readers = {reader for _, found in elements for reader, _ in found}
    for element, found in elements if readers else ():
        yield from found
        if element and not found and not any(reader.ignores(element.value) for reader in readers):
            element.complain(UNKNOWN_RECORD)


def _report(skipped: list[_Skipped], decoded: Decoded, unit: str) -> None:
    """Report a stretch of damaged lines once."""
    if (
        not (decoded.records or decoded.is_piece)
        and skipped
        and all(each.is_stray or each.cause == JUNK for each in skipped)
    ):
        decoded.problems[:] = [Problem(decoded.name, "", UNKNOWN_FILE)]
        return
    stretches: list[list[_Skipped]] = []
    for each in sorted(skipped, key=lambda each: each.line):
        if each.is_stray and any(reader.ignores(each.value) for reader in decoded.records):
            continue
        if stretches and each.line <= stretches[-1][-1].line + 1:
            stretches[-1].append(each)
        else:
            stretches.append([each])
    for first, last in ((stretch[0], stretch[-1]) for stretch in stretches):
        place = f"{unit} {first.line}" if first.line == last.line else f"{unit}s {first.line}-{last.line}"
        decoded.problems.append(Problem(decoded.name, place, first.cause))
